"""Plots of regret. They need Matplotlib."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from omdcheck.f64.arrays import Array
from omdcheck.simulate.curve import Curve

_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "font.size": 9, "svg.hashsalt": "omdcheck"}
_GREY = "#555555"


@matplotlib.rc_context(_STYLE)
def save(title: str, curves: Sequence[Curve], path: Path | str) -> None:
    """Each learner's regret beside its bound."""
    figure, axes = _figure(title, "regret against the best fixed arm")
    palette = matplotlib.colormaps["tab10" if len(curves) <= 10 else "tab20"]
    handles = []
    for index, curve in enumerate(curves):
        colour = palette(index % palette.N)
        axes.fill_between(curve.round, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0)
        # Out of step, so that the dashes of equal bounds do not hide each other.
        axes.plot(curve.round, curve.bound, color=colour, linestyle=(3 * index, (4, 4)), linewidth=1.2)
        handles += axes.plot(curve.round, curve.regret, color=colour, linewidth=1.8)
    key = {"mean": Line2D([], [], color=_GREY), "middle 80% of runs": Patch(color=_GREY, alpha=0.15, linewidth=0)}
    if any(np.isfinite(curve.bound).any() for curve in curves):
        key["proved bound\non the mean"] = Line2D([], [], color=_GREY, linestyle=(0, (4, 4)), linewidth=1.2)
    labels = [*(curve.name for curve in curves), "", *key]
    figure.legend([*handles, Patch(visible=False), *key.values()], labels, loc="outside right center", frameon=False)
    # A bound far above the number of rounds says nothing, and would flatten the curves.
    ceiling = max(max(curve.round[-1], curve.high.max(), curve.regret.max()) for curve in curves)
    if axes.get_ylim()[1] > 1.1 * ceiling:
        floor = min(min(0, curve.low.min(), curve.regret.min()) for curve in curves)
        axes.set_ylim(floor - 0.05 * ceiling, 1.05 * ceiling)
    figure.savefig(path, dpi=110, metadata={"Software": None} if str(path).endswith(".png") else None)


@matplotlib.rc_context(_STYLE | {"svg.fonttype": "none"})
def svg_of_runs(title: str, rounds: Array, regrets: Mapping[str, Array]) -> str:
    """Each array of regrets has a row for each run, and a column for each of these rounds."""
    figure, axes = _figure(title, "regret: mean, and middle 80% of runs")
    for name, runs in regrets.items():
        [line] = axes.plot(rounds, runs.mean(axis=0), label=name)
        axes.fill_between(rounds, *np.quantile(runs, [0.1, 0.9], axis=0), color=line.get_color(), alpha=0.15, lw=0)
    axes.legend(frameon=False)
    picture = io.StringIO()
    figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return picture.getvalue()


def _figure(title: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="round", ylabel=ylabel, xmargin=0, axisbelow=True)
    axes.set_title(title, loc="left", size=10)
    axes.locator_params("x", integer=True, nbins=6)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(color="#e3e6e9", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
