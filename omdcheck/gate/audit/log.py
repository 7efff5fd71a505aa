"""The recorded run of one learner, as arrays."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Indices


@dataclass(frozen=True)
class BanditLog:
    """Each array has one entry for each draw, in the order of the draws."""

    learner: str | None
    """Its value in the column of `--by`."""
    unit: str
    """What `lines` counts: "line", or "row" in a format that has no lines."""
    labels: tuple[str, ...]
    """What the log calls each arm."""
    is_reward: bool
    lines: Indices
    arms: Indices
    feedback: Array
    """The losses, or the rewards, as they were written. NaN marks one that never arrived."""
    p: Array
    """Of shape (draws, d), or (draws, 1) for propensities alone."""
    propensities: Array | None = None
    """Those that stand beside full distributions. NaN marks an empty cell."""
    times: Array | None = None
    loss_times: Array | None = None
    """Infinite for a loss that never arrived."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Indices) -> "BanditLog":
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{name: value[rows] for name, value in arrays.items()})  # type: ignore[arg-type]

    @property
    def is_full(self) -> bool:
        return self.p.shape[1] > 1

    @property
    def feedback_name(self) -> str:
        return "rewards" if self.is_reward else "losses"

    @property
    def losses(self) -> Array:
        return 1 - self.feedback if self.is_reward else self.feedback

    @property
    def is_lost(self) -> NDArray[np.bool_]:
        return np.isnan(self.feedback)

    def changes(self) -> Indices:
        """The rows whose probabilities differ from those of the row before."""
        return 1 + np.flatnonzero((self.p[1:] != self.p[:-1]).any(axis=1))

    def repeats(self) -> Indices:
        """The rows that equal the row before in all that was read."""
        is_repeat = (self.p[1:] == self.p[:-1]).all(axis=1)
        for values in (self.arms, np.where(self.is_lost, np.inf, self.feedback), self.times, self.loss_times):
            if values is not None:
                is_repeat &= values[1:] == values[:-1]
        return 1 + np.flatnonzero(is_repeat)

    def order_of_arrival(self) -> Indices | None:
        """The rank of each loss, unless two arrive at one time. A batch without times is in the order of its rows."""
        if self.loss_times is None:
            return np.arange(len(self))
        arrived = self.loss_times[~self.is_lost]
        return self.loss_times.argsort().argsort() if len(np.unique(arrived)) == len(arrived) else None

    def place(self, row: int) -> str:
        """Where a row is in the file, such as "line 12"."""
        return f"{self.unit} {self.lines[row]}"

    def in_order_of_time(self) -> "BanditLog":
        """Draws at equal times keep the order of the file, or its reverse if the file has the newest first."""
        if self.times is None:
            return self
        steps = np.diff(self.times)
        if (steps >= 0).all():
            return self
        if (steps <= 0).all():
            return self[::-1]
        return self[np.argsort(self.times, kind="stable")]
