"""Playing a learner, and writing its log as a program would."""

import numpy as np

from omdcheck import catalog, f64
from omdcheck.gate.audit.settings import read_settings

FORMS = (".17g", ".6g", ".4g", ".17f", ".6f", ".4f")


def stated(kind, parameters=None, columns=None, **options):
    return read_settings({"kind": kind, "parameters": parameters, "columns": columns, **options})


def reference(kind, d, parameters, **options):
    learner = catalog.kind(kind)
    return getattr(f64, learner.reference)(*learner.arguments({"d": d, **parameters}), **options)


def play(learner, rounds, seed=0, binary=False, own_sampler=False):
    """Arms, losses and distributions, with a round to a row. The best arm changes half way."""
    rng, record = np.random.default_rng(seed), []
    for t in range(rounds):
        p = np.array(learner.probabilities())
        d = p.shape[-1]
        drawn = (p.cumsum(-1) < rng.random((*p.shape[:-1], 1)) * p.sum(-1, keepdims=True)).sum(-1)
        arm = learner.sample(rng) if own_sampler else drawn[()]
        mean = 0.3 + 0.4 * ((arm + (2 * t > rounds)) % d) / (d - 1)
        noise = rng.random(np.shape(arm))
        loss = (noise < mean) * 1.0 if binary else mean + 0.6 * (noise - 0.5)
        learner.update(arm, loss)
        record.append((arm, loss, p))
    return [np.array(column) for column in zip(*record)]


def write(path, run, form=".17g", propensity=False, start=0):
    arms, losses, p = (column[start:] for column in run)
    names = ["propensity"] if propensity else [f"p{arm}" for arm in range(p.shape[1])]
    table = np.column_stack([arms, losses, p[np.arange(len(p)), arms] if propensity else p])
    formats = ["%d"] + [f"%{form}"] * (table.shape[1] - 1)
    np.savetxt(path, table, formats, ",", header=",".join(["arm", "loss", *names]), comments="")
    return str(path)
