"""Input outside the domain raises `DomainError` in both references, and leaves a learner as it was."""

import math
import pickle
from inspect import signature

import mpmath
import numpy as np
import pytest

from omdcheck import ConvergenceError, DomainError, f64, mp
from omdcheck.f64 import roots, simplex
from omdcheck.mp import projection as mp_projection
from tests.reference.asserts import both, refused

X, NAN, INF = [0.25, 0.75], math.nan, math.inf
METHODS = ["value", "grad", "hess_diag", "grad_inverse"]
FINITE, REAL = "be (finite|a finite real number)", "be (an array of real numbers|a finite real number)"
NO_GRADIENT = "be (negative, as every gradient of this regularizer is|a gradient of the .*no such point)"
NO_STEP = "(keep ∇ψ.* negative, or the mirror step does not exist|be a gradient .*)"
EMPTY = ".*, or the feasible set is empty"


CALLS = [
    ("y = inf", FINITE, lambda r, psi: r.bregman(psi, X, [INF, 1])),
    ("x = -0.5", "be nonnegative", lambda r, psi: r.bregman(psi, [-0.5, 1], X)),
    ("y = -0.5", "be nonnegative", lambda r, psi: r.bregman(psi, X, [-0.5, 1])),
    ("x = -1", "be nonnegative", lambda r, psi: r.LogBarrier().value([-1])),
    ("x = -1", "be nonnegative", lambda r, psi: r.mirror_step(psi, [-1], [0], 1)),
    ("x = -1", "be nonnegative", lambda r, psi: r.omd_step(psi, [1, -1], X, 1)),
    ("y = -1", "be nonnegative", lambda r, psi: r.project(psi, [1, -1])),
    (r"(x has shape \(2,\) and )?y has .*1.*", "have .*length.*", lambda r, psi: r.bregman(psi, X, [1])),
    (".*y has .*", "have .*length.*", lambda r, psi: r.bregman(r.Euclidean(), X, [1])),
    (".*g has .*", "have .*length.*", lambda r, psi: r.omd_step(psi, X, [1, 2, 3], 1)),
    (".*g has .*", "have .*length.*", lambda r, psi: r.mirror_step(psi, X, [1, 2, 3], 1)),
    ("g = -inf", FINITE, lambda r, psi: r.mirror_step(psi, X, [-INF, 0], 1)),
    ("x = nan", FINITE, lambda r, psi: r.Euclidean().value([NAN])),
    (r"y = \[\]", "have at least one coordinate", lambda r, psi: r.project(psi, [])),
    ("y = 1", "be a vector", lambda r, psi: r.project(psi, 1)),
    ("theta = -1", "be a vector", lambda r, psi: psi.grad_inverse(-1)),
    ("theta = -1", "be a vector", lambda r, psi: psi.grad_inverse(np.array(-1))),
    ("y = '12'", "be (a vector|an array of real numbers)", lambda r, psi: r.project(psi, "12")),
    ("y = .*'a'.*", REAL, lambda r, psi: r.project(psi, ["a", "b"])),
    ("theta = .*'a'.*", REAL, lambda r, psi: psi.grad_inverse(["a"])),
    ("y = .*1j.*", REAL, lambda r, psi: r.project(psi, [1j, 1])),
    ("y = (nan|None)", FINITE, lambda r, psi: r.project(psi, [None, 1])),
    (r"max\(y\) = 0", "be positive(, with .* float64)?", lambda r, psi: r.project(psi, [0, 0])),
    ("theta = 0", NO_GRADIENT, lambda r, psi: psi.grad_inverse([-1, 0])),
    ("theta = 0", NO_GRADIENT, lambda r, psi: r.LogBarrier().grad_inverse([0])),
    ("theta = 1", NO_GRADIENT, lambda r, psi: r.LogBarrier().grad_inverse([1])),
    ("theta = -inf", FINITE, lambda r, psi: r.Euclidean().grad_inverse([-INF])),
    (r"(eta \* g = -4|in the mirror step, ∇ψ.* g = 2)", NO_STEP, lambda r, psi: r.mirror_step(psi, X, [-4, 0], 1)),
    (r"(eta \* g = -2|in the mirror step, ∇ψ.* g = 0)", NO_STEP, lambda r, psi: r.mirror_step(psi, X, [-2, 0], 1)),
    ("psi = 'entropy'", "be a regularizer .*NegativeEntropy.* Separable", lambda r, psi: r.project("entropy", X)),
    ("psi = Euclidean..", "be a regularizer .*", lambda r, psi: r.OMD((mp if r is f64 else f64).Euclidean(), 2, 1)),
    ("q = 0", r"lie in \(0, 1\]", lambda r, psi: r.Tsallis(0)),
    ("q = 0", r"lie in \(0, 1\]", lambda r, psi: r.inf_eta(2, 5, q=0)),
    ("q = 0", r"lie in \(0, 1\]", lambda r, psi: r.inf_bound(2, 5, 1, q=0)),
    ("q = 1.5", r"lie in \(0, 1\]", lambda r, psi: r.INF(2, 1, 1.5)),
    ("eta = 0", "be positive", lambda r, psi: r.omd_step(psi, X, X, 0)),
    ("eta = -1", "be positive", lambda r, psi: r.mirror_step(psi, X, X, -1)),
    ("eta = inf", FINITE, lambda r, psi: r.Exp3(2, INF)),
    ("eta = 0", "be positive", lambda r, psi: r.Exp3IX(2, 0, 1)),
    (r"eta = \[1, 2\]", REAL, lambda r, psi: r.Hedge(2, [1, 2])),
    ("floor = 0.6", EMPTY, lambda r, psi: r.project(psi, X, r.Simplex(floor=0.6))),
    ("cap = 0.4", EMPTY, lambda r, psi: r.OMD(psi, 2, 1, r.Simplex(cap=0.4))),
    ("cap = 0.4", EMPTY, lambda r, psi: r.FTRL(psi, 2, float, r.Simplex(cap=0.4))),
    ("floor = 0.6", EMPTY, lambda r, psi: r.Simplex(0.6, 0.5)),
    ("floor = -0.1", r"lie in \[0, 1\]", lambda r, psi: r.Simplex(-0.1)),
    (r"onto = \(0, 1\)", "be a Simplex, a Box or a Ball", lambda r, psi: r.project(psi, X, (0, 1))),
    ("d = 0", "be an integer of at least 1", lambda r, psi: r.Hedge(0, 1)),
    ("d = 2.0", "be an integer .*", lambda r, psi: r.AnytimeHedge(2.0)),
    ("T = 0", "be an integer of at least 1", lambda r, psi: r.exp3_eta(2, 0)),
    ("L = 0", "be positive", lambda r, psi: r.inf_bound(2, 5, L=0)),
    ("gamma = 0", r"lie in \(0, 1\]", lambda r, psi: r.Exp3Gamma(2, 0)),
    ("gamma = -1", "be nonnegative", lambda r, psi: r.Exp3IX(2, 1, -1)),
    ("alpha = 2", r"lie in \[0, 1\]", lambda r, psi: r.FixedShare(2, 1, 2)),
    ("estimator = 'x'", "be 'iw' or 'rv'", lambda r, psi: r.TsallisINF(2, "x")),
    (r"schedule\(1\) = 0", "be positive", lambda r, psi: r.FTRL(psi, 2, lambda t: 0)),
    ("schedule = 0.1", "be a function .*", lambda r, psi: r.BanditFTRL(psi, 2, 0.1)),
]


