"""Ball arithmetic: a result encloses the true value, is narrow, and says so when it rests on a tie."""

from fractions import Fraction

import pytest
from flint import arb

from omdcheck import DomainError, mp
from omdcheck.mp.balls import TIE_BITS, TooWide, working_at
from tests.reference.asserts import assert_encloses

INF = arb.pos_inf()
X, G = [0.125, 0.25, 0.25, 0.375], [3, -1, -1, 0.5]
PSIS = [mp.NegativeEntropy(), mp.Tsallis(0.3), mp.LogBarrier(), mp.Euclidean()]


@pytest.mark.parametrize("psi", PSIS, ids=repr)
def test_the_formulas_enclose_their_values(psi):
    assert_encloses(lambda: [psi.value(X), *psi.grad(X), mp.bregman(psi, X, X[::-1]), *mp.mirror_step(psi, X, G, 0.1)])
    for onto in (mp.Simplex(), mp.Simplex(floor=0.15), mp.Simplex(cap=0.3), mp.Simplex("0.2", "0.27")):
        assert_encloses(lambda onto=onto: mp.omd_step(psi, X, G, Fraction(1, 3), onto))


def test_a_learner_keeps_its_state_in_balls():
    def run():
        learner = mp.AdaHedge(4)
        for losses in (G, X, G[::-1]):
            learner.update(losses)
        return learner.probabilities()

    assert_encloses(run)


@pytest.mark.parametrize("losses", [[1e6, 0], [0, 1e6]])
def test_a_vanishing_coordinate_keeps_its_digits_in_either_place(losses):
    with working_at(128):
        x = mp.omd_step(mp.NegativeEntropy(), [0.5, 0.5], losses, 1)
        assert all(abs(xi.log() + loss) < 1e-20 for xi, loss in zip(x, losses))


def test_what_is_exact_stays_exact():
    with working_at(128) as c:
        assert mp.project(mp.Euclidean(), [0.75, 0.5, -1]) == [0.625, 0.375, 0]
        assert mp.project(mp.NegativeEntropy(), [9, 1, 2, 0], mp.Simplex(0.125, 0.375))[::3] == [0.375, 0.125]
        assert (c.log(arb(0)), c.x_log_x(arb(0)), c.sum([]), c.middle(arb(2, 1))) == (-INF, 0, 0, 2)
        assert [c.power(x, a) for x in (arb(0), INF) for a in (-0.5, 0, 0.5)] == [INF, 1, 0, 0, 1, INF]
        assert [c.power(x, 1) for x in (arb(0), arb(3), INF)] == [0, 3, INF]
        assert c.least([arb(3, 1), arb(1), INF, arb(1)]) == 1 and c.least([-INF, arb(0, 1), -INF]) == -INF
        assert mp.mirror_step(mp.NegativeEntropy(), [0.3], [0], 1) == [0.3]
    with working_at(20) as c:  # fewer bits than a float has
        a, b = c.number("a", 0.1), c.number("b", 0.3)
        assert c.least([a, b]) == c.least([b, a]) == c.least([a, a]) == 0.1
        assert mp.project(mp.NegativeEntropy(), [9, 1, 2], mp.Simplex(cap=0.4))[0] == 0.4


def test_a_ball_around_zero_gives_the_range_over_its_nonnegative_part():
    with working_at(128) as c:
        root, entropy = c.power(arb(0, 1 / 16), 0.5), c.x_log_x(arb(0, 1 / 16))
        assert root.contains(0) and root.contains(0.25) and root < 0.26
        assert entropy.contains(0) and entropy.contains(arb(1 / 16).log() / 16) and -0.18 < entropy < 0.01
        assert c.x_log_x(arb(0, 0.9)).contains(-arb(-1).exp())  # the minimum, which is at neither end
        assert not c.power(arb(0, 1), -0.5).is_finite()
        smaller = c.least([arb(0, 2), arb(0, 1)])
        assert smaller.contains(-2) and smaller.contains(1) and smaller < 1.5


def test_an_infinite_argument_is_refused_and_an_unknown_one_asks_for_more_bits():
    with working_at(128):
        with pytest.raises(DomainError, match=r"^x = -inf, but it must be finite$"):
            mp.Euclidean().value([-INF])
        with pytest.raises(DomainError, match=r"^x = nan"):
            mp.Euclidean().value([float("nan")])
        with pytest.raises(TooWide):
            mp.Euclidean().value([arb.nan()])


