"""Assigning an attribute of a learner, or overriding a hook, takes effect or is refused."""

import json
import pickle

import numpy as np
import pytest

from omdcheck import DomainError, accuracy, f64, mp
from tests.reference.asserts import assert_same_run, both
from tests.reference.learners import EVERY_LEARNER, each_quick, fixed_arguments, make, parameters, play

each_learner = pytest.mark.parametrize("name", EVERY_LEARNER)


def slow(t):
    return 0.1 / t


NEW = dict(eta=0.01, gamma=0.6, alpha=0.7, q=0.9, estimator="rv", schedule=slow, d=4, replicas=2, prior=[1, 0, 0])
NEW |= dict(psi=2 * f64.LogBarrier(), onto=f64.Simplex(0.33), learning_rate=0.01)


def points(learner):
    for arm in 0, 1, 0:
        learner.update(*((arm, 0.9) if hasattr(learner, "sample") else (np.eye(3)[arm] * 0.9,)))
    return np.array(learner.point(), float)


@both
@each_learner
@pytest.mark.parametrize("key", NEW)
def test_an_assignment_takes_effect_or_is_refused(ref, name, key):
    changed, unchanged = (make(ref, name, fixed_arguments(name)) for _ in range(2))
    try:
        setattr(changed, key, NEW[key] if ref is f64 else accuracy.twin(NEW[key]))
    except AttributeError as error:
        assert key in str(error) and key not in parameters(name).keys() & {"eta", "gamma", "alpha", "schedule"}
        assert points(changed).tolist() == points(unchanged).tolist()
        return
    restored = ref.restore(json.loads(json.dumps(changed.state())))
    got = points(changed)
    assert abs(got - points(unchanged)).max() > 1e-4 and got.tolist() == points(restored).tolist()
    if key in parameters(name):
        assert_same_run(got, points(make(ref, name, fixed_arguments(name, **{key: NEW[key]}))))


@each_learner
@pytest.mark.parametrize("key", ["eta", "gamma", "schedule", "psi", "onto"])
def test_the_references_agree_on_a_change_in_mid_run(name, key):
    learner, exact = (make(ref, name, fixed_arguments(name)) for ref in (f64, mp))
    points(learner), points(exact)
    try:
        setattr(exact, key, accuracy.twin(NEW[key]))
        setattr(learner, key, NEW[key])
    except AttributeError as error:
        assert key in str(error)
    assert_same_run(points(exact), points(learner))


@both
@pytest.mark.parametrize(
    ("key", "value"),
    [("eta", -1), ("eta", np.nan), ("gamma", -1), ("schedule", 1), ("psi", None), ("onto", f64.Simplex(0.5))],
)
def test_a_bad_value_is_refused_and_changes_nothing(ref, key, value):
    learner = ref.Exp3IX(3, 1, 0.1)
    play(learner, np.random.default_rng(0), 2)
    before = pickle.dumps(learner)
    with pytest.raises(DomainError):
        setattr(learner, key, value)
    assert pickle.dumps(learner) == before


@both
def test_a_set_of_another_kind_is_refused(ref):
    with pytest.raises(DomainError, match="be a Simplex, like"):
        ref.ProjectedGradient(2, 1).onto = ref.Box()


@both
@each_learner
@pytest.mark.parametrize("hook", ["_step", "_estimate", "_weighted", "schedule"])
@pytest.mark.parametrize("where", ["class", "instance"])
def test_a_hook_is_called_or_refused(ref, name, hook, where):
    class Called(Exception):
        pass

    def override(*arguments):
        raise Called

    kind, args = getattr(ref, name), fixed_arguments(name)
    learner = make(ref, name, args)
    points(learner)
    try:
        if where == "class":
            kind = type("Own", (kind,), {hook: override})
        else:
            setattr(learner, hook, override)
    except (TypeError, AttributeError) as error:
        assert hook in str(error) and not hasattr(learner, hook)
        return
    with pytest.raises(Called):
        points(learner if where == "instance" else kind(*(args if ref is f64 else map(accuracy.twin, args))))


@both
@pytest.mark.parametrize(("name", "key"), [("FixedShare", "alpha"), ("FTRL", "onto"), ("Exp3", "eta")])
def test_a_parameter_that_a_subclass_makes_a_property_is_read_each_round(ref, name, key):
    args = fixed_arguments(name) if ref is f64 else tuple(map(accuracy.twin, fixed_arguments(name)))
    new = ref.Simplex(0.33) if key == "onto" else NEW[key]
    live = property(lambda self: self.hidden, lambda self, value: object.__setattr__(self, "hidden", value))
    learner = type("Own", (getattr(ref, name),), {key: live})(*args)
    learner.hidden = new
    assert_same_run(points(learner), points(make(ref, name, fixed_arguments(name, **{key: new}))))