def runs_out(t):
    return 1 if t < 3 else 0


def updated(learner, *feedback):
    learner.update(*feedback)
    return learner


UNLIKELY = "have a probability of at least 1e-100 to have been drawn"
UPDATES = [
    ("losses = nan", FINITE, lambda r: r.Hedge(2, 1), ([1, 0],), ([NAN, 0],)),
    ("losses = inf", FINITE, lambda r: r.AdaHedge(2), ([1, 0],), ([INF, 0],)),
    ("losses has .*3.*", "have .*2.*", lambda r: r.FixedShare(2, 1, 0.1), ([1, 0],), ([1, 0, 0],)),
    ("losses has .*1.*", "have .*2.*", lambda r: r.AnytimeHedge(2), ([1, 0],), ([1],)),
    ("losses has .*1.*", "have .*2.*", lambda r: r.OptimisticHedge(2, 1), ([1, 0],), ([1],)),
    ("hint has .*1.*", "have .*2.*", lambda r: r.OptimisticHedge(2, 1), ([1, 0],), ([1, 0], [1])),
    ("hint = nan", FINITE, lambda r: r.OptimisticHedge(2, 1), ([1, 0],), ([1, 0], [NAN, 0])),
    (r"schedule\(3\) = 0", "be positive", lambda r: r.FTRL(r.Euclidean(), 2, runs_out), ([1, 0],), ([1, 0],)),
    (r"schedule\(3\) = 0", "be positive", lambda r: r.BanditFTRL(r.LogBarrier(), 2, runs_out), (0, 1), (0, 1)),
    ("loss = 1.5", r"lie in \[0, 1\]", lambda r: r.Exp3Gamma(2, 0.1), (0, 0), (0, 1.5)),
    ("loss = -0.5", r"lie in \[0, 1\]", lambda r: r.TsallisINF(2, "rv"), (0, 1), (0, -0.5)),
    ("arm = 0", UNLIKELY, lambda r: r.Exp3(2, 116), (0, 1), (0, 0)),
    ("arm = 0", UNLIKELY, lambda r: updated(r.Exp3(2, 1), 1, -6), (0, 0.0014), (0, 0)),
    ("arm = 0", UNLIKELY, lambda r: r.INF(2, 1e50), (0, 1), (0, 1)),
    ("arm = 0", UNLIKELY, lambda r: r.Exp3IX(2, 1000, 0.1), (0, 1), (0, 1)),
    *[
        (given, rule, make, (0, 1), feedback)
        for make in (lambda r: r.Exp3(2, 1), lambda r: r.INF(2, 1), lambda r: r.TsallisINF(2))
        for given, rule, feedback in [
            ("arm = -1", "be an integer from 0 to 1", (-1, 1)),
            ("arm = 2", "be an integer from 0 to 1", (2, 1)),
            ("arm = 0.0", "be an integer from 0 to 1", (0.0, 1)),
            ("arm = True", "be an integer from 0 to 1", (True, 1)),
            ("loss = nan", FINITE, (0, NAN)),
            ("loss = -inf", FINITE, (0, -INF)),
            (r"loss (has shape \(2,\)|= \[1, 0\])", rf"(have shape \(\)|{REAL})", (0, [1, 0])),
        ]
    ],
]


