"""What a claim computes without touching a symbol."""

import functools
import math
import runpy
import sys

import numpy as np
import pytest

from omdcheck import claim, domains, eq, leq

UNIT = domains.scalar(0, 1)
RATE = 0.1
SHIFT = -0.25


def test_a_named_decimal_is_exact_and_is_a_plain_float_again_afterwards(prove):
    @claim(t=UNIT)
    def with_names(m, t):
        return [eq(10 * RATE * t, t), eq(t * -SHIFT, t / 4)]

    profiler = sys.getprofile()
    assert prove(with_names).verdict == "proved"
    assert type(RATE) is float and type(SHIFT) is float
    assert sys.getprofile() is profiler


def test_e_and_pi_are_exact_and_derived_functions_are_known(prove):
    @claim(t=UNIT, x=domains.simplex(), g=domains.vector(-1, 1))
    def everyday(m, t, x, g):
        constants = [leq(np.exp(t), math.e), leq(3.14159 * t, np.pi * t), leq(min(t, 0.5), max(t, 0.25))]
        return [*constants, eq(np.inner(x, g), x @ g), eq(np.linalg.norm(g, 1), abs(g).sum())]

    @claim(t=UNIT)
    def false(m, t):
        return leq(np.pi * t, m.ratio(31415926535897932, 10**16))

    assert prove(everyday).verdict == "proved"
    assert prove(false).verdict == "holds"


def test_scipys_functions_are_known(prove):
    special = pytest.importorskip("scipy.special")

    @claim(x=domains.simplex(), u=domains.simplex(), g=domains.vector(-1, 1))
    def with_scipy(m, x, u, g):
        return [leq(0, special.rel_entr(u, x).sum()), eq(special.xlogy(x, x), -special.entr(x))]

    assert prove(with_scipy).verdict == "proved"


def test_a_callback_from_a_file_with_no_hooks_is_refused(prove, tmp_path):
    (tmp_path / "other.py").write_text("def is_above_one(_, x):\n    return 1 + 1e-25 > 1\n")
    callbacks = [runpy.run_path(str(tmp_path / "other.py"))["is_above_one"]]

    @claim(t=UNIT)
    def false(m, t):
        return leq(t, 0 if functools.reduce(callbacks[0], [0, 0]) else 1)

    assert "it calls `is_above_one` in a roundabout way" in prove(false).message


def test_a_proof_shows_the_fraction_for_which_a_choice_stands(prove):
    @claim(c=domains.choice(0.10000000000000002))
    def a_tenth(m, c):
        return leq(10 * c, 1)

    assert "c = 0.1." in prove(a_tenth).message


def test_a_helper_that_asks_for_a_type_is_refused(prove):
    def is_whole(number):
        return type(number).__name__ == "Integer"

    @claim(T=domains.integer(1, 10**9))
    def false(m, T):
        return leq(m.where(T == 777_777, 1, 0) if is_whole(T) else 0, 0)

    assert "it asks what type a value has" in prove(false).message
