"""`omdcheck gate --command`: the examples in C and JavaScript, and programs that misbehave."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from omdcheck.gate.subjects import program
from omdcheck.loading import UsageError, load
from tests.programs import need
from tests.subjects.zoo import BY_NAME

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_a_new_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(example, right="", wrong=""):
    """The command that runs an example, with a piece of its text replaced."""
    need("node" if example.endswith(".mjs") else "cc")
    text = (EXAMPLES / example).read_text()
    assert not right or text.count(right) == 1
    Path(example).write_text(text.replace(right, wrong))
    if example.endswith(".mjs"):
        return f"node {example}"
    subprocess.run(["cc", "-O2", "-Wall", "-Werror", "-o", "exp3", example, "-lm"], check=True)
    return "./exp3"


def script(code):
    Path("my program.py").write_text(f"import os, sys, time\n{code}")
    return shlex.join([sys.executable, "-Su", "my program.py"])


def relay(name):
    return shlex.join([sys.executable, str(Path(__file__).with_name("relay.py")), BY_NAME[name].source])


def only_case():
    (check,) = json.loads(Path("reports/summary.json").read_text())["checks"]
    return Path("reports", check["case"])


@pytest.mark.parametrize(("example", "sampling"), [("exp3.c", "holds"), ("exp3.mjs", "skipped")])
def test_the_example_passes(omdcheck, verdicts, thorough, example, sampling):
    rounds = [] if thorough else ["--rounds", "300", "--set", "d=2..100"]
    assert omdcheck("gate", "--command", build(example), "--as", "exp3", *rounds).exit_code == 0
    found = verdicts()
    assert found.pop("validity.sampling") == sampling
    assert found.pop("validity.own-draws") == found.pop("validity.pickle") == "skipped"
    assert set(found.values()) == {"holds"}


def test_words_in_the_greeting_ask_for_parameters_delays_and_propensities(omdcheck, verdicts):
    options = ["--as", "bandit", "--rounds", "110", "--set", "d=2..5", "--set", "gamma=0.01..1", "--set", "delay=0..3"]
    assert omdcheck("gate", "--command", build("exp3s.mjs"), *options).exit_code == 0
    assert [id for id, verdict in verdicts().items() if verdict != "holds"] == ["validity.pickle", "validity.own-draws"]
    wrong = build("exp3s.mjs", "[arm, p[arm]]", "[arm, this.weights[arm]]")
    result = omdcheck("gate", "--command", wrong, "--as", "bandit", "--rounds", "60", "--check", "validity.sampling")
    assert (result.exit_code, "with the propensity" in " ".join(result.output.split())) == (1, True)


@pytest.mark.parametrize(
    ("greeting", "options", "says"),
    [
        ("omdcheck 1", "--as bandit --set gamma=1", "the word `parameters`"),
        ("omdcheck 1 parameters", "--as bandit --set gamma=1", "does not take the parameter 'gamma'"),
        ("omdcheck 1", "--as exp3 --set delay=1", "the word `delay`"),
    ],
)
def test_a_program_that_does_not_take_what_is_set_is_a_usage_error(omdcheck, greeting, options, says):
    answers = "'0.5 0.5' if line.startswith('prob') else 'unknown gamma' if '=' in line else 'ok'"
    command = script(f"input(); print({greeting!r})\nfor line in sys.stdin: print({answers})")
    result = omdcheck("gate", "--command", command, "--set", "d=2", *options.split())
    assert (result.exit_code, says in result.output) == (2, True), result.output


def test_a_function_with_no_kind_gets_named_parameters_and_returns_any_count():
    echo = "input(); print('omdcheck 1 parameters')\nfor line in sys.stdin: print(line.split('cap=')[1].split()[0], 7)"
    assert program.load(script(echo), "function")(np.ones(3), cap=0.5, exact=True).tolist() == [0.5, 7]


C_UPDATE = "e->totals[arm] += loss / e->x[arm];"
C_STALE = """static double old[1000];
    e->totals[arm] += loss / (old[arm] ? old[arm] : e->x[arm]);
    memcpy(old, e->x, e->d * sizeof(double));"""
FAULTS = {
    "c-integer-division": ("exp3.c", "1.0 / d", "1 / d", "validity.sum", "the sum is 0"),
    "c-overflow": ("exp3.c", "fmin(best,", "fmax(i ? best : 0,", "validity.finite", "is nan"),
    "c-stale": ("exp3.c", C_UPDATE, C_STALE, "conformance.parameters", "previous round"),
    "c-sampler": ("exp3.c", "(u -= e->x[arm])", "(u - e->x[arm])", "validity.sampling", "sample()"),
    "c-one-learner": ("exp3.c", "&learners[id]", "&learners[0]", "validity.independent", "share state"),
    "js-integer-division": ("exp3.mjs", "loss / this.x[arm]", "(loss / this.x[arm]) | 0", "conformance.parameters", ""),
    "js-overflow": ("exp3.mjs", "Math.min", "Math.max", "validity.finite", "is nan"),
    "js-stale": (
        "exp3.mjs",
        "this.x[arm];",
        "(this.old ?? this.x)[arm]; this.old = this.x;",
        "conformance.parameters",
        "previous round",
    ),
}


@pytest.mark.parametrize(("example", "right", "wrong", "check", "says"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_fails_and_replays_until_it_is_fixed(omdcheck, example, right, wrong, check, says):
    command = build(example, right, wrong)
    assert omdcheck("gate", "--command", command, "--as", "exp3", "--check", check, "--rounds", "1000").exit_code == 1
    case = only_case()
    assert says in json.loads(case.read_text())["message"]
    assert omdcheck("replay", str(case)).exit_code == 2
    assert omdcheck("replay", str(case), "--command", command).exit_code == 1
    assert omdcheck("replay", str(case), "--command", build(example)).exit_code == 0


GREET = "input(); print('omdcheck 1'); input(); print('ok'); input()\n"
COMPLAIN = "print('last words', file=sys.stderr)\n"
MISBEHAVIOUR = {
    "nonsense-at-once": (COMPLAIN + "print('hello'); input(); input()", "answered 'hello'"),
    "nonsense": (GREET + COMPLAIN + "print('0.5 half'); input()", "answered '0.5 half'"),
    "too-few-numbers": (GREET + COMPLAIN + "print('1'); input()", "answered '1'"),
    "not-text": (GREET + COMPLAIN + "os.write(1, b'\\xff\\n'); input()", "answered"),
    "flood-of-lines": (COMPLAIN + "while True: print('omdcheck 1')", "Expected 'ok'"),
    "endless-line": (GREET + COMPLAIN + "while True: print(end='0.5 ' * 999)", "flooded"),
    "flood-of-errors": (GREET + "while True: os.write(2, b'last words ' * 999); time.sleep(0.001)", "hung"),
    "hang-at-once": (COMPLAIN + "time.sleep(999)", "hung"),
    "no-newline": (GREET + COMPLAIN + "print(end='0.5 0.5'); input()", "newline"),
    "exit": (GREET + COMPLAIN + "sys.exit(3)", "exited with status 3"),
    "signal": (GREET + COMPLAIN + "os.kill(os.getpid(), 9)", "killed by signal 9"),
    "child-that-outlives-it": (GREET + COMPLAIN + "os.fork() or time.sleep(999)", "hung"),
}


@pytest.mark.parametrize(("code", "says"), MISBEHAVIOUR.values(), ids=MISBEHAVIOUR)
def test_misbehaviour_fails_the_check_with_the_last_words(omdcheck, verdicts, tmp_path, code, says):
    command = f"{script(code)} {shlex.quote(str(tmp_path))}"
    options = "--check", "validity.finite", "--set", "timeout=1", "--set", "d=2"
    result = omdcheck("gate", "--command", command, "--as", "exp3", *options)
    assert (result.exit_code, verdicts()) == (1, {"validity.finite": "crashed"})
    page = only_case().with_name("report.md").read_text()
    assert says in page
    assert "last words" in page
    assert "omdcheck.gate" not in result.output
    assert any(words in " ".join(result.output.split()) for words in ("hung", "Standard error ends"))
    assert len(page) < 10_000
    assert not [p for p in psutil.process_iter(["cmdline"]) if str(tmp_path) in (p.info["cmdline"] or ())]


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("./missing", "does not start"),
        (".", "does not start"),
        ("node missing.mjs", "Cannot find module"),
        ("echo omdcheck 2", "version 2"),
        ("'unclosed", "Cannot split"),
        (" ", "empty"),
    ],
)
def test_a_program_that_does_not_start_is_a_usage_error(omdcheck, command, says):
    result = omdcheck("gate", "--command", command, "--as", "exp3")
    assert result.exit_code == 2
    assert says in result.output


def test_no_shell_reads_the_command():
    with pytest.raises(UsageError, match=r"\['\$HOME', '>', 'file', ';', '\*'\]"):
        program.load(script("sys.exit(str(sys.argv[1:]))") + " $HOME > file ; *", "exp3")
    assert not Path("file").exists()


def test_floats_cross_without_loss():
    echo = "input(); print('omdcheck 1')\nfor line in sys.stdin: print(*line.split()[2:])"
    y = np.array([0.1, 1 / 3, -0.0, 5e-324, 1.7976931348623157e308, *np.random.default_rng(0).normal(size=20_000)])
    assert program.load(script(echo), "project-euclidean")(y).tobytes() == y.tobytes()


def test_the_number_of_a_learner_is_reused_only_when_it_is_gone():
    exp3 = program.load(build("exp3.c"), "exp3")
    first, second = exp3(2, 0.5), exp3(3, 0.5)
    first.update(0, 1.0)
    del second
    assert exp3(4, 0.5).id == 1
    assert first.probabilities()[0] == pytest.approx(1 / (1 + np.e), rel=1e-15)


X, Y = np.array([0.2, 0.3, 0.5]), np.array([0.7, 0.2, 0.1])


@pytest.mark.parametrize(
    ("name", "arguments", "feedback"),
    [
        ("kl_series", (X, Y), None),
        ("project_by_newton", (2 * Y, 0.3), None),
        ("FixedShare", (3, 0.5, 0.1), (Y,)),
        ("TsallisInfReducedVariance", (3, "rv"), (1, 0.7)),
    ],
)
def test_each_shape_of_call_gives_what_python_gives(name, arguments, feedback):
    entry = BY_NAME[name]
    results = [subject(*arguments) for subject in (program.load(relay(name), entry.kind), load(entry.source))]
    if feedback:
        for learner in results:
            learner.update(*feedback)
        results = [learner.probabilities() for learner in results]
    assert np.array_equal(*results)
