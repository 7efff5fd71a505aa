"""A claim means what NumPy means, in a batch, in float64 and in balls, or it is refused."""

import re
from contextlib import suppress
from itertools import islice, product

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from omdcheck.language.constants import Unsupported
from omdcheck.language.derived import DERIVED
from omdcheck.language.value import SUPPORTED
from tests.language.programs import DOMAINS, SCIPY, STEPS, assert_equal_to_numpy, cases, is_stable


def test_the_programs_use_the_whole_table():
    words = set(re.findall(r"\w+", " ".join(STEPS + SCIPY)))
    names = [getattr(entry, "__name__", entry).rpartition(".")[2] for entry in [*SUPPORTED, *DERIVED]]
    assert [name for name in names if name not in words] == []


def test_each_step_is_supported_and_means_what_numpy_means():
    all_cases = cases(1)
    never_supported = []
    for step in STEPS:
        lines = dict.fromkeys(
            step.format(new="v0", a=a, b=b) for a, b in product(["u", "A", "s", "g", "t"], ["u", "s", "arm"])
        )
        agreed = 0
        for line in islice((line for line in lines if is_stable([line], all_cases)), 3):
            with suppress(Unsupported):
                assert_equal_to_numpy([line], all_cases)
                agreed += 1
        never_supported += [] if agreed else [step]
    assert never_supported == []


@st.composite
def programs(draw):
    """Steps that NumPy refuses, or that rest on a tie, are left out as the program grows."""
    all_cases = cases(draw(st.integers(0, 1000)))
    rng = draw(st.randoms(use_true_random=True))
    lines = []
    for _ in range(draw(st.integers(4, 16))):
        made = [f"v{i}" for i in range(len(lines))]
        a, b = rng.choices([*DOMAINS, *made, *made[-2:] * 3], k=2)
        line = rng.choice(STEPS + STEPS[-12:] * 4).format(new=f"v{len(lines)}", a=a, b=b)
        if is_stable([*lines, line], all_cases):
            lines.append(line)
    return lines, all_cases


def compare_programs(examples):
    compared = []

    @seed(0)
    @settings(
        max_examples=examples,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    @given(programs())
    def compare(program):
        with suppress(Unsupported):
            assert_equal_to_numpy(*program)
            compared.append(program)

    compare()
    return len(compared)


def test_small_programs_mean_what_numpy_means(pytestconfig):
    examples = 3000 if pytestconfig.getoption("omdcheck_settings") == "thorough" else 200
    assert compare_programs(examples) > 0.8 * examples


def sum_over_the_first_axis(backend, a, axis=None, right=SUPPORTED[np.sum], **options):
    return right(backend, a, 0 if np.ndim(a) == 2 else axis, **options)


@pytest.mark.parametrize(
    ("function", "misreading"), [(np.sum, sum_over_the_first_axis), (np.greater, SUPPORTED[np.less])], ids=["axis", ">"]
)
def test_a_planted_misreading_is_caught(monkeypatch, function, misreading):
    monkeypatch.setitem(SUPPORTED, function, misreading)
    with pytest.raises(AssertionError, match="in NumPy"):
        compare_programs(400)
