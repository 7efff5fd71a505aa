"""Harmless and harmful changes of a bandit, gated with --allow-change.

Run: python -m tests.campaigns regret_changes [SEEDS [NAME ...]]
The default is 5 seeds. Each line gives the verdicts of `change.regret`, and the mean time on the clock and in CPU.
"""

import contextlib
import os
import tempfile
import time
from collections import Counter

from omdcheck import gate
from tests.change import repository
from tests.regret import learners


def judged(subject, against, seeds, name, is_harmless):
    """Print a line, and return how many seeds were misjudged."""
    started, cpu = time.perf_counter(), sum(os.times()[:4])
    options = {"against": against, "allow_change": True, "checks": ["change"]}
    findings = [gate.check(subject, "bandit", seed=seed, **options)[-1] for seed in range(seeds)]
    seconds = (time.perf_counter() - started) / seeds, (sum(os.times()[:4]) - cpu) / seeds
    verdicts = dict(Counter(finding.shown_verdict for finding in findings))
    print(f"{name}: {verdicts}, {findings[0].closest}; {seconds[0]:.0f} s, {seconds[1]:.0f} s of CPU", flush=True)
    return sum(finding.passed != is_harmless for finding in findings)


def main(arguments: list[str]) -> int:
    seeds = int(arguments[0]) if arguments else 5
    wanted = arguments[1:]
    misjudged = 0
    for learner in learners.TruncatingExp3, learners.RestartingExp3:
        if not wanted or learner.__name__ in wanted:
            misjudged += judged(learner, learners.AnytimeExp3, seeds, learner.__name__, is_harmless=False)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        repository.create(folder)
        for name, edit in (repository.HARMLESS | repository.HARMFUL).items():
            if not wanted or name in wanted:
                repository.change(folder, *edit)
                misjudged += judged(repository.SUBJECT, "git:main", seeds, name, name in repository.HARMLESS)
    return int(misjudged > 0)
