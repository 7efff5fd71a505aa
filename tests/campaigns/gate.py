"""Gate the zoo at default settings on many seeds, and count false alarms, misses and right diagnoses.

python -m tests.campaigns gate --jobs 2
python -m tests.campaigns gate --references 100000
python -m tests.campaigns gate --no-kind --right-seeds 3
"""

import argparse
import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from omdcheck import catalog, gate
from tests.subjects.zoo import BY_NAME, MISSED

FIRST_KINDS = {"hedge", "exp3", "inf", "exp3-gamma", "kl", "project-euclidean", "project-tsallis"}
"""These get the most seeds, since the laws of the further kinds are made of the same parts."""


def findings_of(entry, seed, no_kind):
    """With no kind, a learner gets its kind's parameters by keyword, over the same ranges."""
    if not no_kind:
        return gate.check(entry.source, entry.kind, seed=seed)
    kind = catalog.LEARNERS[entry.kind]
    stated = {parameter.name: (float(parameter.low), float(parameter.high)) for parameter in kind.parameters}
    stated |= dict(zip(["estimator"], kind.constants))
    return gate.check(entry.source, "bandit" if kind.feedback == "bandit" else "experts", seed=seed, **stated)


def trial(job):
    """The outcome of one run, and a remark. The diagnosis that is scored is the first that a user would read.

    Finding the cause of every failure is slow, so only seed 0 does. Otherwise it is enough that one check fails.
    """
    entry, seed, no_kind = job
    if seed > 0 and entry.check is not None:
        (aimed,) = gate.check(entry.source, entry.kind, seed=seed, checks=[entry.check])
        if not aimed.passed:
            return "caught, cause not scored", ""
    findings = findings_of(entry, seed, no_kind)
    failures = [each for each in findings if not each.passed]
    if not failures:
        return "passed" if entry.check is None else "MISSED", ""
    if entry.check is None:
        return "FALSE ALARM", f"{failures[0].id}: {failures[0].message}"
    diagnoses = dict.fromkeys(each.figures["diagnosis"] for each in failures if "diagnosis" in each.figures)
    if not diagnoses:
        return "caught, no diagnosis", f"{failures[0].id}: {failures[0].message}"
    is_right = re.search(entry.cause, next(iter(diagnoses)))
    return f"caught, {'right' if is_right else 'other'} diagnosis", " | ".join(diagnoses)


def reference_passes(learner, rounds):
    """Whether the f64 learner passes its own gate, with both long runs at their full length."""
    findings = gate.check(f"omdcheck.f64:{learner.reference}", learner.name, rounds=rounds)
    failures = [f"{finding.id}: {finding.message}" for finding in findings if not finding.passed]
    # A run has one distribution more than it has rounds.
    lengths = {finding.id: finding.cases - 1 for finding in findings if finding.id.endswith(".long-run")}
    print(f"{learner.name}\t{' | '.join(failures) or 'passed'}\trounds {lengths}", flush=True)
    return not failures and set(lengths.values()) == {rounds}


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="subjects to gate (default: all)")
    parser.add_argument("--right-seeds", type=int, default=20, metavar="N")
    parser.add_argument("--wrong-seeds", type=int, default=5, metavar="N")
    parser.add_argument("--further-seeds", type=int, default=3, metavar="N", help="for the further kinds")
    parser.add_argument("--first-seed", type=int, default=0, metavar="N")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--references", type=int, metavar="ROUNDS", help="gate each f64 learner, and not the zoo")
    parser.add_argument("--no-kind", action="store_true", help="gate the right learners as bandit or experts")
    options = parser.parse_args(arguments)
    if options.references is not None:
        passed = [reference_passes(learner, options.references) for learner in catalog.LEARNERS.values()]
        print(f"{sum(passed)} of {len(passed)} learners pass over {options.references:,} rounds")
        return int(not all(passed))
    if unknown := set(options.names) - set(BY_NAME):
        parser.error(f"the zoo has no {', '.join(sorted(unknown))}")

    def part(entry):
        return "first" if entry.kind in FIRST_KINDS else "further", "right" if entry.check is None else "wrong"

    def seeds(entry):
        kinds, rightness = part(entry)
        return getattr(options, f"{rightness if kinds == 'first' else kinds}_seeds")

    entries = [BY_NAME[name] for name in options.names or BY_NAME]
    if options.no_kind:
        entries = [entry for entry in entries if entry.check is None and entry.kind in catalog.LEARNERS]
    jobs = [(entry, options.first_seed + seed, options.no_kind) for entry in entries for seed in range(seeds(entry))]
    jobs.sort(key=lambda job: job[1])
    counts, failed = Counter(), not jobs
    with ProcessPoolExecutor(options.jobs) as pool:
        for (entry, seed, _), (outcome, remark) in zip(jobs, pool.map(trial, jobs)):
            print(f"{entry.name}\tseed {seed}\t{outcome}\t{remark}", flush=True)
            counts[*part(entry), outcome] += 1
            failed |= outcome == "FALSE ALARM" or (outcome == "MISSED" and entry.name not in MISSED)
    for (kinds, rightness, outcome), count in sorted(counts.items()):
        subjects = [entry for entry in entries if part(entry) == (kinds, rightness)]
        print(f"{len(subjects)} {rightness} of the {kinds} kinds: {outcome}: {count} of {sum(map(seeds, subjects))}")
    return int(failed)
