"""A stored learner goes on as it would have: from JSON, from a pickle, as a copy, and from an earlier release."""

import base64
import copy
import io
import json
import math
import pickle
import subprocess
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from omdcheck import DomainError, Separable, accuracy, f64, mp
from tests.reference import stored_learners as stored
from tests.reference.asserts import assert_same_run, both
from tests.reference.learners import EVERY_LEARNER, RECIPES, each, falling, fixed_arguments, make, needs_a_box, play

CUBIC = Separable("cubic", stored.cube, stored.square, stored.double)
HYBRID = f64.Tsallis(0.5) + [1, 2, 3] * f64.NegativeEntropy()
ALL_RECIPES = [
    *RECIPES,
    *[(name, fixed_arguments(name)) for name in EVERY_LEARNER if needs_a_box(name)],
    ("BanditOMD", (HYBRID, 3, 0.3)),
    ("FTRL", (f64.NegativeEntropy() + CUBIC, 3, falling)),
    ("OMD", (f64.NegativeEntropy(), 3, 900, f64.Box(0, [1, math.inf, 2]))),
    ("FTRL", (2 * f64.Euclidean(), 3, falling, f64.Ball(1, norm=1))),
]


def through_json(learner):
    ref = mp if isinstance(learner.point(), list) else f64
    return ref.restore(json.loads(json.dumps(learner.state(), allow_nan=False, sort_keys=True)))


WAYS = through_json, copy.copy, copy.deepcopy, lambda learner: pickle.loads(pickle.dumps(learner))


def go_on(learner, seed, rounds):
    """Each arm and each point of some more rounds. Every other loss of a bandit is late."""
    rng, seen = np.random.default_rng(seed), []
    replicas = getattr(learner, "replicas", None)
    for t in range(rounds):
        if hasattr(learner, "sample"):
            arm = learner.sample(rng)
            learner.update(arm, rng.random(replicas), rng.uniform(0.2, 1, replicas) if t % 2 else None)
            seen.append(np.ravel(arm).tolist())
        else:
            learner.update(rng.random((replicas, learner.d) if replicas else learner.d))
        seen.append(np.ravel(learner.point()).tolist())
    return seen


def assert_goes_on_to_the_bit(learner, rounds=3):
    twins = [way(learner) for way in WAYS]
    expected = go_on(learner, 1, rounds)
    for twin in twins:
        assert type(twin) is type(learner) and go_on(twin, 1, rounds) == expected
    return twins


@each(ALL_RECIPES)
@pytest.mark.parametrize("replicas", [None, 2])
@pytest.mark.parametrize("has_prior", [False, True])
def test_every_learner_goes_on_to_the_bit(name, args, replicas, has_prior):
    learner = make(f64, name, args, replicas=replicas, prior=[0.25, 0.4, 0.35] if has_prior and args[0] != 1 else None)
    for _ in range(2):  # before its first round, and in mid-run
        assert_goes_on_to_the_bit(learner)


@each(ALL_RECIPES)
def test_every_learner_of_mp_goes_on_to_the_bit(name, args):
    learner = make(mp, name, args)
    go_on(learner, 0, 2)
    twins = assert_goes_on_to_the_bit(learner, 1)
    assert all(twin.state() == learner.state() for twin in twins)  # the guard digits too


@pytest.mark.parametrize("name", EVERY_LEARNER)
def test_so_do_replicas_with_many_arms(name):
    """The order of a long sum depends on how its array lies in memory."""
    onto = f64.Box(-1, 1) if needs_a_box(name) else f64.Simplex()
    learner = make(f64, name, fixed_arguments(name, d=40, onto=onto), replicas=3)
    go_on(learner, 0, 3)
    assert_goes_on_to_the_bit(learner)


@both
def test_an_arm_that_the_prior_rules_out_and_exact_numbers_are_kept(ref):
    learner = ref.Hedge(3, Fraction(1, 3), prior=["0", "0.1", "0.9"] if ref is mp else [0, 0.1, 0.9])
    assert through_json(learner).eta == learner.eta
    assert_goes_on_to_the_bit(learner)


