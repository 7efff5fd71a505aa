"""Plant one-line faults in a copy of the references, one at a time.

Each must fail a test and write a report whose command fails again, and passes once the fault is gone.
python -m tests.campaigns planted [TEXT] plants the faults whose description holds TEXT.
"""

import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
SUITES = ("properties", "tests/reference")
EACH_STEP = "test_each_step_agrees_from_the_same_state"
MANY_ARMS, MANY_ROUNDS = "test_a_run_with_many_arms_agrees", "test_a_run_of_many_rounds_agrees"


class Fault(NamedTuple):
    file: str
    right: str
    """A text that occurs once in the file."""
    wrong: str
    test: str
    """For pytest's -k: a test that must notice. Naming it only saves time."""


FAULTS = [
    ("f64/sets", '"x", x) - representable(', '"x", x) + representable(', "test_omd_step_agrees"),
    ("f64/mirror", '("x", x), psi._within("y", y))', '("y", y), psi._within("x", x))', "test_three_point_identity"),
    ("f64/regularizers", "x**q - y_q) / q", "x**q - y_q)", "test_generalized_pythagorean_inequality"),
    ("f64/regularizers", "self._scale * self._slope(x) / x", "self._slope(x) / x", "test_regularizers_agree"),
    ("f64/regularizers", "flatnonzero(abs(t) < 1)", "flatnonzero(abs(t) < 1e-9)", "test_bregman_agrees_on_nearby"),
    (
        "f64/projection",
        "simplex.power(psi, theta)",
        "simplex.softmax(np.log(psi._primal(theta)))",
        "test_project_agrees",
    ),
    ("f64/projection", "psi._dual(v) + gaps, low)", "psi._dual(v) + gaps, -np.inf)", "test_project_agrees"),
    ("f64/simplex", "LAST_STEP = 2.0**-27", "LAST_STEP = 2.0**-10", "test_solvers"),
    ("f64/learner", "return loss / probability", "return loss", f"{EACH_STEP}[BanditOMD]"),
    ("f64/learner", "self.schedule, self._t + 1)", "self.schedule, self._t)", f"{EACH_STEP}[FTRL]"),
    ("f64/quick", "item(arm) / self._ends.item(-1))", "item(arm))", f"{EACH_STEP}[Exp3]"),
    ("f64/quick", "roots.item(arm) + step", "roots.item(arm) + step * (1 - 1e-9)", f"{EACH_STEP}[INF]"),
    ("f64/bandits", 'self.gamma / integer("d", d)', "self.gamma", f"{EACH_STEP}[Exp3Gamma]"),
    ("f64/bandits", "probability + self.gamma", "probability - self.gamma", f"{EACH_STEP}[Exp3IX]"),
    ("f64/bandits", "16 / self._t", "4 / self._t", "test_twins or test_values"),
    ("f64/bandits", "__init__(LogBarrier(),", "__init__(Tsallis(0.01),", f"{EACH_STEP}[LogBarrierBandit]"),
    ("f64/experts", "2 * math.sqrt(log_arms / t)", "math.sqrt(2 * log_arms / t)", "experts-anytime_hedge_regret"),
    ("f64/experts", "_log_arms(self.d) / delta", "_log_arms(self.d) / self._delta", f"{EACH_STEP}[AdaHedge]"),
    ("f64/experts", "self.psi, v, theta, g if", "self.psi, v, self._theta, g if", f"{EACH_STEP}[OptimisticHedge]"),
    (
        "f64/experts",
        "np.log(self.alpha) + np.log(self._x1)",
        "np.log(self.alpha)",
        "test_short_runs_agree_from_the_start",
    ),
    ("f64/experts", "(Euclidean(), d, eta,", "(Euclidean(), d, eta / 2,", f"{EACH_STEP}[ProjectedGradient]"),
    ("mp/mirror", "-slope * xi, slope * yi", "slope * xi, -slope * yi", "test_three_point_identity"),
    ("mp/mirror", "_slope_terms(xi), -eta * gi]", "_slope_terms(xi), eta * gi]", "test_mirror_step_agrees"),
    ("mp/regularizers", "-(1 - q) / q * theta", "-(1 - q) * theta", "test_grad_inverse_agrees"),
    ("mp/regularizers", "c.add([c.log(x), 1])", "c.add([c.log(x), 0])", "general-derivatives"),
    ("mp/projection", "            return self.floor\n", "            return 0 * self.floor\n", "test_project_agrees"),
    ("mp/context", "if lost + SPARE > self.guard:", "if False:", "test_mp_takes_more_digits"),
    ("mp/learner", "loss / xi if i == arm", "loss if i == arm", f"{EACH_STEP}[BanditFTRL]"),
    ("mp/bandits", '{"iw": 2, "rv": 4}', '{"iw": 4, "rv": 4}', f"{EACH_STEP}[TsallisINF]"),
    ("mp/experts", "alpha * exact(share)", "alpha * exact(share) * (1 - 1e-9)", f"{EACH_STEP}[FixedShare]"),
    ("mp/experts", "g if hint is None else", "g if hint is not False else", "test_twins or test_values"),
    # Wrong only with many arms, or only after many rounds.
    ("f64/sets", "(theta - eta * ", "(theta - eta * (1 + (len(x) > 64)) * ", MANY_ARMS),
    ("f64/quick", "item(arm) - self.eta * estimate", "item(arm) - self.eta * estimate * (self.d <= 64)", MANY_ARMS),
    ("mp/learner", "loss / xi if i == arm", "loss / xi if i == arm % 64", MANY_ARMS),
    ("f64/learner", '"_t", self._t + 1)', '"_t", self._t + (self._t <= 200))', MANY_ROUNDS),
    ("f64/bandits", "scale / math.sqrt(t)", "scale / math.sqrt(min(t, 201))", MANY_ROUNDS),
    ("f64/experts", '"_delta", delta)', '"_delta", delta if self._t <= 201 else self._delta)', MANY_ROUNDS),
    (
        "f64/quick",
        "            self._theta[arm] = theta\n",
        "            self._n = getattr(self, '_n', 0) + 1\n            self._theta[arm] = theta * (self._n <= 200)\n",
        MANY_ROUNDS,
    ),
    # Priors, late feedback, subclasses and hybrids.
    ("f64/leader", "theta += self.theta1", "theta += 0 * self.x1", "test_deployed"),
    ("f64/learner", "as_drawn[drawn] = probability", "as_drawn[drawn] += 0", "test_deployed"),
    ("f64/bandits", "self._x if self._x_now is None else self._x_now", "self._x", "test_the_baseline_of_a_late_loss"),
    ("f64/quick", "_has_opted_in = quick", "_has_opted_in = True", "test_a_subclass_may_discount"),
    ("f64/algebra", "self.psi._step(x, step / self._weights(x))", "self.psi._step(x, step)", "test_hybrids"),
    ("f64/roots", "LAST_STEP = 2.0**-32", "LAST_STEP = 2.0**-12", "test_hybrids"),
    # Boxes and balls.
    ("f64/leader", "self.x1, totals, eta)", "self.x1, g, eta)", "test_sets"),
    ("mp/balls", "return under.union(over)\n\n    def root", "return x\n\n    def root", "test_balls_enclose"),
]


