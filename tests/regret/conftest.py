from contextlib import ExitStack
from functools import cache

import pytest

from tests.regret import learners
from tests.regret.playing import as_learner, player


@pytest.fixture(scope="module")
def playing():
    """`playing(learner, kind)` plays scripts on one of `learners`. An oracle gets a worker of its own."""
    with ExitStack() as stack:
        worker = cache(lambda kind, side: stack.enter_context(player(learners.named, kind)))
        yield lambda learner, kind, side="subject": as_learner(worker(kind, side), learner)