@each_quick
def test_asking_for_the_quick_path_does_not_hide_a_hook(name, args):
    frozen = type("Own", (getattr(f64, name),), {"_step": lambda self, g: None}, quick=True)(*args)
    assert points(frozen).tolist() == [1 / 3] * 3


@both
def test_a_subclass_may_have_any_attribute_and_may_start_again(ref):
    class Growing(ref.Exp3IX):
        def add_an_arm(self):
            self.alpha = "its own"
            self.__init__(self.d + 1, self.eta, self.gamma)

    learner = Growing(2, 1, 0.1)
    play(learner, np.random.default_rng(0), 2)
    learner.add_an_arm()
    assert points(learner).tolist() == pytest.approx(points(ref.Exp3IX(3, 1, 0.1)).tolist())


@each_quick
@pytest.mark.parametrize("is_running", [False, True])
def test_a_hook_that_is_patched_on_a_quick_class_is_called(name, args, is_running, monkeypatch):
    kind = getattr(f64, name)
    running = kind(*args)
    points(running)
    monkeypatch.setattr(kind, "_step", lambda self, g: None)
    learner = running if is_running else kind(*args)
    before = learner.point().tolist()
    assert points(learner).tolist() == before


@each_quick
def test_an_attribute_of_its_own_keeps_a_subclass_on_the_quick_path(name, args):
    learner = type("Own", (getattr(f64, name),), {}, quick=True)(*args)
    learner.update(0, 0.5)
    learner._update_in_full = lambda *feedback: pytest.fail("It took the general path.")
    learner.rounds = 1
    learner.update(1, 0.5)


@pytest.mark.parametrize(
    ("base", "key"),
    [(f64.OMD, "psi"), (f64.Exp3IX, "eta"), (mp.Exp3IX, "eta"), (f64.Exp3Gamma, "gamma"), (mp.Exp3Gamma, "gamma")],
)
def test_a_property_that_would_be_read_only_once_is_refused(base, key):
    with pytest.raises(TypeError, match=f"Assign {key} instead"):
        type("Own", (base,), {key: property(lambda self: 1, lambda self, value: None)})


@both
def test_assigning_the_same_regularizer_keeps_an_arm_that_has_underflowed(ref):
    learner = ref.Hedge(2, 1)
    learner.update([1000, 0])
    learner.psi = ref.NegativeEntropy()
    learner.update([0, 1000])
    assert_same_run(np.array(learner.point(), float), [0.5, 0.5])


@pytest.mark.parametrize(("first", "second"), [(f64.Simplex(), f64.Simplex(0.2)), (f64.Box(0, 1), f64.Box(0.2, 1))])
def test_the_order_of_a_new_set_and_a_new_regularizer_does_not_matter(first, second):
    results = []
    for keys in ("psi", "onto"), ("onto", "psi"):
        learner = f64.OMD(f64.Euclidean(), 3, 1, first, prior=[0, 0.3, 0.7])
        for key in keys:
            setattr(learner, key, {"psi": f64.Tsallis(0.5), "onto": second}[key])
        learner.update([-1, 0, 0])
        results.append(learner.point())
    assert_same_run(results, [f64.omd_step(f64.Tsallis(0.5), [0, 0.3, 0.7], [-1, 0, 0], 1, second)] * 2)


def test_ftrl_refuses_a_regularizer_that_needs_totals_that_it_has_not_kept():
    learner = f64.FTRL(f64.NegativeEntropy(), 3, slow, prior=[0, 0.3, 0.7])
    learner.update([-5, 0, 1])
    learner.psi = f64.LogBarrier()
    with pytest.raises(DomainError, match=r"Euclidean.*ruled out"):
        learner.psi = f64.Euclidean()


@both
def test_a_subclass_refuses_a_rate_that_nothing_reads(ref):
    class Counting(ref.FTRL):
        def _step(self, g):
            self.count = 1
            super()._step(g)

    class Halving(ref.FTRL):
        def schedule(self, t):
            return self.eta / 2

    counting, halving = (kind(ref.Euclidean(), 1, slow, ref.Box()) for kind in (Counting, Halving))
    with pytest.raises(AttributeError, match="would ignore eta"):
        counting.eta = 0.5
    counting.label = "mine"
    halving.eta = 0.5
    halving.update([1])
    assert halving.point()[0] == -0.25


@both
@pytest.mark.parametrize(("name", "rate"), [("OMD", 1), ("FTRL", slow)])
def test_a_regularizer_that_is_undefined_at_the_point_is_refused(ref, name, rate):
    learner = getattr(ref, name)(ref.Euclidean(), 2, rate, ref.Box(-1, 1), prior=[-0.5, 0.5])
    with pytest.raises(DomainError):
        learner.psi = ref.NegativeEntropy()
    assert learner.psi == ref.Euclidean()
