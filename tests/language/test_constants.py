"""Only what was written is exact, wherever in the user's files it stands. What we did not see refutes no true claim."""

import importlib
import linecache
import math
import runpy
import sys
import threading

import flint
import numpy as np
import pytest

from omdcheck import claim, domains, eq, leq
from omdcheck.language.own_code import is_library
from omdcheck.loading import UsageError
from omdcheck.verify import witness

UNIT = domains.scalar(0, 1)
HEADER = """
import functools, math
from dataclasses import dataclass
import numpy as np
from omdcheck import claim, domains, eq, leq
TINY = 1e-25
"""
HELPER = "TINY = 1e-25\nOVER = 1 + TINY\ndef over():\n    return 1 + 1e-25\n"
HELPER += "MEMO = {}\ndef third():\n    return MEMO.setdefault(3, 1 / 3)\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The globals of a file with this top and the claim `stated`. The file can import `helper`."""
    (tmp_path / "helper.py").write_text(HELPER)
    monkeypatch.syspath_prepend(tmp_path)

    def load(top, statement, folder="project"):
        path = tmp_path / folder / "claims.py"
        path.parent.mkdir()
        path.write_text(f"{HEADER}{top}\n@claim(t=domains.scalar(0, 1))\ndef stated(m, t):\n    return {statement}\n")
        return runpy.run_path(str(path))["stated"].function.__globals__

    yield load
    sys.modules.pop("helper", None)


JUST_OVER_ONE = [
    ("C = 1 + TINY", "C"),
    ("C = 1 + 1e-25", "C"),
    ("A, C = 0.5, 1 + TINY", "-(-C)"),
    ("C = math.exp(np.log1p(TINY))", "C"),
    ("C = {'rates': (0.5, 1 + TINY)}", "C['rates'][1]"),
    ("C = 1 + TINY", "sum([C, 0]) if C > 1 else 0"),
    ("from helper import OVER", "OVER"),
    ("from helper import OVER as C; D = 2 * C", "D / 2"),
    ("import helper", "helper.OVER"),
    ("import helper", "helper.over()"),
    ("def f(c=1 + TINY): return c", "f()"),
    ("def f(x): return x + 1e-25", "functools.reduce(lambda a, _: f(a), [1, 0])"),
    ("def f(a, b): return a + b * 1e-25", "functools.reduce(f, [1, 1])"),
    ("@functools.cache\ndef f(k): return k + 1e-25", "f(1)"),
    ("@functools.cache\ndef f(k): return k + 1e-25", "f(t)"),
    ("MEMO = {}\ndef f(k): return MEMO.setdefault(k, math.sqrt(k) + 1e-25)", "f(1)"),
    ("@dataclass\nclass K:\n    c: float = 1 + TINY", "K().c"),
    ("@dataclass\nclass K:\n    c: float\nk = K(c=1 + TINY)", "k.c"),
    ("@dataclass\nclass K:\n    def __post_init__(self): self.c = 1 + 1e-25", "K().c"),
    ("class K:\n    @property\n    def c(self): return 1 + 1e-25\nk = K()", "k.c"),
    ("class K:\n    @functools.cached_property\n    def c(self): return math.sqrt(1) + 1e-25\nk = K()", "k.c"),
    ("class K:\n    @functools.lru_cache\n    def c(self): return 1 + 1e-25", "K().c()"),
    ("class K:\n    @property\n    @functools.cache\n    def c(self): return 1 + 1e-25\nk = K()", "k.c"),
    ("def f(*, c=1 + TINY): return c", "f()"),
    ("C = D = 1 + TINY", "D"),
    ("C = 1 + TINY", "math.prod([C, 1])"),
    ("def f():\n    c = TINY\n    c += 1\n    return c", "f()"),
    ("C = 1 + TINY", "math.hypot(0, C, 0)"),
    ("class K:\n    def __getitem__(self, k): return k + 1e-25", "K()[1]"),
]


@pytest.mark.parametrize(("top", "number"), JUST_OVER_ONE)
def test_a_number_is_exact_however_it_is_reached(load, top, number):
    stated = load(top, f"[eq((({number}) - 1) * 10**25, t), leq({number}, t)]")["stated"]
    for _ in range(2):
        assert [sides.holds for sides in stated(t=1).statements.values()] == [True, False]


def test_an_installed_claim_is_read_as_any_other(load, tmp_path, monkeypatch):
    top = "C, MEMO = 1 + TINY, {}\ndef f(): return MEMO.setdefault(0, C + 1e-25)"
    load(top, "eq((f() - 1) * 10**25, 2 + 0 * t)", "site-packages")
    (tmp_path / "site-packages/claims.py").rename(tmp_path / "site-packages/installed_claims.py")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    installed = importlib.import_module("installed_claims")
    assert is_library("installed_claims") and installed.stated(t=1)
    witness.objection(installed.stated)
    assert installed.MEMO == {}


@pytest.mark.parametrize(
    "top",
    [
        "ONE = 1.0; C = 1 + 1e-25",
        "C = 1.0; C += 1e-25",
        "C = 1.0; from helper import OVER as C",
        "C = 1.0\nif True: C = 1 + TINY",
        "C = 1.0\ndef bump():\n    global C\n    C = C + TINY\nbump()",
        "def over(): return 1 + TINY\nC = over(); ONE = 1.0",
    ],
)
def test_a_float_is_not_exact_for_being_equal_to_a_literal(load, top):
    assert load(top, "leq(t + 1e-26, C)")["stated"](t=1)


