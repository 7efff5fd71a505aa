"""The learners in `stored/`, and the program that wrote them.

To store those of a commit, unpack it with `git archive COMMIT omdcheck` into an empty folder, and run there:

    PYTHONPATH=.:REPOSITORY python -m tests.reference.stored_learners COMMIT

Each learner is stored after `BEFORE` rounds, with the points that this commit gives in the `AFTER` rounds that follow.
"""

import base64
import json
import pickle
import sys
from inspect import signature
from pathlib import Path

import numpy as np

import omdcheck
from omdcheck import f64, mp

FOLDER = Path(__file__).parent / "stored"
BEFORE, AFTER = 4, 3


def falling(t):
    return 2 / t


def cube(m, x):
    return x**3 / 3


def square(m, x):
    return x**2


def double(m, x):
    return 2 * x


def root(m, theta):
    return theta**0.5


class Counting(f64.Exp3):
    """A user's subclass, with an attribute of its own."""

    def __init__(self, d, eta, **options):
        super().__init__(d, eta, **options)
        self.updates = 0

    def update(self, arm, loss):
        self.updates += 1
        super().update(arm, loss / self.updates)


def learners(ref):
    """By name, those that the installed omdcheck can make."""
    capped, cubic = ref.Simplex(0.2, 0.45), omdcheck.Separable("cubic", cube, square, double, root)
    recipes = [
        *[(name, ref.Tsallis(0.3), 3, 0.3, capped) for name in ("OMD", "BanditOMD")],
        *[(name, ref.LogBarrier(), 3, falling, capped) for name in ("FTRL", "BanditFTRL")],
        *[(name, 3, 0.3) for name in ("Hedge", "ProjectedGradient", "OptimisticHedge", "LogBarrierBandit")],
        *[(name, 3, 0.3) for name in ("Exp3", "INF", "Exp3Gamma")],
        *[(name, 3) for name in ("AnytimeHedge", "AdaHedge", "TsallisINF")],
        *[(name, 3, 0.3, 0.2) for name in ("FixedShare", "Exp3IX", "INF")],
        ("TsallisINF", 3, "rv"),
        ("OMD", cubic, 3, 0.1),
    ]
    options = {"prior": [0.25, 0.4, 0.35]} if "prior" in signature(ref.Hedge).parameters else {}
    if options:
        recipes.append(("BanditFTRL", [1, 2, 3] * ref.LogBarrier() + ref.NegativeEntropy() + cubic, 3, falling))
    if hasattr(ref, "Box"):
        recipes += [("AdaGrad", 3, ref.Box(0, [1, 2, 3])), ("FTRL", ref.Euclidean(), 3, falling, ref.Ball(1, 1))]
    for number, (name, *args) in enumerate(recipes):
        yield f"{number}-{name}", getattr(ref, name)(*args, **options)
        if ref is f64 and name in ("Exp3", "Exp3IX", "AdaHedge"):
            yield f"{number}-{name}-replicas", getattr(ref, name)(*args, replicas=2)
    if ref is f64:
        yield "subclass", Counting(3, 0.3)


def play(learner, rounds):
    """The points after each of these rounds, as text with all their digits."""
    points = []
    for t in rounds:
        losses = np.array([3 * t + 1, 5 * t + 2, t * t]) % 8 / 8
        replicas = getattr(learner, "replicas", None)
        arm = t % 3 if replicas is None else (t + np.arange(replicas)) % 3
        learner.update(*((arm, losses[arm]) if hasattr(learner, "sample") else (losses,)))
        point = getattr(learner, "point", learner.probabilities)()
        points.append([str(number) for number in np.ravel(point).tolist()])
    return points


def write(commit):
    lines = []
    for ref in f64, mp:
        for name, learner in learners(ref):
            play(learner, range(BEFORE))
            entry = {"name": f"{ref.__name__.split('.')[1]}-{name}"}
            entry["pickle"] = base64.b64encode(pickle.dumps(learner)).decode()
            if hasattr(learner, "state"):
                entry["state"] = learner.state()
            lines.append(json.dumps(entry | {"points": play(learner, range(BEFORE, BEFORE + AFTER))}) + "\n")
    (FOLDER / f"{commit}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    from tests.reference import stored_learners  # so that the pickles name this module, and not __main__

    print("Storing the learners of", omdcheck.__path__[0])
    stored_learners.write(sys.argv[1])
