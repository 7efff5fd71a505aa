"""What a simulation found, and its files."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omdcheck.f64.arrays import Array

FORMAT = 1
"""The version of the CSV file."""
COLUMNS = ("round", "arm", "regret", "standard_error", "low", "high", "bound")


@dataclass(frozen=True, eq=False)
class Curve:
    """One learner's regret. Each array has an entry for each recorded round."""

    name: str
    parameters: dict[str, Any]
    round: NDArray[np.int64]
    arm: NDArray[np.int64]
    """The comparator: the one arm, for all replicas, against which the mean regret so far is largest."""
    regret: Array
    """The mean over the replicas of Σₜ⟨gₜ, xₜ⟩ − Σₜ gₜ[arm]."""
    standard_error: Array
    """Of that mean. NaN with one replica."""
    low: Array
    high: Array
    """The 10th and 90th percentiles of the replicas."""
    bound: Array
    """The proved bound on the expectation. NaN for a learner that has none."""


@dataclass(frozen=True)
class Simulation:
    """The curves, in the order of the learners."""

    title: str
    curves: tuple[Curve, ...]

    def write_csv(self, path: Path | str) -> None:
        """Save a row for each learner and recorded round."""
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["format", "learner", *COLUMNS])
            for curve in self.curves:
                rows = zip(*(getattr(curve, column).tolist() for column in COLUMNS))
                writer.writerows([FORMAT, curve.name, *row] for row in rows)

    def plot(self, path: Path | str) -> None:
        """Save the plot, in the format of the path's suffix. It needs Matplotlib."""
        from omdcheck.simulate.plot import save

        save(self.title, self.curves, path)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a simulation. `partial` holds the rounds that every learner had finished."""

    def __init__(self, partial: Simulation) -> None:
        super().__init__()
        self.partial = partial