def test_a_tie_is_assumed_only_at_high_precision_and_is_recorded():
    with working_at(TIE_BITS - 1) as c:
        assert c.is_tie(arb(0))
        with pytest.raises(TooWide):
            c.at_least(arb(2).sqrt() ** 2, arb(2))
    with working_at(TIE_BITS) as c:
        assert [c.at_least(arb(a), arb(2)) for a in (1, 2, 3)] == [False, True, True] and c.assumed_tie is False
        with pytest.raises(TooWide):
            c.at_least(arb(2, 1e-199), arb(2))
        assert c.at_least(arb(2).sqrt() ** 2, arb(2)) and c.assumed_tie


def test_a_ball_that_touches_a_number_may_equal_it():
    with working_at(128) as c:
        ball = arb(3, 1)
        assert c.least([ball, ball.lower()]) == c.least([ball.lower(), ball]) == ball.lower()
        with pytest.raises(TooWide):
            c.at_least(ball, ball.upper())


@pytest.mark.parametrize(
    ("f", "points", "root", "bits", "calls"),
    [
        (lambda t: t * t - 2, [0, 1, 2], lambda: arb(2).sqrt(), 1015, 30),
        (lambda t: t * t - 2, [-3, -2, 0, 2], lambda: -arb(2).sqrt(), 1015, 30),
        (lambda t: (t * t - 2) / 10**9, [9, 0], lambda: arb(2).sqrt(), 1015, 35),
        (lambda t: 10**9 * (1000 - t.exp()), [0, 50], lambda: arb(1000).log(), 1010, 45),
        (lambda t: (t + 2**100).sqrt() ** 2 - 2**100 - arb.pi(), [0, 4], arb.pi, 910, 10),
        (lambda t: ((t + 2**100).sqrt() ** 2 - 2**100 - arb.pi()) / 2**40, [0, 4], arb.pi, 910, 10),
        (lambda t: t**9 - 2, [0, 4], lambda: arb(2).root(9), 1015, 40),
        (lambda t: 3 * t - 3, [0, 2], lambda: arb(1), 1015, 5),
    ],
)
def test_a_root_is_enclosed_tightly_in_few_calls(f, points, root, bits, calls):
    seen = []
    with working_at(1024) as c:
        found = c.root(lambda t: seen.append(t) or f(t), [arb(point) for point in points])
    with working_at(2048):
        assert found.contains(root()) and found.rad() < arb(2) ** -bits and not c.assumed_tie
    assert len(seen) <= calls and all(min(points) <= t <= max(points) for t in seen)


@pytest.mark.parametrize(
    "f",
    [lambda t: (3 * t - 1) ** 3, lambda t: t - arb(1) / 3 + arb(0, 0.1), lambda t: (3 * t - 1) ** 5 + arb(0, 1e-9)],
    ids=["flat", "blurred", "both"],
)
def test_a_root_that_resists_is_still_enclosed_without_leaving_the_bracket(f):
    seen = []
    with working_at(128) as c:
        found = c.root(lambda t: seen.append(t) or f(t), [arb(0), arb(1)])
        assert f(found.lower()) <= 0 <= f(found.upper()) and all(-1e-8 < t < 1 + 1e-8 for t in seen)


@pytest.mark.parametrize(("blur", "radius"), [(0, 1e-37), (1e-6, 0.01), (1e-9, 0.01), (1e-30, 0.51)])
def test_a_root_on_a_plateau_is_as_narrow_as_its_signs_can_be_proved(blur, radius):
    def f(t):
        return arb(0, blur) if 0.4999 < t < 0.5001 else t - 0.5

    with working_at(128) as c:
        found = c.root(f, [arb(0), arb(1)])
        assert f(found.lower()) <= 0 <= f(found.upper()) and found.rad() < radius


def test_a_root_without_a_change_of_sign_must_be_one_of_the_points():
    points = [arb(1), arb(2), arb(3)]
    with working_at(TIE_BITS) as c:
        assert c.root(lambda t: t - 2, points) == 2 and not c.assumed_tie
        for f in (lambda t: t, lambda t: t - arb(1, 0.5), lambda t: t / 10**300):
            with pytest.raises(TooWide):
                c.root(f, points)
        assert c.root(lambda t: t.sqrt() ** 2 - 3, points) == 3 and c.assumed_tie
        assert c.root(lambda t: t - 2, points) == 2 and c.assumed_tie


@pytest.mark.parametrize("error", [1e-6, -1e-6])
@pytest.mark.parametrize(("slope", "radius"), [(3, 1e-5), (300, 1e-4), (30_000, 1e-4), (1e30, 1e-5)])
def test_a_projection_is_enclosed_however_wrong_the_slope_that_guides_the_search(error, slope, radius):
    with working_at(128) as c:
        x = c.enclose(lambda v: [v, 2 * v, arb(0.25)], arb(0.25 + error), arb(slope))
        assert all(xi.contains(truth) and xi.rad() < radius for xi, truth in zip(x, [0.25, 0.5, 0.25], strict=True))
        assert x[2].is_exact() or slope == 1e30
