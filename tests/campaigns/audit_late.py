"""Audit many logs with late, batched and lost losses.

Arguments: [SEEDS] [ROUNDS]. Exits with 1 on any wrong verdict.
On the first seeds it also counts how often the cause is named, which is slow.
"""

import itertools
import random
import tempfile
from collections import Counter
from contextlib import chdir, nullcontext
from unittest import mock

from omdcheck import catalog
from omdcheck.gate.audit import hints
from omdcheck.gate.audit.settings import BANDITS
from tests.audit.logs import reference
from tests.audit.service import FAULTS, TIMES, failures, propensities_alone, rounded, serve, without

KINDS = [name for name in BANDITS if not catalog.kind(name).law.why_not_late]
SERVICES = {
    "rarely late": {"delay": 0.1},
    "late and lost": {"delay": 10, "lost": 0.02},
    "late, at equal times": {"delay": 3, "whole_times": True},
    "batched": {"batch": 25},
    "batched and late": {"batch": 10, "delay": 5},
}
CAUSES = dict(zip(FAULTS, ("at arrival", "drops a late loss", "a late loss twice")))
SEEDS_DIAGNOSED = 3


def audits(seed, rounds, service, fault=None):
    """The failures of one run, at 17 and 6 digits, in full and as propensities. Every other seed shuffles its rows."""
    kind = KINDS[seed % len(KINDS)]
    d = (2, 3, 5, 10, 20)[seed % 5]
    parameters = {"d": d, **catalog.kind(kind).tuned(d, rounds)}
    rows = list(serve(reference(kind, d, parameters), rounds, seed, fault=fault, binary=seed % 4 == 3, **service))
    if "batch" in service:
        parameters["batch"] = service["batch"]
    has_times = "delay" in service
    if not has_times:
        rows = [without(row, *TIMES.values()) for row in rows]
    elif seed % 2:
        random.Random(seed).shuffle(rows)
    for form, write in itertools.product((".17g", ".6g"), (list, propensities_alone)):
        found = failures(write(rounded(rows, form)), kind, TIMES if has_times else {}, **parameters)
        yield (kind, seed, service, form, write.__name__), found


def nothing(*arguments):
    return None


def outcomes(seed, rounds):
    for service in SERVICES.values():
        for case, found in audits(seed, rounds, service):
            yield "right", not found, case
    is_diagnosed = seed < SEEDS_DIAGNOSED
    with nullcontext() if is_diagnosed else mock.patch.multiple(hints, cause=nothing, of_kinds=nothing):
        for fault, name in itertools.product(FAULTS, ("late and lost", "batched")):
            for case, found in audits(seed, rounds, SERVICES[name], fault):
                finding = found.get("probabilities")
                yield fault, finding is not None and finding.verdict == "wrong", case
                if is_diagnosed and finding:
                    yield f"{fault}, named", CAUSES[fault] in finding.figures.get("diagnosis", ""), case


def main(arguments):
    return int(has_wrong_verdict(*map(int, arguments)))


def has_wrong_verdict(seeds=20, rounds=1000):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for seed in range(seeds):
            for group, is_expected, case in outcomes(seed, rounds):
                tally[group, is_expected] += 1
                if not is_expected:
                    print("NOT as expected:", group, *case, flush=True)
    for group in dict.fromkeys(group for group, _ in tally):
        print(f"{group}: {tally[group, True]} of {tally[group, True] + tally[group, False]} as expected")
    return any(tally[group, False] for group in ("right", *FAULTS))
