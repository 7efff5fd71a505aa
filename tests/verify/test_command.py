"""`omdcheck verify`, `omdcheck replay` and the pytest plugin, as a user meets them."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from omdcheck.cli import app
from omdcheck.verify import settings

HEAD = "from omdcheck import as_test, claim, domains, leq\nT = domains.scalar(0, 2)\n"
TRUE = '@claim(t=T)\ndef true(m, t):\n    """t ≤ 2 <b>"""\n    return leq(t, 2)\n'
FALSE = "@claim(t=T)\ndef false(m, t):\n    return leq(t * t, t)\n"


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setitem(settings.SETTINGS, "quick", settings.SearchSettings(examples=10, work=2e4, reach={}))


def omdcheck(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def checks(out="reports"):
    return {check["id"]: check for check in json.loads(Path(out, "summary.json").read_text())["checks"]}


def write(*claims, file="claims.py"):
    Path(file).write_text(HEAD + "".join(claims), encoding="utf-8")


def test_a_counterexample_is_reported_confirmed_and_replayed_until_the_claim_is_fixed():
    write(TRUE, FALSE)
    Path("reports").mkdir()
    Path("reports/notes.txt").write_text("mine")
    assert omdcheck("verify", "claims.py").exit_code == 1
    assert [(check["verdict"], check.get("case")) for check in checks().values()] == [
        ("holds", None),
        ("refuted", "false/case.json"),
    ]
    page = Path("reports/false/report.md").read_text()
    assert all(part in page for part in ("t = 2", "float64", "1024 bits", "omdcheck replay reports/false/case.json"))
    assert python("reports/false/confirm.py").returncode == 0
    assert omdcheck("replay", "reports/false/case.json").exit_code == 1
    write(FALSE.replace("t * t, t", "t * t, 2 * t"))
    assert python("-m", "omdcheck", "replay", "reports/false/case.json").returncode == 0
    assert python("reports/false/confirm.py").returncode == 1
    assert Path("reports/notes.txt").read_text() == "mine"


def test_the_result_does_not_depend_on_the_jobs():
    for jobs in "12":
        assert (
            omdcheck("verify", "-k", "printed_theorem*", "-k", "z_below_x", "--jobs", jobs, "--out", jobs).exit_code
            == 0
        )
    assert checks("1") == checks("2") and len(checks("1")) == 2


def test_listing_checks_nothing():
    listed = omdcheck("verify", "--list").output
    assert "three_point_identity: 3." in listed and not Path("reports").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import nothing_of_this_name\n", "line 3"),
        ("def f(:\n", "line 3"),
        ("raise SystemExit(0)\n", "does not import"),
        ("", "has no claim"),
        ("@claim(t=T)\ndef f(m, t, eta):\n    pass\n", "line 3: the claim f has no domain for 'eta'"),
        ("@claim(t=(0, 1))\ndef f(m, t):\n    pass\n", "no domain for 't'"),
        ("@claim(t=T, s=T)\ndef f(m, t):\n    pass\n", "not one of its arguments"),
        ("@claim(t=T)\ndef f(t):\n    pass\n", "def f(m, t)"),
        ("@claim\ndef f(m, t):\n    pass\n", "line 3"),
        ("@claim(t=domains.scalar(1, 0))\ndef f(m, t):\n    pass\n", "low ≤ high"),
        ("@claim(a=domains.arm())\ndef f(m, a):\n    pass\n", "no vector"),
        ("@claim(t=T)\ndef f(m, t):\n    return t <= 2\n", "line 3: the claim f returns a bare boolean"),
        ("@claim(t=T)\ndef f(m, t):\n    return True\n", "Return leq"),
        ("@claim(t=T)\ndef f(m, t):\n    leq(t, 2)\n", "returns NoneType"),
        ("@claim(t=T)\ndef f(m, t):\n    return [t]\n", "returns Value"),
    ],
)
def test_a_file_that_cannot_be_checked_exits_2_with_the_cause(text, message):
    write(text)
    result = omdcheck("verify", "claims.py")
    assert result.exit_code == 2 and message in result.output


def test_bad_usage_exits_2():
    write(TRUE)
    write(TRUE, file="other.py")
    for arguments in (["missing.py"], ["-k", "nothing"], ["claims.py", "other.py"], ["--out", "claims.py/x"]):
        assert omdcheck("verify", *arguments).exit_code == 2


def test_a_claim_that_raises_or_dies_does_not_stop_the_others():
    raises = "@claim(t=T)\ndef raises(m, t):\n    raise KeyError(7)\n"
    write(raises, "@claim(t=T)\ndef dies(m, t):\n    import os; os._exit(0)\n", TRUE)
    assert omdcheck("verify", "claims.py").exit_code == 1
    assert [check["verdict"] for check in checks().values()] == ["undecided", "undecided", "holds"]
    assert "line 5" in Path("reports/raises/report.md").read_text()
    assert [omdcheck("replay", f"reports/{id}/case.json").exit_code for id in ("raises", "dies")] == [1, 1]


def test_ctrl_c_keeps_the_verdicts_so_far():
    write(TRUE, "@claim(t=T)\ndef hangs(m, t):\n    open('started', 'w').close(); import time; time.sleep(600)\n")
    run = subprocess.Popen(
        [sys.executable, "-m", "omdcheck", "verify", "claims.py", "--jobs=1"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background job ignores it.
    )
    while not Path("started").exists() and run.poll() is None:
        time.sleep(0.05)
    time.sleep(0.5)
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) == 1 and list(checks()) == ["true"]
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)


def stored(**fields):
    case = {"format": 1, "id": "false", "kind": "claim", "source": "claims.py:false", "input": {"t": 2.0}}
    Path("case.json").write_text(json.dumps(case | fields))
    return "case.json"


@pytest.mark.parametrize("kind", ["claim", "gate", "test"])
@pytest.mark.parametrize("source", ["../outside.py:false", "link.py:false", "outside:false", "omdcheck.loading:load"])
def test_replay_loads_nothing_else_on_the_word_of_a_case(kind, source):
    write("open('loaded', 'w').close()\n", FALSE, file="../outside.py")
    Path("link.py").symlink_to("../outside.py")
    result = omdcheck("replay", stored(kind=kind, source=source.replace(":", "::") if kind == "test" else source))
    assert result.exit_code == 2 and "--source" in result.output and not Path("loaded").exists()


def test_replay_loads_what_the_user_names():
    write(FALSE, file="../outside.py")
    assert omdcheck("replay", stored(source="../outside.py:false"), "--source", "../outside.py:false").exit_code == 1
    assert "--command" in omdcheck("replay", stored(kind="gate", is_command=True)).output


@pytest.mark.parametrize(
    "fields",
    [
        {"format": 2},
        {"kind": "other"},
        {"input": []},
        {"input": {"s": 1}},
        {"input": {"t": "x"}},
        {"source": "claims.py:no"},
    ],
)
def test_a_malformed_case_exits_2(fields):
    write(FALSE)
    assert omdcheck("replay", stored(**fields)).exit_code == 2


def test_the_sample_report_still_opens_and_shows_its_failure(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    assert omdcheck("replay", "reports/sample/stability_for_any_sign/case.json").exit_code == 1


def test_failed_tests_get_reports_under_xdist_and_their_commands_run_again():
    Path("pytest.ini").write_text("[pytest]\nomdcheck_report_paths = covered\n")
    Path("covered").mkdir()
    Path("covered/test_broken.py").write_text("import nothing_of_this_name\n")
    Path("covered/test_plain.py").write_text(
        "from hypothesis import given, strategies as st\n@given(st.integers())\ndef test_small(n):\n    assert n < 77\n"
    )
    write(FALSE, "test_false = as_test(false)\ndef test_not_covered():\n    assert 0\n", file="test_claims.py")
    assert python("-m", "pytest", "-n", "2").returncode == 1
    cases = {json.loads(path.read_text())["id"]: path for path in Path("reports").glob("*/case.json")}
    assert set(cases) == {"false", "covered/test_plain.py::test_small", "covered/test_broken.py"}
    assert omdcheck("replay", str(cases["false"])).exit_code == 1
    plain = cases["covered/test_plain.py::test_small"]
    assert "n=77" in plain.with_name("report.md").read_text()
    assert "n=77" in python("-m", *shlex.split(json.loads(plain.read_text())["command"])).stdout
    Path("covered/test_plain.py").write_text("def test_small():\n    assert 1\n")
    assert omdcheck("replay", str(plain)).exit_code == 0


def test_the_reference_and_the_plugin_import_nothing_heavy():
    heavy = "print({'mpmath', 'flint', 'hypothesis', 'typer', 'rich', 'matplotlib', 'numpy'} & set(sys.modules))"
    assert python("-c", f"import sys; from omdcheck import f64; {heavy}").stdout == "{'numpy'}\n"
    assert python("-c", f"import sys, omdcheck.pytest_plugin; {heavy}").stdout == "set()\n"


def test_a_bare_boolean_or_a_refusal_leaves_the_other_verdicts():
    write(TRUE, "@claim(t=T)\ndef bare(m, t):\n    return t <= 2\n")
    assert omdcheck("verify", "claims.py").exit_code == 2
    assert [check["verdict"] for check in checks().values()] == ["holds", "undecided"]
    write(TRUE, "@claim(t=T)\ndef refused(m, t):\n    return leq(t.round(), 2)\n", file="other.py")
    assert omdcheck("verify", "other.py").exit_code == 1
    assert checks()["true"]["passed"] and "other.py, line 9" in checks()["refused"]["message"]


def test_two_claims_of_one_name_are_both_checked_and_replay():
    write(FALSE, FALSE.replace("t * t, t", "t, 2"))
    assert omdcheck("verify", "claims.py").exit_code == 1
    assert {id: check["verdict"] for id, check in checks().items()} == {"false_1": "refuted", "false": "holds"}
    assert omdcheck("replay", "reports/false_1/case.json").exit_code == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_no_worker_outlives_the_command(number):
    write("@claim(t=T)\ndef hangs(m, t):\n    open('started', 'w').close()\n    while True: pass\n")
    run = subprocess.Popen([sys.executable, "-m", "omdcheck", "verify", "claims.py"])
    while not Path("started").exists() and run.poll() is None:
        time.sleep(0.05)
    workers = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(number)
    assert run.wait(60) != 0 and workers
    for _ in range(600):
        with suppress(psutil.NoSuchProcess):
            while workers and workers[-1].status() == psutil.STATUS_ZOMBIE:
                workers.pop()
        workers = [worker for worker in workers if worker.is_running()]
        if not workers:
            return
        time.sleep(0.05)
    pytest.fail("A worker is still running.")


def test_a_late_violation_fails_and_replays():
    write("@claim(g=domains.series(0, 1))\ndef late(m, g):\n    return leq(g.sum(), 20)\n")
    failed = omdcheck("verify", "claims.py")
    assert failed.exit_code == 1 and "1 for 21 rounds" in " ".join(failed.output.split())
    assert omdcheck("replay", "reports/late/case.json").exit_code == 1


def test_a_threshold_is_in_the_summary_and_needs_a_scalar():
    write(
        TRUE,
        "@claim(t=T, c=domains.scalar(0, 5), g=domains.vector(0, 1, d=2))\ndef best(m, t, c, g): return leq(t, c)",
    )
    assert omdcheck("verify", "claims.py", "--threshold", "c").exit_code == 0
    found = checks()["best"]["threshold"]
    assert found["argument"] == "c" and 1.998 < found["refuted_at"] < 2 <= found["holds_at"] < 2.002
    assert [omdcheck("verify", "claims.py", "--threshold", name).exit_code for name in ("g", "nothing")] == [2, 2]


def test_a_hypothesis_test_reports_its_shrunk_input_which_replays():
    given = "from hypothesis import given, settings, strategies as st\nfrom omdcheck import assert_holds\n"
    test = (
        "@settings(deadline=None)\n@given(st.integers(0, 200))\ndef test_it(n):\n    assert_holds(false, t=n / 100)\n"
    )
    write(given, FALSE, test, file="test_given.py")
    assert python("-m", "pytest", "test_given.py", "--hypothesis-seed=0").returncode == 1
    assert json.loads(Path("reports/false/case.json").read_text())["input"] == {"t": 1.01}
    assert omdcheck("replay", "reports/false/case.json").exit_code == 1
