"""The plot of old and new regret, with a panel for each adversary. It needs Matplotlib."""

import io
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from omdcheck.catalog.laws.interval import Array

_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "omdcheck", "text.usetex": False, "font.size": 9}
_COLOURS = {"old": "#666666", "new": "#1f77b4"}
_POINTS = 100
"""Rounds drawn on each curve."""


def regret_svg(curves: Mapping[str, Mapping[str, Array]]) -> str:
    """`curves[adversary]` has "old" and "new", each with a row for each run and a column for each round."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(8, 3), layout="constrained")
        panels = figure.subplots(1, len(curves), squeeze=False)[0]
        for axes, (adversary, versions) in zip(panels, curves.items()):
            for version, runs in versions.items():
                columns = np.unique(np.linspace(0, runs.shape[1] - 1, _POINTS).astype(int))
                low, high = np.quantile(runs[:, columns], [0.1, 0.9], axis=0)
                axes.fill_between(columns + 1, low, high, color=_COLOURS[version], alpha=0.15, linewidth=0)
                axes.plot(columns + 1, runs[:, columns].mean(axis=0), color=_COLOURS[version], label=version)
            axes.set_title(adversary, loc="left")
            axes.set_xlabel("round")
            axes.margins(x=0)
            axes.spines[["top", "right"]].set_visible(False)
        panels[0].set_ylabel("regret: mean, and middle 80% of runs")
        panels[0].legend(frameon=False)
        picture = io.StringIO()
        figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return picture.getvalue()