class Own(f64.Exp3Gamma):
    def __init__(self, d):
        super().__init__(d, 0.5)
        self.format, self._record = {1: (math.inf, None)}, np.float32(0.5)
        self.counts = np.zeros(d, int)

    def _estimate(self, drawn, loss):
        self.counts[drawn] += 1
        return super()._estimate(drawn, loss * self._record / self.counts[drawn])


class Slotted(f64.Hedge):
    __slots__ = ("scale",)

    def __init__(self, d):
        self.scale = np.full(d, 3.0)
        super().__init__(d, 0.5)

    def _step(self, g):
        self.scale /= 2  # in place, which must not reach a copy
        super()._step(self.scale * g)


class Scheduled(mp.AnytimeHedge):
    def schedule(self, t):
        return 1 / t


@pytest.mark.parametrize("kind", [Own, Slotted, Scheduled])
def test_a_subclass_keeps_its_own_attributes(kind):
    learner = kind(3)
    go_on(learner, 0, 2)
    assert_goes_on_to_the_bit(learner)


class DropsItsLog(f64.Exp3IX):
    def __getstate__(self):
        state = dict(super().__getstate__())
        del state["log"]
        return state


class OpensItsLog(f64.Exp3IX):
    def __setstate__(self, state):
        vars(self).update(state)


class OwnSchedule(f64.FTRL):
    def __init__(self, d, eta, gamma):
        self.scale = eta
        super().__init__(f64.NegativeEntropy(), d, self.rate)

    def rate(self, t):
        return self.scale / t


@pytest.mark.parametrize("kind", [DropsItsLog, OpensItsLog, OwnSchedule])
def test_a_subclass_may_pickle_in_a_way_of_its_own(kind):
    learner = kind(3, 0.3, 0.2)
    learner.log = []
    go_on(learner, 0, 2)
    twin = pickle.loads(pickle.dumps(learner))
    assert go_on(twin, 1, 3) == go_on(learner, 1, 3)


@both
@pytest.mark.parametrize("schedule", [lambda t: 1, partial(max, 1), math.sqrt], ids=["lambda", "partial", "builtin"])
def test_a_schedule_with_no_name_is_refused_at_once_and_can_still_be_copied(ref, schedule):
    learner = ref.FTRL(ref.NegativeEntropy(), 2, schedule)
    with pytest.raises(DomainError, match=r"^schedule = .* name"):
        learner.state()
    assert go_on(copy.deepcopy(learner), 0, 2) == go_on(learner, 0, 2)


