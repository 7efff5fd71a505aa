"""The plot of the slack: a row for each check, with violations, ties and margins side by side."""

import io
import warnings
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from omdcheck.finding import Finding, Picture
from omdcheck.report.text import printable

DECADES = 30
"""A slack under 10^−DECADES in size is drawn at that size."""
_GAP = 5
"""The distance, in decades, from the ties to either scale."""
_ROW_INCHES, _AXES_INCHES = 0.2, 0.35
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "omdcheck", "text.parse_math": False, "text.usetex": False}


def position(slacks: Sequence[float]) -> NDArray[np.float64]:
    """Where slacks go on the signed log scale, to half a decade: ties at 0, and ±1 at the ends."""
    values = np.asarray(slacks, dtype=float)
    values = values[~np.isnan(values)]
    exponents = np.log10(np.clip(np.abs(values), 10.0**-DECADES, 1))
    return np.sign(values) * (np.round(2 * exponents) / 2 + DECADES + _GAP)


def slack_plot(findings: Sequence[Finding]) -> Picture:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser supplies the fonts.
        picture = io.StringIO()
        _figure(findings).savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Picture("The relative slack of each check's cases", "slack.svg", picture.getvalue())


def _figure(findings: Sequence[Finding]) -> Figure:
    labels = [id if len(id) <= 60 else f"…{id[-59:]}" for id in (printable(finding.id) for finding in findings)]
    label_inches = 0.2 + 0.068 * max(map(len, labels))
    width, height = 10, _ROW_INCHES * len(findings) + 2 * _AXES_INCHES
    figure = Figure(figsize=(width, height))
    left, bottom = label_inches / width, _AXES_INCHES / height
    axes = figure.add_axes((left, bottom, 0.99 - left, 1 - 2 * bottom))

    marks = []
    for row, (finding, label) in enumerate(zip(findings, labels)):
        places, counts = np.unique(position(finding.slacks), return_counts=True)
        marks += [(place, row, 0.15 + 0.27 * np.sqrt(count / counts.max())) for place, count in zip(places, counts)]
        # Plain text, since ticks take several times as long to lay out.
        axes.text(
            -0.01, row, label, transform=axes.get_yaxis_transform(), ha="right", va="center", size=8, family="monospace"
        )
    x, y, half = np.reshape(marks, (-1, 3)).T
    for chosen, colour, thickness in ((x < 0, "#c0261c", 2), (x == 0, "#444444", 6), (x > 0, "#1f6fb2", 2)):
        # One path with gaps: a path for each mark would make the file ten times as large.
        ends = np.column_stack([y - half, y + half, np.full_like(y, np.nan)])[chosen]
        axes.plot(np.repeat(x[chosen], 3), ends.ravel(), color=colour, linewidth=thickness, solid_capstyle="butt")

    end = DECADES + _GAP + 1
    axes.barh(range(0, len(findings), 2), 2 * end, height=1, left=-end, color="#f2f4f6", zorder=0)
    ticks = {0.0: "tie"}
    for decade in range(0, DECADES + 1, 10):
        size = f"1e−{decade}" if decade else "1"
        ticks |= {position([10.0**-decade])[0]: size, position([-(10.0**-decade)])[0]: f"−{size}"}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(-end, end), ylim=(len(findings) - 0.5, -0.5), yticks=[], axisbelow=True)
    axes.tick_params(top=True, labeltop=True, labelsize=8)
    axes.grid(axis="x", color="#d5d9dd", linewidth=0.5)
    return figure
