"""Audit many right and wrong logs with prompt losses.

Arguments: [SEEDS] [ROUNDS]. Exits with 1 on any surprise.
"""

import itertools
import tempfile
from collections import Counter
from pathlib import Path

from omdcheck import catalog
from omdcheck.gate.audit import audit
from omdcheck.gate.audit.settings import BANDITS
from omdcheck.loading import load
from tests.audit.logs import FORMS, play, reference, stated, write
from tests.subjects.zoo import BY_NAME

WRONG = {"Exp3Stale": "probabilities", "Exp3Unweighted": "probabilities", "Exp3SamplesByNoisyMaximum": "sampling"}


def failures(path, kind, parameters, **settings):
    found = audit(path, stated(kind, {name: str(value) for name, value in parameters.items()}, **settings))
    return {finding.id: finding.message for finding in found.findings if not finding.passed}


def right_logs(path, seeds, rounds):
    """Each seed has its own d, rate and kind of loss, and is written in every form and read in every way."""
    for kind, seed in itertools.product(BANDITS, range(seeds)):
        d, haste = (2, 3, 10, 30)[seed % 4], (1, 0.1, 10)[seed % 3]
        tuned = catalog.kind(kind).tuned(d, rounds)
        rate = next(iter(tuned), None)
        parameters = {"d": d, **tuned} | ({rate: min(tuned[rate] * haste, 0.9)} if rate else {})
        run = play(reference(kind, d, parameters), rounds, seed, binary=seed % 5 < 2)
        without_rate = {name: value for name, value in parameters.items() if name != rate}
        for form, way in itertools.product(FORMS, ("full", "propensity", "mid-run", "estimated")):
            if (way == "estimated" and not rate) or (way == "propensity" and kind == "tsallis-inf-rv"):
                continue
            start = rounds // 3 if way == "mid-run" else 0
            write(path, run, form, way == "propensity", start)
            found = failures(path, kind, without_rate if way == "estimated" else parameters, first_round=start + 1)
            yield "right", not found, (kind, seed, form, way, found)


def wrong_logs(path, seeds, rounds):
    for (name, check), seed in itertools.product(WRONG.items(), range(seeds)):
        d = (2, 3, 10)[seed % 3]
        length = 5 * rounds if check == "sampling" else rounds  # One row shows a wrong update, but not a bias.
        parameters = {"d": d, **catalog.kind("exp3").tuned(d, length)}
        subject = load(BY_NAME[name].source)(d, parameters["eta"])
        run = play(subject, length, seed, binary=seed % 2, own_sampler=check == "sampling")
        for form, propensity in itertools.product((".17g", ".6g", ".17f", ".6f"), (False, True)):
            found = failures(write(path, run, form, propensity), "exp3", parameters)
            yield name, check in found, (seed, form, propensity, found)


def main(arguments):
    return int(has_surprise(*map(int, arguments)))


def has_surprise(seeds=12, rounds=3000):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "log.csv")
        for group, expected, case in itertools.chain(right_logs(path, seeds, rounds), wrong_logs(path, seeds, rounds)):
            tally[group, "as expected" if expected else "NOT as expected"] += 1
            if not expected:
                print(group, *case, flush=True)
    for (group, outcome), count in tally.items():
        print(f"{group}: {count} {outcome}")
    return any(outcome != "as expected" for _, outcome in tally)
