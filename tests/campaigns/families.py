"""Each `@given` test of the four properties must fail on a planted fault, and write a report that replays.

python -m tests.campaigns families [TEXT] plants the faults whose description holds TEXT.
"""

from tests.campaigns.planted import Fault, run

F64_DIVERGENCE = ("f64/regularizers", "x**q - y_q) / q", "x**q - y_q)")
MP_DIVERGENCE = ("mp/mirror", "-slope * xi, slope * yi", "slope * xi, -slope * yi")
MP_STEP = ("mp/mirror", "_slope_terms(xi), -eta * gi]", "_slope_terms(xi), eta * gi]")
F64_STEP = ("f64/sets", '"x", x) - representable(', '"x", x) + representable(')
F64_HESSIAN = ("f64/regularizers", "self._scale * self._slope(x) / x", "self._slope(x) / x")


def idle_update(reference, learner):
    """The learner's `update` keeps its signature, and does nothing."""
    idle = f"{learner}.update = __import__('functools').wraps({learner}.update)(lambda *args, **kwargs: None)"
    test = f"test_per_round_regret_on_a_run_of_{learner.lower()}"
    return Fault(f"{reference}/__init__", "__all__ = ", f"{idle}\n__all__ = ", test)


FAULTS = [
    Fault(*F64_DIVERGENCE, "test_generalized_pythagorean_inequality"),
    Fault(*MP_DIVERGENCE, "test_three_point_identity and not worked"),
    Fault(*MP_STEP, "test_z_le_x_for_nonnegative_losses"),
    Fault(*MP_STEP, "test_z_le_x_on_a_run_of_exp3"),
    Fault(*F64_HESSIAN, "test_per_round_regret_for_any_regularizer"),
    Fault(*F64_STEP, "test_per_round_regret_of_hedge"),
    Fault(*F64_STEP, "test_per_round_regret_of_exp3"),
    Fault(*MP_DIVERGENCE, "test_per_round_regret_of_inf"),
    *(idle_update(reference, learner) for reference in ("f64", "mp") for learner in ("Hedge", "Exp3", "INF")),
]


def main(arguments: list[str]) -> int:
    return run(FAULTS, ["properties"], *arguments)
