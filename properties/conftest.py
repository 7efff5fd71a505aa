"""The Hypothesis profiles of this suite. Choose one with `--omdcheck-settings`, and a seed with `--hypothesis-seed`."""

import importlib
import pkgutil

import pytest
from hypothesis import HealthCheck, Phase, settings

import omdcheck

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


@pytest.fixture(autouse=True, scope="session")
def same_cases_alone_as_in_the_suite():
    """Hypothesis draws on the constants of the modules imported so far, and a report's command runs one test only."""
    for module in pkgutil.walk_packages(omdcheck.__path__, "omdcheck."):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            if error.name not in ("matplotlib", "pyarrow", "sympy"):  # the extras
                raise
