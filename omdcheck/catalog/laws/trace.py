"""The record of a run, whether it came from a Python subject, a program or a log."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.interval import Array

Indices = NDArray[np.int64]

NEVER = 2**62
"""The arrival of a loss that was lost. It leaves room in an int64 for the shifts of cutting and joining traces."""


def ever_arrives(arrival: Indices) -> NDArray[np.bool_]:
    """Whether each arrival is a real row, and not `NEVER` after some shift."""
    return arrival < NEVER // 2


@dataclass(frozen=True)
class Trace:
    """A row for each of n rounds: the distribution, and the feedback for that round."""

    p: Array
    """(n, d), or (n,) where only the drawn arm's probability, its propensity, is known."""
    losses: Array
    """(n, d) with full information, or (n,) for a bandit."""
    arms: Indices | None = None
    """(n,): the arms that a bandit drew."""
    p_error: Array | None = None
    loss_error: Array | None = None
    """Shaped like `p` and `losses`: how far each entry may be from the learner's own, as in a log with few digits."""
    arrival: Indices | None = None
    """(n,): for each row, the index of the first row whose distribution has taken in that row's loss.

    The next row means a prompt loss, which is the default. The index may lie beyond the end, or be `NEVER`.
    """
    order: Indices | None = None
    """(n,): where losses arrive together, the learner took them in rising order of this. Only a diagnosis needs it."""
    counts_draws: bool = False
    """Whether the t of a schedule counts the draws. By default it counts the losses taken in. Only delays part them."""

    def __len__(self) -> int:
        return len(self.p)

    @property
    def arrivals(self) -> Indices:
        """`arrival`, with the default written out."""
        return np.arange(1, len(self) + 1) if self.arrival is None else self.arrival

    @property
    def is_delayed(self) -> bool:
        """Whether some distribution lacks the loss of an earlier row. The last row's loss cannot matter."""
        return self.arrival is not None and bool((self.arrival[:-1] != np.arange(1, len(self))).any())

    def __getitem__(self, rows: slice) -> "Trace":
        """Consecutive rows, with their arrivals counted from the first of them."""
        first_row = rows.indices(len(self))[0]
        return replace(
            self,
            p=self.p[rows],
            losses=self.losses[rows],
            arms=None if self.arms is None else self.arms[rows],
            p_error=None if self.p_error is None else self.p_error[rows],
            loss_error=None if self.loss_error is None else self.loss_error[rows],
            arrival=None if self.arrival is None else self.arrival[rows] - first_row,
            order=None if self.order is None else self.order[rows],
        )

    def __add__(self, later: "Trace") -> "Trace":
        """This trace, followed by a later part of the same run."""
        columns = ("p", "losses", "arms", "p_error", "loss_error", "order")
        names = [name for name in columns if getattr(self, name) is not None]
        joined: dict[str, Any] = {name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in names}
        if self.arrival is not None or later.arrival is not None:
            joined["arrival"] = np.concatenate([self.arrivals, later.arrivals + len(self)])
        return replace(self, **joined)
