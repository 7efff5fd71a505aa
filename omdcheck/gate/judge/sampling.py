"""Whether arms were drawn about as often as their probabilities say."""

import numpy as np

from omdcheck.catalog.laws.allowances import sampling_limit
from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.outcome import Outcome, Violation


def drawn_as_reported(counts: Array, draws: Array, p: Interval, tests: int | None = None) -> Outcome:
    """Test each count by Chernoff's bound. A row of `counts` is a batch of `draws` draws from that row of `p`.

    The bound also holds where p is the mean of probabilities that were fixed before the draws. If they were not, the
    union bound must run over more `tests` than there are counts.
    """
    share = counts / draws
    possible = p.clipped(0, 1)
    nearest = np.clip(share, possible.low, possible.high)
    used = draws * _bernoulli_divergence(share, nearest) / sampling_limit(tests or counts.size)
    violation = None
    if not (used <= 1).all():
        row, arm = map(int, np.unravel_index(used.argmax(), used.shape))
        violation = Violation(row, arm, float(share[row, arm]), float(p.low[row, arm]), float(p.high[row, arm]))
    return Outcome(int(draws.sum()), 0, float(used.max()), violation)


def _bernoulli_divergence(a: Array, b: Array) -> Array:
    """KL(a ‖ b) between two coins, with 0 ln 0 = 0."""
    with np.errstate(all="ignore"):
        heads = np.where(a > 0, a * np.log(a / b), 0)
        tails = np.where(a < 1, (1 - a) * np.log((1 - a) / (1 - b)), 0)
    return heads + tails