def planted(root, file, right, wrong):
    """The file, and its text with the fault."""
    path = root / "omdcheck" / f"{file}.py"
    text = path.read_text(encoding="utf-8")
    assert text.count(right) == 1, f"{file} must hold {right!r} once"
    return path, text.replace(right, wrong)


def trial(root, suites, file, right, wrong, test):
    """What went amiss, if anything."""

    def status(*words):
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run([sys.executable, "-m", *words], cwd=root, env=environment, capture_output=True).returncode

    path, faulty = planted(root, file, right, wrong)
    sound = path.read_bytes()
    shutil.rmtree(root / "reports", ignore_errors=True)
    try:
        path.write_text(faulty, encoding="utf-8")
        if (code := status("pytest", *suites, "-x", "-k", test)) != 1:
            return f"NOT CAUGHT (pytest exits {code})"
        cases = list(root.glob("reports/*/case.json"))
        if len(cases) != 1 or not cases[0].with_name("report.md").exists():
            return "NO REPORT"
        command = shlex.split(json.loads(cases[0].read_text(encoding="utf-8"))["command"])
        if status(*command) != 1:
            return "NOT REPEATED by the report's command"
    finally:
        path.write_bytes(sound)
    return "FAILS WITHOUT THE FAULT" if status(*command) else None


def run(faults, suites, only=""):
    faults, amiss = [fault for fault in faults if only in " ".join(fault)], 0
    with tempfile.TemporaryDirectory() as folder:
        for name in "omdcheck", "properties", "tests":
            shutil.copytree(ROOT / name, Path(folder, name), ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", folder)
        # Bytecode that is checked by size and time could hide a change of the same length.
        compileall.compile_dir(Path(folder, "omdcheck"), quiet=2, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
        for file, right, wrong, test in faults:
            problem = trial(Path(folder), suites, file, right, wrong, test)
            amiss += problem is not None
            print(f"{problem or 'caught'}: {test}: {file}: {right!r} ⇒ {wrong!r}", flush=True)
    print(f"{len(faults) - amiss} of {len(faults)} faults were caught, reported and repeated.")
    return int(amiss > 0 or not faults)


def main(arguments: list[str]) -> int:
    return run(FAULTS, SUITES, *arguments)
