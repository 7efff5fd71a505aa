"""What a simulation found, and its files."""

import csv
from dataclasses import dataclass
from pathlib import Path

from omdcheck.simulate.curve import Curve

FORMAT = 1
"""The version of the CSV file."""
COLUMNS = ("round", "arm", "regret", "standard_error", "low", "high", "bound")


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
