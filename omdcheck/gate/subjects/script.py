"""What a subject is asked to play, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.loading import UsageError

Integers = NDArray[np.int64]
Parameters = dict[str, Any]
"""`d`, and each parameter by its name. A value is a number, a truth value or text.

A parameter that is left out keeps the subject's own default.
"""

RAREST = 1e-6
"""No arm less likely than this is fed to a subject. In real use such a draw comes once in a million rounds."""
MOST_CELLS = 2_000_000
"""The most rounds times arms in one run. The judge needs about 400 bytes for each."""
ROUNDS_BETWEEN_PICKLES = 7
"""It is a prime, so that a copy is made at every point of a batch whose size is a round number."""


class WrongCall(UsageError):
    """The code does not take the arguments that it was to be called with. `args` has the fault, and any advice."""

    def __str__(self) -> str:
        return " ".join(self.args)


class Adversary(Protocol):
    """Chooses each round's losses as the run goes. It is copied to the worker for each run, so it may keep state."""

    def losses(self, row: int, p: Array) -> Array:
        """The loss of every arm, given the learner's distribution."""


@dataclass(frozen=True)
class LeastLikelyArm:
    """Feeds a bandit its least likely arm, round after round, to make the importance weights large.

    The full loss would put that arm out of reach at once. So the loss is cut to one that lowers its weight by about a
    factor of e. When the arm is nearly too rare to draw, it gets one loss that is `last_step` times as large.
    """

    rate: float
    q: float
    """The exponent of the learner's geometry, where 1 is the entropy."""
    damping: float
    """What the learner adds to the probability that it divides by."""
    least_loss: float
    last_step: float

    def choose(self, p: Array, full_loss: float) -> tuple[int, float]:
        arm = int(np.where(p >= RAREST, p, np.inf).argmin())
        x = float(p[arm])
        loss = (x + self.damping) / x ** (1 - self.q) / self.rate
        if x < 10 * RAREST:
            loss *= self.last_step
        return arm, max(self.least_loss, min(full_loss, loss))


@dataclass(frozen=True, eq=False)
class Script:
    """One run of a learner, or one call of a function."""

    parameters: Parameters
    rows: Array
    """A function's vectors, or each round's losses. A bandit's may be one number a round, whichever arm is drawn."""
    arms: Integers | LeastLikelyArm | None = None
    """Without these, a bandit's arms are drawn from its distribution, by one uniform number a round."""
    seed: int = 0
    twin: Parameters | None = None
    """The parameters of other instances, which run at the same time."""
    samples: int = 0
    """How often `sample` is called after each call of `probabilities`, from the row `samples_from` on."""
    samples_from: int = 0
    delays: Integers | None = None
    """The feedback of round r is given after the draw of round r + delays[r]."""
    feedback_order: Array | None = None
    """A key for each round, by which feedback that is due together is sorted. Without it, the order alternates."""
    propensities: Array | None = None
    """For an oracle: the probabilities with which another learner drew `arms`. No arm is then too rare to be fed."""
    adversary: Adversary | None = None
    """If given, it chooses the losses, and `rows` only tells how many rounds there are."""
    own_draws: bool = False
    """Whether a bandit's `sample` picks the arms. Then `probabilities` is called only once, at the very end."""
    pickled: bool = False
    """Whether the learner is replaced by a pickled copy of itself, every `ROUNDS_BETWEEN_PICKLES` rounds."""

    def __getitem__(self, rounds: slice | NDArray[Any]) -> "Script":
        """The same script with only some of its rounds."""
        by_round = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        chosen: dict[str, Any] = {name: value[rounds] for name, value in by_round.items()}
        return replace(self, **chosen)


@dataclass(frozen=True)
class Fault:
    """A call that gave no usable answer."""

    how: Literal["raised", "failed", "hung", "died", "returned"]
    """A program that broke the protocol has "failed"."""
    what: str
    """The exception, the cause of death, or what was returned."""
    listing: str = ""
    """A traceback, or the end of standard error."""
    call: str = ""
    row: int = 0
    exception: str = ""
    """The name of the class of what was raised."""

    @property
    def ends_worker(self) -> bool:
        return self.how in ("hung", "died")


@dataclass(frozen=True)
class Samples:
    """What `sample` returned. Each array has a row for each distribution, and a column for each call."""

    arms: Integers
    propensities: Array
    has_propensity: NDArray[np.bool_]

    def counts(self, d: int) -> Array:
        """How often each arm was drawn from each distribution."""
        return np.array([np.bincount(row, minlength=d) for row in self.arms], dtype=float)


@dataclass(frozen=True)
class Run:
    """A script as it was played.

    A learner's trace ends with the distribution after the last update, in a row whose feedback means nothing. It ends
    sooner at a fault, or at a row from which no arm can be drawn. A function's trace has one row, which is its result.
    """

    trace: Trace
    played: Script
    """A script that gives the same arms and losses to any subject that could have drawn them."""
    fault: Fault | None = None
    is_float32: bool = False
    """Whether the subject returned float32."""
    changed_row: int | None = None
    """The first row in which the subject wrote to an array that it was given."""
    samples: Samples | None = None
    """None unless the script asked for samples, and the subject has a sampler."""
    takes_probability: bool = False
    """Whether a bandit's `update` has a parameter named `probability`."""
    optional: tuple[str, ...] = ()
    """The parameters of the script without which the subject could have been called."""
    has_own_sampler: bool = False
    """Whether it gave samples, by code that is not one of omdcheck's references."""
    why_not_pickled: str | None = None
    """The exception, if the script asked for a pickled copy and there was none to be had."""

    @property
    def is_whole(self) -> bool:
        """Whether every call gave an answer, and every answer is finite."""
        return not self.fault and bool(np.isfinite(self.trace.p).all())


Play = Callable[[Script], Run]
