"""The Hypothesis profiles of this suite. Choose one with `--omdcheck-settings`, and a seed with `--hypothesis-seed`."""

from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers

# Every setting is given, or Hypothesis would take others wherever the variable CI is set.
for name, examples in (("quick", 100), ("thorough", 1000)):
    settings.register_profile(
        name,
        max_examples=examples,
        stateful_step_count=examples // 50 + 20,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[phase for phase in Phase if phase is not Phase.explain],  # It takes minutes, and a report says more.
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
    )


def pytest_configure(config):
    settings.load_profile(config.getoption("omdcheck_settings"))
    # Hypothesis draws on the constants of every local module imported so far, and has no setting against it. A report's
    # command runs one test alone, and would then draw other cases than the suite did.
    providers.is_local_module_file = lambda path: False
