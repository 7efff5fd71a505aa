"""One call, as a multiple of the peer's time."""

from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.timing import TURNS, duration, spread, times
from omdcheck import f64

SIZES = 10, 1_000, 1_000_000
SETS = [
    ("a box", f64.Box(-0.5, 1), "box", -0.5, 1.0),
    ("a ball", f64.Ball(2), "l2_ball", 2.0),
    ("a ball of the norm 1", f64.Ball(2, norm=1), "l1_ball", 2.0),
]


def comparisons(rng):
    """Name, d, our call, and the peer's name and call."""
    for shape in "normal", "near the simplex":
        for d in SIZES:
            y = rng.normal(size=d) if shape == "normal" else rng.dirichlet(np.ones(d)) - rng.random(d) * (0.1 / d)
            ours = partial(f64.project, f64.Euclidean(), y)
            yield f"Euclidean projection, y {shape}", d, ours, "POT", partial(peers.pot.project, y)
    for name, onto, their_name, *arguments in SETS if peers.HAS_OPTAX else ():
        for d in SIZES:
            y = rng.normal(size=d)
            ours = partial(f64.project, f64.Euclidean(), y, onto)
            yield f"Projection onto {name}", d, ours, "optax", peers.optax_projection(their_name, y, *arguments)
    for q in (0.5, 0.75) if peers.HAS_ENTMAX else ():
        for d in SIZES:
            y = rng.dirichlet(np.ones(d)) * rng.uniform(0.5, 1, d)
            ours = partial(f64.project, f64.Tsallis(q), y)
            yield f"Tsallis projection, q = {q}", d, ours, "entmax", peers.entmax_projection(y, q)
    for d in SIZES:
        x, y = rng.dirichlet(np.ones(d), 2)
        ours = partial(f64.bregman, f64.NegativeEntropy(), x, y)
        yield "KL divergence", d, ours, "SciPy", partial(peers.scipy.kl, x, y)


def table():
    yield "Function", "d", "Time", "Peer", "Over the peer's time"
    for name, d, ours, peer, theirs in comparisons(np.random.default_rng(0)):
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-8, atol=1e-13)  # the two must be doing the same job
        our_times, their_times = times(ours, theirs, turns=TURNS if d < SIZES[-1] else 7).T
        ratios = our_times / their_times
        yield name, f"{d:,}", duration(our_times), peer, spread(ratios)
    if not peers.HAS_OPTAX:
        yield "Projection onto a box or a ball", "", "", "optax", "not installed"
    if not peers.HAS_ENTMAX:
        yield "Tsallis projection", "", "", "entmax", "not installed"