def test_the_module_is_left_as_it_was_and_no_side_effect_is_repeated(load):
    top = """
CALLS, MEMO = [], {}
def noisy(): CALLS.append("constant"); return 0.5
@functools.cache
def table(): CALLS.append("table"); return np.array([0.25])
@functools.cache
def root(k): return MEMO.setdefault(k, math.sqrt(k))
HALF, REST = noisy(), 1 - 0.99999
"""
    names = load(top, "leq(t * HALF * REST * table()[0] * root(2), 1)")
    names["table"]()
    before, code = dict(names), names["noisy"].__code__
    assert names["stated"](t=1) and names["stated"](t=0.5)
    assert names.keys() == before.keys() and all(names[name] is before[name] for name in before)
    assert names["noisy"].__code__ is code and names["CALLS"] == ["constant", "table"]
    assert names["MEMO"] == {} and type(names["root"](2)) is float


KEPT_THIRDS = [
    ("C = None\ndef third():\n    global C\n    C = C or 1 / 3\n    return C", "C is None"),
    ("C = []\ndef third():\n    C.append(1 / 3)\n    return C[0]", "C == []"),
    ("C = [0] * 2000\ndef third():\n    C.append(1 / 3)\n    return C[2000]", "C == [0] * 2000"),
    ("C = {'a': None}\ndef third():\n    C['a'] = C['a'] or 1 / 3\n    return C['a']", "C == {'a': None}"),
    ("@dataclass\nclass K:\n    c: float\nC = {}\ndef third(): return C.setdefault(3, K(1 / 3)).c", "C == {}"),
    ("class K:\n    c = None\ndef third():\n    K.c = K.c or 1 / 3\n    return K.c", "K.c is None"),
    ("class K: pass\nk = K(); k.c = 0\ndef third():\n    k.c = k.c or 1 / 3\n    return k.c", "k.c == 0"),
    (
        "def make(c):\n    def third():\n        nonlocal c\n        c = c or 1 / 3\n        return c\n"
        "    return third\nthird = make(0)",
        "third.__closure__[0].cell_contents == 0",
    ),
    (
        "C, READY = [], False\ndef third():\n    global READY\n    if not READY: C.append(1 / 3)\n"
        "    READY = True\n    return sum(C)",
        "not (C or READY)",
    ),
    ("import helper\ndef third(): return helper.third()", "helper.MEMO == {}"),
    ("import helper\nfrom helper import third", "helper.MEMO == {}"),
    (
        "@functools.cache\ndef f(k): return np.sqrt(1) / k\ndef third(): return f(max([3], key=f))",
        "isinstance(f(3), float)",
    ),
]


@pytest.mark.parametrize(("top", "as_it_was"), KEPT_THIRDS)
def test_no_run_leaves_a_number_for_the_next_one(load, top, as_it_was):
    names = load(top, "eq(3 * third(), 1)")
    assert names["stated"](t=1) and eval(as_it_was, names)
    assert witness.objection(names["stated"]) is None
    assert eval(as_it_was, names) and names["stated"](t=1)


def test_a_literal_that_float64_cannot_hold_is_refused_in_a_constant_too(load):
    with pytest.raises(UsageError, match="reads 1e-400 as 0"):
        load("C = 1e-400", "leq(t + C, t)")["stated"](t=1)


def test_the_constants_of_a_notebooks_earlier_cells_are_exact():
    cells = [HEADER, "C = 0.5", "C = 1 + TINY", "@claim(t=domains.scalar(0, 1))\ndef stated(m, t): return leq(C, t)"]
    names = {"__name__": "notebook", "_ih": cells}
    for i, cell in enumerate(cells):
        linecache.cache[f"<cell {i}>"] = (len(cell), None, cell.splitlines(keepends=True), f"<cell {i}>")
        exec(compile(cell, f"<cell {i}>", "exec"), names)
    assert not names["stated"](t=1)


def test_a_function_in_which_pytest_has_rewritten_an_assert_is_exact():
    @claim(t=UNIT)
    def asserting(m, t):
        assert t >= 0
        return leq(1 + 1e-25, t)

    assert not asserting(t=1)


def test_e_and_pi_are_exact():
    @claim(t=UNIT)
    def exact(m, t):
        return [eq((math.pi - 4 * np.arctan(1)) * 1e30, 0), eq(np.log(np.e), 1), leq(np.pi, 3.14159265358 + t)]

    assert exact(t=1e-11) and not exact(t=9e-12)


def test_a_counterexample_may_rest_on_six_digits_of_a_float_that_we_did_not_see():
    rest = 1 - 0.99999

    @claim(shortfall=UNIT)
    def unseen(m, shortfall):
        return leq(1e-5, rest * (1 + 4.5e-12) * (1 - shortfall))

    assert not unseen(shortfall=1e-5)
    assert unseen(shortfall=0)
    with pytest.raises(UsageError, match=f"more than six digits of the constant {rest!r}"):
        unseen(shortfall=1e-9)


def test_claims_in_threads_leave_the_precision_as_it_was():
    @claim(t=UNIT)
    def tie(m, t):
        return eq(sum(np.exp(np.log1p(t)) for _ in range(50)), 50 * (1 + t))

    before, interval, found = flint.ctx.prec, sys.getswitchinterval(), []
    threads = [threading.Thread(target=lambda: found.append(tie(t=0.5).holds)) for _ in range(8)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert flint.ctx.prec == before and found == [True] * 8