def cuts(data):
    """The data with one key left out or one list shortened, in every way."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield {other: data[other] for other in data if other != key}
            yield from (data | {key: cut} for cut in cuts(value))
    elif isinstance(data, list) and data:
        yield data[:-1]
        yield from ([*data[:-1], cut] for cut in cuts(data[-1]))


@both
@each([recipe for recipe in ALL_RECIPES if recipe[1] != (1,)])
def test_a_state_that_is_cut_off_anywhere_is_refused(ref, name, args):
    learner = make(ref, name, args, **({"replicas": 2} if ref is f64 else {}))
    go_on(learner, 0, 1)
    state = learner.state()
    for cut in [*cuts(state), json.dumps(state)[:-20], None]:
        with pytest.raises(DomainError):
            ref.restore(cut)


@both
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "newer omdcheck"),
        ({"format": "1"}, "format = '1'"),
        ({"reference": "f32"}, "reference = 'f32'"),
        ({"learner": "Exp5"}, "Exp5"),
        ({"learner": "builtins:dict"}, "builtins:dict"),
        ({"learner": "Learner"}, "Learner"),
        ({"parameters": {"eta": -1}}, "eta = -1"),
        ({"parameters": {"d": 4}}, "does not fit"),
        ({"parameters": {"alpha": 1}}, "would ignore"),
        ({"parameters": {"onto": {"type": "Box", "low": 0, "high": 1}}}, "a bandit"),
        ({"parameters": {"schedule": {"type": "function", "name": "absent:rate"}}}, "has been imported"),
        ({"parameters": {"schedule": {"type": "function", "name": "builtins:print"}}}, "a Python function"),
        ({"variables": {"t": 0}}, "t does not fit"),
    ],
)
def test_a_state_that_is_newer_or_wrong_is_refused(ref, change, message):
    state = ref.Exp3IX(3, 1, 0.1).state()
    changed = {key: state[key] | value if isinstance(value, dict) else value for key, value in change.items()}
    with pytest.raises(DomainError, match=message):
        ref.restore(state | changed)


def test_a_state_gives_arguments_to_no_function_but_the_built_in_schedules():
    state = f64.AnytimeHedge(2).state()
    state["parameters"]["schedule"]["function"]["name"] = "json:dumps"
    with pytest.raises(DomainError, match="own schedules"):
        f64.restore(state)


def test_a_pickle_of_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("omdcheck.state.FORMAT", 2)
        newer = pickle.dumps(f64.Hedge(2, 1))
    with pytest.raises(DomainError, match="newer omdcheck"):
        pickle.loads(newer)


def test_another_process_goes_on_from_the_json():
    learner = f64.TsallisINF(3)
    play(learner, np.random.default_rng(0), 3)
    program = "import json, omdcheck.f64 as f; x = f.restore(json.loads(input())); x.update(0, 1); print(*x.point())"
    output = subprocess.check_output([sys.executable, "-c", program], input=json.dumps(learner.state()), text=True)
    learner.update(0, 1)
    assert list(map(float, output.split())) == learner.point().tolist()


STORED = {
    f"{path.stem}-{entry['name']}": entry
    for path in sorted(stored.FOLDER.glob("*.jsonl"))
    for entry in map(json.loads, path.read_text(encoding="utf-8").splitlines())
}


def test_both_releases_and_this_format_have_stored_learners():
    assert {name.split("-")[0] for name in STORED} >= {"37ec52e", "37b7731", "format1"}


class WithOwnSetState(pickle.Unpickler):
    """Reads a learner's pickle as if a subclass with its own `__setstate__` had written it."""

    def find_class(self, module, name):
        def set_state(learner, state):
            vars(learner).update(state)
            learner.psi = state["psi"]  # as it would to put back a part that cannot be pickled

        kind = super().find_class(module, name)
        return type(name, (kind,), {"__setstate__": set_state}) if hasattr(kind, "update") else kind


@pytest.mark.parametrize("name", [name for name in STORED if "format" not in name and "f64" in name])
def test_an_old_pickle_is_migrated_after_a_setstate_of_its_own(name):
    data = base64.b64decode(STORED[name]["pickle"])
    own, plain = WithOwnSetState(io.BytesIO(data)).load(), pickle.loads(data)
    got, expected = (np.array(stored.play(learner, range(2)), float) for learner in (own, plain))
    assert_same_run(got, expected)


@pytest.mark.parametrize("entry", STORED.values(), ids=STORED)
def test_a_stored_learner_gives_the_points_that_its_release_gave(entry):
    """Not to the bit, since processors differ in their exponentials. `mp` promises 45 digits."""
    ref = mp if entry["name"].startswith("mp") else f64
    loaded = pickle.loads(base64.b64decode(entry["pickle"]))
    limit = 1e-45 if ref is mp else accuracy.EXPONENTIAL.relative
    for learner in ref.restore(entry["state"]) if "state" in entry else through_json(loaded), loaded:
        assert learner.state()["own"].keys() == ({"updates"} if "subclass" in entry["name"] else set())
        points = stored.play(learner, range(stored.BEFORE, stored.BEFORE + stored.AFTER))
        for got, expected in zip(np.ravel(points), np.ravel(entry["points"]), strict=True):
            assert abs(Fraction(got) - Fraction(expected)) <= limit * abs(Fraction(expected))


def test_a_copy_shares_no_array_within_a_container():
    class Buffered(f64.Hedge):
        pass

    learner = Buffered(2, 1)
    learner.buffers = {"momenta": [(np.zeros(2),)]}
    other = copy.copy(learner)
    learner.buffers["momenta"][0][0][:] = 1
    assert other.buffers["momenta"][0][0].tolist() == [0, 0]
