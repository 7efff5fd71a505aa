"""The plot of the slack, on a signed log scale: violations on the left, ties at 0, and margins on the right."""

import math
from collections import Counter
from collections.abc import Sequence

DECADES = 30
"""A slack under 10^−DECADES in size is drawn at that size."""
GAP = 5
"""The distance, in decades, from the ties to either scale."""


def position(slack: float) -> float:
    """Where a slack goes, to half a decade."""
    if slack == 0:
        return 0
    exponent = max(math.log10(abs(slack)), -DECADES)
    return math.copysign(round(2 * exponent) / 2 + DECADES + GAP, slack)


def paths(slacks: Sequence[float]) -> dict[str, str]:
    """An SVG path of upright marks for each sign. The mark of the most cases is 2 high, and is centred on 0."""
    counts = Counter(position(slack) for slack in slacks if not math.isnan(slack))
    marks = dict.fromkeys(("violation", "tie", "margin"), "")
    for x, count in sorted(counts.items()):
        half = 0.35 + 0.65 * math.sqrt(count / max(counts.values()))
        marks["violation" if x < 0 else "margin" if x > 0 else "tie"] += f"M{x:g} {-half:.2f}V{half:.2f}"
    return marks