@both
@pytest.mark.parametrize(("given", "rule", "call"), CALLS, ids=range(len(CALLS)))
def test_a_bad_call_names_the_argument_the_value_and_the_rule(ref, given, rule, call):
    with refused(given, rule):
        call(ref, ref.Tsallis(0.5))


@both
@pytest.mark.parametrize(
    "name", [*sorted(set(f64.__all__) - {"Euclidean", "LogBarrier", "NegativeEntropy", "restore"}), *METHODS]
)
def test_nan_is_refused_by_name_in_every_argument(ref, name):
    psi = ref.Tsallis(0.5)
    good = dict(psi=psi, x=X, y=X, g=X, prior=X, theta=[-1], d=2, T=5)
    good |= dict(schedule=float, onto=ref.Box(0, 1) if name == "AdaGrad" else ref.Simplex(), estimator="iw", norm=2)
    call = getattr(psi if name in METHODS else ref, name)
    good = {key: good.get(key, {"axis": -1, "replicas": 2}.get(key, 0.5)) for key in signature(call).parameters}
    for key in good.keys() - {"axis"}:
        with refused(f"{key} = nan", ".*"):
            call(**good | {key: [NAN] * len(good[key]) if isinstance(good[key], list) else NAN})


@both
@pytest.mark.parametrize(("given", "rule", "make", "good", "bad"), UPDATES, ids=range(len(UPDATES)))
def test_a_refused_update_changes_nothing(ref, given, rule, make, good, bad):
    learner = make(ref)
    learner.update(*good)
    before = pickle.dumps(learner)
    with refused(given, rule):
        learner.update(*bad)
    assert pickle.dumps(learner) == before


IN_RANGE, STATE_IN_RANGE = "lie in the range of float64", "keep the state in the range of float64"
ARMS, LOSSES = np.array([0, 1, 1]), np.ones(3)
TOO_WIDE = [[1.5e308, 0], [1e308, -1e308]]


