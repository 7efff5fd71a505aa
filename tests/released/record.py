"""Writes the fixtures of this folder. They stand for what users have stored, so only a release may write them.

Run it with a Python in which that release is installed: python tests/released/record.py COMMIT
"""

import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import typer

HERE = Path(__file__).parent
PROJECT = HERE / "project"
_FIRST_RUNS = {
    "verify": "verify claims.py",
    "errata": "verify -k printed_exp3_expectation",
    "gate": "gate",
    "audit": "audit log.csv --as exp3 --set eta=0.2 --first-arm 0 --digits 6 --dtype float64",
    "clicks": "audit clicks.jsonl --as exp3 --set d=2 --set eta=0.3 --arms red,blue --first-round 1 --loss-digits 3"
    " --column arm=banner --column reward=clicked --column propensity=prob",
}
RUNS = {
    "37ec52e": _FIRST_RUNS,
    "37b7731": _FIRST_RUNS
    | {
        "runs": "verify runs.py",
        "change": "gate learners.py:Forgetful --as experts --set eta=0.2 --against learners.py:Hedge --allow-change"
        " --check change --rounds 200",
        "function": "gate learners.py:kl_in_bits --as kl --against learners.py:kl --check change",
        "revision": "gate versions.py:learner --as experts --against git:HEAD --check change.behaviour --rounds 50",
        "oracle": "audit log.csv --as bandit --set eta=0.2 --against learners.py:Exp3",
    },
}
"""For each release, the commands whose reports are kept, by their folders under project/stored/COMMIT."""
MODULES = ["", ".f64", ".mp", ".domains", ".strategies", ".gate", ".simulate"]
CONTRIBUTORS_PAGES = {"adding-a-learner.md", "architecture.md", "judge.md", "testing.md"}


def copy_of_the_project(folder):
    """The project in a git repository. Its one commit has the same id each time, since a stored case names it."""
    project = shutil.copytree(PROJECT, folder / "project")
    versions = project / "versions.py"
    today = versions.read_bytes()
    versions.write_bytes(today.replace(b"0.9", b"0.2"))
    signature = {"NAME": "omdcheck", "EMAIL": "", "DATE": "2020-01-01T00:00:00Z"}
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    environment |= {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in signature.items()}
    for command in ("init", "add versions.py learners.py", "commit --message Start"):
        subprocess.run(["git", *command.split()], cwd=project, env=environment, check=True, capture_output=True)
    versions.write_bytes(today)
    return project


def parameters(function):
    """For each parameter: its name, its kind, and its default as text, or None if it has none."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # an exception class
        return []
    return [[p.name, p.kind.name, None if p.default is p.empty else _shown(p.default)] for p in found]


def _shown(default):
    return repr(default) if isinstance(default, int | float | str | tuple | None) else "..."


def names():
    """Every public name as `module:name` or `module:name.method`, with its parameters if it can be called."""
    found = {}
    for module in (import_module(f"omdcheck{suffix}") for suffix in MODULES):
        for name in module.__all__:
            source, value = f"{module.__name__}:{name}", getattr(module, name)
            # Users read the results of a simulation, and do not build them.
            found[source] = parameters(value) if callable(value) and name not in ("Curve", "Interrupted") else None
            if inspect.isclass(value):
                for method, function in inspect.getmembers(value, inspect.isfunction):
                    if not method.startswith("_"):
                        found[f"{source}.{method}"] = parameters(function)
    return found


def options():
    """For each command, its flags, each with its default as text."""
    from omdcheck.cli import app

    commands = typer.main.get_command(app).commands
    return {
        name: {flag: str(option.default) for option in command.params for flag in option.opts if flag.startswith("-")}
        for name, command in commands.items()
    }


def documented_words():
    """The words of the release's README, examples and pages for users. The release must be an editable install."""
    root = Path(import_module("omdcheck").__file__).parents[1]
    pages = [page for page in root.glob("docs/**/*.md") if page.name not in CONTRIBUTORS_PAGES]
    files = [root / "README.md", *pages, *root.glob("examples/**/*.py")]
    return {word for file in files for word in re.findall(r"\w+", file.read_text(encoding="utf-8"))}


def interface():
    """What the release's docs show to users."""
    from omdcheck.language.arithmetic import Arithmetic
    from omdcheck.verify.discovery import selected

    words = documented_words()
    methods = inspect.getmembers(Arithmetic, inspect.isfunction)
    return {
        "names": {
            source: found for source, found in names().items() if set(source.partition(":")[2].split(".")) <= words
        },
        "options": options(),
        "claims": {claim.id: where for where, claim in selected([], [])},
        "m": {name: parameters(function)[1:] for name, function in methods if name in words},
    }


def main(commit):
    tables = []
    for title, entries in interface().items():  # one entry a line
        lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
        tables.append(f'  "{title}": {{\n{lines}\n  }}')
    (HERE / "interface.json").write_text("{\n" + ",\n".join(tables) + "\n}\n", encoding="utf-8")

    stored = f"stored/{commit}"
    commands = [f"omdcheck {line} --out {stored}/{folder}" for folder, line in RUNS[commit].items()]
    commands.append(f"pytest suite.py -p no:cacheprovider --omdcheck-out {stored}/tests")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shutil.rmtree(PROJECT / stored, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        project = copy_of_the_project(Path(folder))
        for command in commands:
            subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=project, env=environment, check=False)
        pages = shutil.ignore_patterns("*.md", "*.html", "*.xml", "*.svg")  # No program reads these.
        shutil.copytree(project / stored, PROJECT / stored, ignore=pages)


if __name__ == "__main__":
    main(*sys.argv[1:])
