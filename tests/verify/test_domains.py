"""Ranges with no bound, balls, and the sizes that a claim leaves unstated."""

from dataclasses import replace

import numpy as np
import pytest

from omdcheck import DomainError, check, claim, domains, leq
from omdcheck.verify.settings import SETTINGS

BRIEF = replace(SETTINGS["quick"], examples=10, work=3e4, reach={})
HALF_LINE, LINE = domains.scalar(0, np.inf), domains.scalar(-np.inf, np.inf)


@pytest.mark.parametrize(
    ("domain", "body", "verdict"),
    [
        (HALF_LINE, lambda m, t: leq(np.exp(-t), 1 - t + t**2 / 2), "holds"),
        (HALF_LINE, lambda m, t: leq(np.log(1 + t), 50), "refuted"),
        (HALF_LINE, lambda m, t: leq(0.01, abs(t - 3)), "refuted"),
        (HALF_LINE, lambda m, t: leq(1e-300, t), "refuted"),
        (domains.scalar(0, 1e300), lambda m, t: leq(0.01, abs(t - 3)), "refuted"),
        (LINE, lambda m, t: leq(1 + t, np.exp(t)), "holds"),
        (LINE, lambda m, t: leq(-1e20, t), "refuted"),
        (domains.vector(1, np.inf), lambda m, t: leq(np.log(t).sum(), (t - 1).sum()), "holds"),
        (domains.series(0, np.inf), lambda m, t: leq(np.sqrt(t @ t), t.sum()), "holds"),
        (domains.integer(1, None), lambda m, t: leq(np.log(t), t - 1), "holds"),
        (domains.integer(1, None), lambda m, t: leq(t, 10**9), "refuted"),
        (domains.integer(-np.inf, 5), lambda m, t: leq(-1000, t), "refuted"),
        (domains.ball(0.1), lambda m, t: leq(t @ t, 0.01), "holds"),
        (domains.ball(3), lambda m, t: leq(t @ t, 9 - m.ratio(1, 10**40)), "refuted"),
        (domains.ball(2, norm=1), lambda m, t: leq(abs(t).sum(), 2), "holds"),
        (domains.ball(2, d=16), lambda m, t: leq(0.01, abs(t @ t - 1)), "refuted"),
    ],
)
def test_the_search_covers_the_domain_and_no_more(domain, body, verdict):
    finding = check(claim(t=domain)(body), 0, BRIEF)
    assert finding.verdict == verdict, finding.message


@pytest.mark.parametrize("ends", [(np.inf, np.inf), (0, -np.inf), (0, np.nan), (0, 1e301)])
def test_a_range_with_no_number_in_it_is_refused(ends):
    with pytest.raises(ValueError, match="low ≤ high"):
        domains.scalar(*ends)


def test_infinity_is_no_point_of_a_range_nor_a_long_vector_of_a_ball():
    with pytest.raises(DomainError, match="finite"):
        claim(t=HALF_LINE)(lambda m, t: leq(0, t))(t=np.inf)
    with pytest.raises(DomainError, match="2-norm must be at most 1"):
        claim(t=domains.ball())(lambda m, t: leq(0, t))(t=[1, 1])


def test_sizes_that_are_not_stated_have_no_bound():
    every_size = claim(g=domains.sequence(0, 1))(lambda m, g: leq(g, 1))
    assert (every_size.range("T"), every_size.range("d")) == ((1, None), (2, None))


def test_check_can_go_on_to_a_proof():
    assert check(claim(t=domains.scalar(0, 1))(lambda m, t: leq(t**2, t)), 0, BRIEF, prove=True).verdict == "proved"