@pytest.mark.parametrize(
    ("given", "rule", "make", "bad"),
    [
        ("arm = 2", "be an integer from 0 to 1", lambda: f64.Exp3(2, 1, replicas=3), ([0, 1, 2], LOSSES)),
        (r"arm = \[0. 1. 1.\]", "be an integer .*", lambda: f64.Exp3(2, 1, replicas=3), (1.0 * ARMS, LOSSES)),
        (r"arm has shape \(2,\)", r"have shape \(3,\)", lambda: f64.INF(2, 1, replicas=3), (ARMS[1:], LOSSES[1:])),
        (r"loss has shape \(\)", r"have shape \(3,\)", lambda: f64.INF(2, 1, replicas=3), (ARMS, 1)),
        ("loss = nan", FINITE, lambda: f64.INF(2, 1, replicas=3), (ARMS, [1, 1, NAN])),
        (r"losses has shape \(2, 3\)", r"have shape \(3, 2\)", lambda: f64.Hedge(2, 1, replicas=3), ([ARMS] * 2,)),
        (r"the largest loss = 1e\+300", STATE_IN_RANGE, lambda: f64.Hedge(2, 1e300), ([1e300, 0],)),
        ("the largest loss = 20", STATE_IN_RANGE, lambda: f64.Hedge(2, 1e307, replicas=2), ([[1, 0], [0, -20]],)),
        (r"the largest loss = 2e\+300", STATE_IN_RANGE, lambda: f64.Exp3(2, 1e300), (0, 1e300)),
        (r"the largest loss = 2e\+300", STATE_IN_RANGE, lambda: f64.INF(2, 1e300), (0, -1e300)),
        (r"the largest loss = 1e\+308", STATE_IN_RANGE, lambda: f64.Hedge(2, 1, replicas=2), (TOO_WIDE,)),
        (r"the largest loss = 1e\+308", STATE_IN_RANGE, lambda: f64.AnytimeHedge(2), ([1e308, -1e308],)),
        ("the largest loss = inf", STATE_IN_RANGE, lambda: f64.AdaHedge(2), ([1e308, -1e308],)),
        ("eta = 1/10+…0+", IN_RANGE, lambda: f64.FTRL(f64.Euclidean(), 2, {1: 1, 2: "1e-400"}.get), (X,)),
    ],
)
def test_one_bad_replica_or_an_overflow_refuses_the_whole_update(given, rule, make, bad):
    learner = make()
    before = pickle.dumps(learner)
    with refused(given, rule):
        learner.update(*bad)
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize(
    ("given", "rule", "call"),
    [
        ("axis = 2", "be one of the 2 axes of the input", lambda psi: psi.value([X], axis=2)),
        ("axis = -3", "be one of the 2 axes of the input", lambda psi: psi.grad_inverse([X], axis=-3)),
        (
            r"x has shape \(3, 2\) and y has shape \(2, 2\)",
            "have the .* match",
            lambda psi: f64.bregman(psi, [X] * 3, [X] * 2),
        ),
        (r"max\(x\) = 0", "be positive, .*", lambda psi: f64.omd_step(psi, [X, [0, 0]], X, 1)),
        (r"eta \* g = inf", IN_RANGE, lambda psi: f64.mirror_step(psi, X, [0, 1e300], 1e300)),
        (r"∇ψ\(x\) − eta \* g = inf", IN_RANGE, lambda psi: f64.omd_step(f64.Euclidean(), [1e308, 0], [-1e308, 0], 1)),
        ("eta = '1e-400'", IN_RANGE, lambda psi: f64.Hedge(2, "1e-400")),
        ("x = .*", "be an array of real numbers", lambda psi: psi.value([b"1"])),
    ],
)
def test_f64_refuses_batches_that_do_not_match_and_what_it_cannot_hold(given, rule, call):
    with refused(given, rule):
        call(f64.Tsallis(0.5))


def test_a_refusal_in_a_batch_marks_the_elements_at_fault():
    with pytest.raises(DomainError) as error:
        f64.LogBarrier().grad_inverse([[-1, 1], [2, -1]])
    assert error.value._refused.tolist() == [[False, True], [True, False]]


def test_mp_refuses_a_batch_a_set_and_a_precision_of_no_digits():
    for y in (np.ones((2, 2)), {1, 2}, {0: 1}, b"12"):
        for call in (mp.Euclidean().value, mp.LogBarrier().grad_inverse):
            with refused("(x|theta) = (?s:.+)", "be a vector"):
                call(y)
    with refused("x = .?inf", FINITE):
        mp.Euclidean().value([mpmath.inf])
    with refused("digits = 0", "be an integer from 1 to 100000"):
        mp.precision(0)


@pytest.mark.parametrize(
    ("ref", "solver", "floor"),
    [(f64, simplex, 0), (f64, roots, 0.01), (mp, mp_projection, 0.01)],
    ids=["f64-whole", "f64", "mp"],
)
def test_a_solver_that_does_not_converge_raises(monkeypatch, ref, solver, floor):
    monkeypatch.setattr(solver, "STEPS" if solver is roots else "NEWTON_STEPS", 1)
    with pytest.raises(ConvergenceError, match="did not converge in 1 step"):
        ref.project(ref.Tsallis(0.3), [0.1, 0.2, 0.4], ref.Simplex(floor))
