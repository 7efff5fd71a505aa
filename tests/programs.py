"""Programs other than Python that some tests run: a C compiler and Node.js."""

import os
import shutil

import pytest

NAMES = {"cc": "a C compiler", "node": "Node.js"}


def need(program):
    """Skip the running test if the program is missing. CI sets REQUIRE_PROGRAMS, and then the test fails."""
    if shutil.which(program):
        return
    reason = f"This test needs {NAMES[program]}, and there is no `{program}` on the PATH."
    if os.environ.get("REQUIRE_PROGRAMS"):
        pytest.fail(reason)
    pytest.skip(reason)
