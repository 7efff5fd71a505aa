"""These tests take the Hypothesis profiles of `properties/`."""

from properties.conftest import pytest_configure

__all__ = ["pytest_configure"]
