"""The examples in the docs run, the docstrings' too, and the page of claims is the one that the code generates."""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs.generate import claims_page
from omdcheck import f64

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:<!-- (?P<saved>[\w.]+) -->\n)?^```(?P<language>\w*)\n(?P<code>.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:omdcheck|pytest) .*)\n((?:(?!\$ ).*\n)*)", re.M)
RUN = ("python", "console")


def blocks(page):
    return list(BLOCK.finditer(page.read_text(encoding="utf-8")))


def wording(text):
    """Numbers are left out, since a search may take another path on another processor. So are the rules of tables."""
    return " ".join(re.sub(r"[-+−]?\d[\d.,]*(e[-+]?\d+)?|─", " ", text).split())


def run_as_shown(line, shown):
    """A page may show any of the lines that are printed, and may cut one short with three dots."""
    command = [sys.executable, "-X", "utf8", "-m", *shlex.split(line, comments=True)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    expected = re.search(r"# exits (\d)$", line)
    assert done.returncode == (int(expected[1]) if expected else 0), (line, done.stdout, done.stderr)
    printed = wording(done.stdout)
    assert [piece for piece in re.split(r"\n|…|\.\.\.", shown) if wording(piece) not in printed] == [], done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(block["language"] in RUN for block in blocks(page))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A block that starts with `# name.ext` is saved too. `$ omdcheck …` must exit 0, or N if it ends `# exits N`."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page):
        code, named = block["code"], re.match(r"# ([\w.]+\.\w+)\n", block["code"])
        if name := block["saved"] or (named and named[1]):
            Path(name).write_text(code, encoding="utf-8")
            monkeypatch.delitem(sys.modules, Path(name).stem, raising=False)  # Another page may use the same name.
            importlib.invalidate_caches()
        if block["language"] == "python":
            exec(compile(code, name or page.name, "exec"), namespace)
        if block["language"] == "console":
            for line, shown in COMMAND.findall(code.replace("\\\n", "")):
                run_as_shown(line, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_learner_has_an_example_that_runs():
    learners = [getattr(f64, name) for name in f64.__all__ if hasattr(getattr(f64, name), "update")]
    assert all(part in learner.__doc__ for learner in learners for part in ("Update:", "Guarantee:", "Source:", ">>>"))
    modules = [importlib.import_module(info.name) for info in pkgutil.iter_modules(f64.__path__, "omdcheck.f64.")]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)


def test_the_page_of_claims_is_current():
    pytest.importorskip("sympy")
    assert (ROOT / "docs/claims/built-in.md").read_text(encoding="utf-8") == claims_page(), (
        "Run: python docs/generate.py"
    )
