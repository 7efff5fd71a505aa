"""`omdcheck gate`, `[tool.omdcheck]` and the pytest decorator."""

import subprocess
import sys
from pathlib import Path

import pytest

DOUBLED = "Mine = lambda d, eta: Exp3(d, 2 * eta)"
SAMPLING = '["validity.sampling"]'
LISTED = """
[tool.omdcheck]
format = 1
rounds = 20
checks = ["conformance.long-run"]

[[tool.omdcheck.subjects]]
source = "mine.py:Mine"
as = "exp3"
known = { "conformance.long-run" = "The rate is doubled" }

[[tool.omdcheck.subjects]]
source = "omdcheck.f64:INF"
as = "inf"
q = 0.5
"""


def test_exit_codes_header_and_replay(write, omdcheck, verdicts):
    options = ["--as", "exp3", "--rounds", "20", "--check", "conformance.long-run", "--set", "d=3..9", "--set", "eta=1"]
    result = omdcheck("gate", write(DOUBLED), *options)
    assert (result.exit_code, verdicts()) == (1, {"conformance.long-run": "wrong"})
    assert "d 3..9, eta 1, losses 0..1, up to 20 rounds (none at d = 9), float64" in result.output
    assert "Not checked: validity, conformance.parameters" in result.output
    assert omdcheck("replay", "reports/conformance.long-run/case.json").exit_code == 1
    write()
    assert omdcheck("replay", "reports/conformance.long-run/case.json").exit_code == 0


def test_a_run_in_which_every_check_is_skipped_fails(write, omdcheck):
    result = omdcheck("gate", write(), "--as", "exp3", "--check", "validity.sampling")
    assert (result.exit_code, "No check was made" in result.output) == (1, True)


def test_listed_subjects_and_known_failures(write, omdcheck, verdicts):
    write(DOUBLED)
    Path("pyproject.toml").write_text(LISTED)
    assert omdcheck("gate").exit_code == 0
    assert verdicts() == {"Mine.conformance.long-run": "known", "INF.conformance.long-run": "holds"}
    result = omdcheck("gate", write())
    assert (result.exit_code, verdicts()) == (0, {"conformance.long-run": "holds"})
    assert "no longer failing: conformance.long-run" in result.output


def test_an_option_goes_to_the_listed_subjects_that_have_it(write, omdcheck, verdicts):
    write()
    Path("pyproject.toml").write_text(
        LISTED + '[[tool.omdcheck.subjects]]\nsource = "omdcheck.f64:Hedge"\nas = "hedge"'
    )
    assert omdcheck("gate", "--set", "q=0.3", "--check", "extremes.unlikely-arms").exit_code == 0
    assert verdicts() == {"Mine.extremes.unlikely-arms": "holds", "INF.extremes.unlikely-arms": "holds"}
    Path("pyproject.toml").write_text(Path("pyproject.toml").read_text().replace('["conformance.long-run"]', SAMPLING))
    assert omdcheck("gate").exit_code == 0
    assert verdicts() == {"Mine.validity.sampling": "skipped", "INF.validity.sampling": "holds"}
    assert omdcheck("gate", "--set", "gamma=0.3").exit_code == omdcheck("gate", "--check", "speed").exit_code == 2


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 2", "Upgrade"),
        ("rounds = 20", "round = 20", "'round'"),
        ("q = 0.5", "gamma = 0.5", "'gamma'"),
        ("q = 0.5", "q = [0.9, 0.1]", "empty"),
        ("q = 0.5", "name = 'Mine'", "its own `name`"),
        ('as = "inf"', 'kind = "inf"', "needs `as`"),
        ('{ "conformance.long-run"', '{ "conformance.long"', "'conformance.long'"),
        ('"The rate is doubled"', '""', "reason"),
        ('{ "conformance.long-run"', "{ conformance.long-run", "quote the name"),
        ("rounds = 20", "rounds = ", "Cannot read"),
    ],
)
def test_a_mistake_in_the_file_is_named(write, omdcheck, old, new, said):
    write()
    Path("pyproject.toml").write_text(LISTED.replace(old, new))
    result = omdcheck("gate")
    assert (result.exit_code, said in result.output) == (2, True), result.output


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "Name a subject"),
        ("mine.py:Mine", "--as KIND"),
        ("mine.py --as exp3", "FILE.py:NAME"),
        ("mine.py:Mine --as exp4", "exp3-gamma"),
        ("mine.py:Mine --as exp3 --command x", "not both"),
        ("mine.py:Mine --as exp3 --set eta", "NAME=VALUE"),
        ("mine.py:Mine --as exp3 --set eta=nan", "eta = nan"),
        ("mine.py:Mine --as exp3 --set d=2.5", "integer"),
        ("mine.py:Mine --as hedge --set schedule=1/t", "'schedule' is not a setting"),
        ("mine.py:Mine --as tsallis-inf --set schedule=9-t", "at t = 9"),
        ("mine.py:Mine --as exp3-ix --set losses=0..2", "[0, 1]"),
        ("mine.py:Mine --as exp3 --dtype float16", "float32"),
        ("mine.py:Mine --as exp3 --rounds 0", "rounds"),
        ("mine.py:Mine --as exp3 --check speed", "validity.finite"),
        ("mine.py:Mine --as kl --check guarantee", "No check"),
    ],
)
def test_bad_usage_is_named(write, omdcheck, arguments, said):
    write()
    result = omdcheck("gate", *arguments.split())
    assert (result.exit_code, said in result.output) == (2, True), result.output


def test_the_decorator_under_xdist(write, omdcheck):
    write("""
        from omdcheck.gate import parametrize_with_checks

        def Doubled(d, eta):
            return Exp3(d, 2 * eta)

        @parametrize_with_checks(Exp3, "exp3", rounds=20, checks="conformance.long-run")
        def test_right(check):
            check()

        @parametrize_with_checks(Doubled, "exp3", checks=["extremes.ties", "validity.sampling"])
        def test_wrong(check):
            check()

        @parametrize_with_checks(lambda d, eta: Exp3(d, 2 * eta), "exp3", checks="extremes.ties")
        def test_wrong_and_nameless(check):
            check()
    """)
    run = subprocess.run([sys.executable, "-m", "pytest", "-n", "2", "mine.py"], capture_output=True, text=True)
    assert "2 failed, 1 passed, 1 skipped" in run.stdout, run.stdout
    [case] = Path("reports").glob("*/case.json")
    assert omdcheck("replay", str(case)).exit_code == 1
