"""What it takes for two results to agree, and for a call to be refused."""

import numpy as np
import pytest
from flint import arb

from omdcheck import DomainError, accuracy, f64, mp
from omdcheck.mp.balls import working_at

both = pytest.mark.parametrize("ref", [f64, mp], ids=["f64", "mp"])


def refused(given, rule):
    """Expect the whole of a message. Both parts are patterns, for the references may word a rule differently."""
    return pytest.raises(DomainError, match=rf"^{given}(\.0)?, but (it|they) must {rule}$")


def assert_same(psi, got, expected):
    """Two results that are each within the limit of the truth."""
    absolute = accuracy.EUCLIDEAN if psi and psi._is_quadratic else 1 / accuracy.RANGE
    np.testing.assert_allclose(
        got, expected, rtol=2 * accuracy.EXPONENTIAL.relative, atol=2 * absolute, equal_nan=False
    )


def assert_same_run(got, expected):
    """Ten steps, each within the limit, whose importance weights may amplify the earlier ones a hundredfold."""
    limit = 1000 * accuracy.EXPONENTIAL.relative
    np.testing.assert_allclose(np.array(got, dtype=float), expected, rtol=limit, atol=1e-14, equal_nan=False)


def assert_encloses(call):
    """Balls of 128 bits hold what mpmath finds at 100 digits, and have lost 20 bits at most."""
    with mp.precision(100):
        truths = call()
    with working_at(128):
        balls = call()
    with working_at(512) as c:
        for ball, truth in zip(balls, truths, strict=True):
            assert ball.overlaps(c.number("truth", truth) + arb(0, 1e-99)) and ball.rad() < 2**-108
