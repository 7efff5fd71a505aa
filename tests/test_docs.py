"""The examples in the docs run, the docstrings' too, and the page of claims is the one that the code generates."""

import doctest
import importlib
import os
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
from tests.programs import need

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("[!.]*/README.md")), *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:<!-- (?P<saved>[\w.]+) -->\n)?^```(?P<language>\w*)\n(?P<code>.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:omdcheck|pytest) .*)\n((?:(?!\$ ).*\n)*)", re.M)
PRINT = re.compile(r"^ *print\(.*\)  # (.*)$", re.M)
RUN = ("python", "console")


def blocks(page):
    return list(BLOCK.finditer(page.read_text(encoding="utf-8")))


def missing(shown, printed):
    """The lines of a page that are part of no printed line. Spaces and the rules of tables do not count.

    Numbers must agree in every digit. A page cuts with … what is long, or may differ between processors.
    """
    lines = [_squeezed(line) for line in printed.splitlines()]

    def is_printed(line):
        pieces = [re.escape(piece.strip()) for piece in re.split(r"…|\.\.\.", _squeezed(line))]
        whole_numbers = r"(?<![\d.,])" + ".*".join(pieces) + r"(?![.,]?\d|e[-+]?\d)"
        return any(re.search(whole_numbers, each) for each in lines)

    return [line for line in shown.splitlines() if _squeezed(line) and not is_printed(line)]


def _squeezed(line):
    return " ".join(line.replace("─", " ").split())


@pytest.mark.parametrize(
    ("shown", "is_printed"),
    [
        ("lhs = 0.359   > 0.25 = rhs", True),
        ("lhs = 0.3… > 0.25", True),
        ("At d = 12: lhs = …", True),
        ("lhs = 0 > 999", False),
        ("lhs = 0.35", False),
        ("lhs = 0", False),
        ("2: lhs", False),
        ("rhs … lhs", False),
    ],
)
def test_a_shown_number_must_be_the_printed_one(shown, is_printed):
    assert missing(shown, "Found:\n  At d = 12: lhs = 0.359 > 0.25 = rhs.") == ([] if is_printed else [shown])


def run_as_shown(line, shown):
    """What is amiss with a command and the lines that a page shows of its output."""
    if '"node ' in line:
        need("node")
    command = [sys.executable, "-X", "utf8", "-m", *shlex.split(line, comments=True)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"COLUMNS": "120"})
    expected = re.search(r"# exits (\d)$", line)
    amiss = [f"It does not print: {each}" for each in missing(shown, done.stdout + done.stderr)]
    if done.returncode != (int(expected[1]) if expected else 0):
        amiss.append(f"It exits {done.returncode}.")
    return ["\n".join([f"$ {line}", *amiss, "It prints:", done.stdout + done.stderr])] if amiss else []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(block["language"] in RUN for block in blocks(page))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    """A block that starts with `# name.ext` is saved too. `$ omdcheck …` must exit 0, or N if it ends `# exits N`.

    In Python, a comment after `print(…)` shows what it prints.
    """
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "example"}
    amiss = []
    for block in blocks(page):
        code, named = block["code"], re.match(r"# ([\w.]+\.\w+)\n", block["code"])
        if name := block["saved"] or (named and named[1]):
            Path(name).write_text(code, encoding="utf-8")
            monkeypatch.delitem(sys.modules, Path(name).stem, raising=False)  # Another page may use the same name.
            importlib.invalidate_caches()
        if block["language"] == "python":
            exec(compile(code, name or page.name, "exec"), namespace)
            printed = capsys.readouterr().out
            amiss += [
                f"Python prints {printed!r}, not {each!r}." for each in missing("\n".join(PRINT.findall(code)), printed)
            ]
        if block["language"] == "console":
            for line, shown in COMMAND.findall(code.replace("\\\n", "")):
                amiss += run_as_shown(line, shown)
    if amiss:
        pytest.fail("\n".join(amiss), pytrace=False)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The headings of a page, as GitHub names them in a link."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))

    assert [link for link in re.findall(r"\]\((?!https?:)([^)]+)", prose(page)) if not leads_somewhere(link)] == []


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
