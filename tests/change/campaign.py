"""Measures `--against` at its default settings, on many seeds. docs/gate/changes.md has the results.

python -m tests.change.campaign rewrites [SEEDS [ROUNDS]]
python -m tests.change.campaign faults [SEEDS]
python -m tests.change.campaign repository [OPTIONS OF THE GATE]
python -m tests.change.campaign false-alarms
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from omdcheck.gate.change import behaviour
from omdcheck.gate.change.oracle import opened
from omdcheck.gate.judge import oracle_regret
from omdcheck.gate.session import Session
from omdcheck.gate.settings import read_settings
from omdcheck.gate.subjects import Subject, Worker
from tests.change import repository
from tests.change.algorithms import ALGORITHMS, PROGRAM


class KeptWorker(Worker):
    """Starting a process costs more than most comparisons. These subjects share no state, so one serves every seed."""

    def stop(self):
        pass


def compared(source, algorithm, seeds, **given):
    settings = read_settings(algorithm.kind, algorithm.ranges | given | {"against": algorithm.oracle})
    subject = Subject(source, is_command=source == PROGRAM)
    worker = KeptWorker(subject, settings.shape, settings.timeout)
    with opened(subject, settings) as oracle:
        try:
            for seed in range(int(seeds)):
                session = Session(subject, replace(settings, seed=seed))
                session._worker = worker
                yield behaviour.examine(session, oracle).finding
        finally:
            Worker.stop(worker)


def rewrites(seeds=20, rounds=None):
    for algorithm in ALGORITHMS:
        found = list(
            compared(PROGRAM if algorithm.name == "Prod" else algorithm.rewrite, algorithm, seeds, rounds=rounds)
        )
        passed = [finding for finding in found if finding.verdict == "holds"]
        cut_short = sum(finding.figures["cut_short"] for finding in passed)
        runs = sum(finding.figures["runs"] for finding in passed)
        print(f"{algorithm.name}: {len(passed)} of {len(found)} pass; {cut_short} of {runs} runs cut short", flush=True)
        for seed, finding in enumerate(found):
            if finding.verdict != "holds":
                print(f"  FALSE ALARM at seed {seed}: {finding.message}")


def faults(seeds=5):
    behaviour.SHRINKING_ROUNDS = -1  # Shrinking takes most of the time, and changes no verdict.
    for algorithm in ALGORITHMS:
        for fault in algorithm.faults:
            failed = [finding.closest for finding in compared(fault, algorithm, seeds) if not finding.passed]
            print(f"{fault.rpartition(':')[2]}: {len(failed)} of {seeds} fail, at {failed}", flush=True)


def in_repository(*more):
    changes = {"a refactor": repository.REFACTOR, **repository.HARMLESS, **repository.HARMFUL}
    with tempfile.TemporaryDirectory() as folder:
        repository.create(folder)
        for name, change in changes.items():
            repository.change(folder, *change)
            # The option only decides whether `changed` passes, so one run shows the result with it and without.
            options = ["--as", "bandit", "--against", "git:main", "--allow-change", *more]
            wall, cpu = time.perf_counter(), sum(os.times()[2:4])
            command = [sys.executable, "-m", "omdcheck", "gate", repository.SUBJECT, *options]
            status = subprocess.run(command, cwd=folder, capture_output=True).returncode
            wall, cpu = time.perf_counter() - wall, sum(os.times()[2:4]) - cpu
            checks = json.loads(Path(folder, "reports/summary.json").read_text())["checks"]
            verdicts = {check["id"]: check["verdict"] for check in checks if check["id"].startswith("change.")}
            print(f"{name}: exit {status}, {verdicts}, {wall:.0f} s, {cpu:.0f} s of CPU", flush=True)
            regrets = next(check for check in checks if check["id"] == "change.regret").get("regret", {})
            for adversary, regret in regrets.items():
                print("  {}: {mean:+.1f} in [{low:+.1f}, {high:+.1f}]".format(adversary, **regret["change"]))


def false_alarms(trials=200_000):
    """How often the test fails a change that is worse by exactly the margin, on each of three adversaries."""
    rng = np.random.default_rng(0)
    shape = int(trials), max(oracle_regret.SAMPLE_SIZES)
    excesses = {
        "normal": lambda: rng.normal(size=shape),
        "heavy tails on both sides": lambda: rng.standard_t(3, shape),
        "skewed: rare runs much worse": lambda: rng.exponential(size=shape) - 1,
        "skewed: rare runs much better": lambda: 1 - rng.exponential(size=shape),
    }
    for name, draw in excesses.items():
        failed = np.zeros(shape[0], bool)
        for _ in range(3):
            excess = draw()
            for size in oracle_regret.SAMPLE_SIZES:
                quantile = oracle_regret.student_quantile(size - 1, oracle_regret.tail_probability(3))
                failed |= excess[:, :size].mean(1) > quantile * excess[:, :size].std(1, ddof=1) / size**0.5
        print(f"{name}: {failed.mean():.5f}")


if __name__ == "__main__":
    campaigns = {"rewrites": rewrites, "faults": faults, "repository": in_repository, "false-alarms": false_alarms}
    campaigns[sys.argv[1]](*sys.argv[2:])
