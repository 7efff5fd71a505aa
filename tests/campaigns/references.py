"""Gate every learner of the catalog, in both references. This is `make gate`.

python -m tests.campaigns references [OPTIONS] passes the options on to `omdcheck gate`. The subjects are listed in
reports/gate/pyproject.toml, and the reports go beside that.
"""

import subprocess
import sys
from pathlib import Path

from omdcheck.catalog import LEARNERS

FOLDER = Path(__file__).parents[2] / "reports" / "gate"
SIZES = {"f64": "", "mp": "d = [2, 20]\nrounds = 500\n"}
"""Fifty digits are slow, so those runs are shorter and narrower."""


def subjects():
    return "\n".join(
        f'[[tool.omdcheck.subjects]]\nname = "{reference}.{kind.name}"\n'
        f'source = "omdcheck.{reference}:{kind.reference}"\nas = "{kind.name}"\n{sizes}'
        for reference, sizes in SIZES.items()
        for kind in LEARNERS.values()
    )


def main(arguments: list[str]) -> int:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "pyproject.toml").write_text(subjects(), encoding="utf-8")
    print("The paths below start at reports/gate.", flush=True)
    return subprocess.run([sys.executable, "-m", "omdcheck", "gate", "--out", ".", *arguments], cwd=FOLDER).returncode
