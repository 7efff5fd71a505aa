"""Hostile true claims and subtle false ones, at default settings, on many seeds.

python -m tests.campaigns claims [SEEDS] [FILE.py ...]
"""

import os
from functools import partial
from pathlib import Path

from omdcheck import check
from omdcheck.verify.discovery import selected
from omdcheck.verify.pool import check_all
from omdcheck.verify.settings import SETTINGS

TESTS = Path(__file__).parents[1]
FILES = [
    "verify/true_claims.py",
    "verify/false_claims.py",
    "verify/late_claims.py",
    "verify/hidden_claims.py",
    "language/everyday_claims.py",
]


def expected(file, id):
    is_true = Path(file).name == "true_claims.py" or id.startswith("true_") or id.endswith("_twin")
    return "holds" if is_true else "refuted"


def main(arguments: list[str]) -> int:
    seeds, *files = arguments or ["20"]
    wrong = 0
    for file in files or [str(TESTS / name) for name in FILES]:
        claims = selected([file], [])
        for seed in range(int(seeds)):
            for finding in check_all(claims, partial(check, seed=seed), os.cpu_count(), SETTINGS["quick"].most_seconds):
                if finding.verdict != expected(file, finding.id):
                    wrong += 1
                    print(f"seed {seed}: {finding.id} is {finding.verdict}. {finding.message}", flush=True)
        print(f"{Path(file).name}: {len(claims)} claims on {seeds} seeds; {wrong} wrong verdicts so far", flush=True)
    return int(wrong > 0)
