"""The adapters in examples/, on the released libraries. docs/gate/libraries.md gives these findings."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import rel_entr

from omdcheck import gate
from tests.subjects.zoo import BY_NAME

EXAMPLES = Path(__file__).parents[2] / "examples"
SMPYBANDITS_SCHEDULE = "1/sqrt(max(1, t-1))"
SHORTER = {"d": (2, 3), "rounds": 5000}


def failures(source, kind, **settings):
    findings = gate.check(str(EXAMPLES / source), kind, **settings)
    return {finding.id: finding for finding in findings if not finding.passed}


def test_rivers_weights_overflow():
    found = failures("river_adapter.py:Exp3", "exp3-gamma", **SHORTER)
    assert set(found) == {"extremes.long-run", "extremes.many-arms", "extremes.reversal", "extremes.offsets"}
    for finding in found.values():
        assert finding.verdict == "crashed"
        assert "ValueError" in finding.message
        assert "overflow" in finding.figures["diagnosis"]


def test_smpybandits_exp3_loses_a_weight_for_good():
    found = failures("smpybandits_adapter.py:Exp3", "exp3-gamma", **SHORTER)
    assert {id: finding.verdict for id, finding in found.items()} == {"extremes.reversal": "fragile"}
    assert "underflows" in found["extremes.reversal"].figures["diagnosis"]


def test_smpybandits_tsallis_inf_takes_the_wrong_root():
    settings = {"schedule": SMPYBANDITS_SCHEDULE, "d": 2, "losses": 0.5, "checks": ["conformance.parameters"]}
    (finding,) = failures("smpybandits_adapter.py:TsallisInf", "tsallis-inf", **settings).values()
    assert (finding.verdict, finding.figures["round"]) == ("wrong", 2)
    # The arm that lost gains what it should have given up.
    pair = sorted([finding.figures["expected"], finding.figures["got"]])
    assert pair == pytest.approx([0.22, 0.78], abs=1e-3)
    # The schedule is not to blame: the right root, under the same schedule, passes.
    assert not failures(BY_NAME["TsallisInfOneRoundBehind"].source, "tsallis-inf", **settings)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("noregret_adapter.py:MultiplicativeWeights", "hedge"),
        ("noregret_adapter.py:GradientDescent", "projected-gradient"),
        ("scipy_adapter.py:Hedge", "hedge"),
    ],
)
def test_every_check_holds(source, kind):
    assert {finding.verdict for finding in gate.check(str(EXAMPLES / source), kind, d=(2, 50), rounds=500)} == {"holds"}


def test_pot_does_not_shift():
    found = failures("pot_adapter.py:project", "project-euclidean")
    assert {id: each.verdict for id, each in found.items()} == {
        "extremes.offsets": "fragile",
        "extremes.wide": "fragile",
    }
    assert "no shift" in found["extremes.offsets"].figures["diagnosis"]


def test_kl_div_is_infinite_where_the_ratio_overflows():
    found = failures("scipy_adapter.py:kl", "kl")
    assert {id: finding.verdict for id, finding in found.items()} == {"extremes.tiny": "fragile"}
    assert "the result is inf" in found["extremes.tiny"].message
    assert "ratio overflows" in found["extremes.tiny"].figures["diagnosis"]


def test_rel_entr_passes_although_rounding_makes_it_negative():
    """Distributions sum to 1 only within rounding. A rule against a negative divergence would stop this right one."""

    def kl(x, y):
        return rel_entr(x, y).sum()

    assert kl(np.array([0.5, 0.5]), np.array([0.5, np.nextafter(0.5, 1)])) < 0
    assert [finding.id for finding in gate.check(kl, "kl") if not finding.passed] == []
