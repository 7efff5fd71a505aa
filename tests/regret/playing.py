"""Calls the gate's checks of regret on workers, with nothing else of the gate."""

from contextlib import contextmanager
from dataclasses import replace

from omdcheck.gate.regret import bound
from omdcheck.gate.settings import read_settings
from omdcheck.gate.subjects import Worker, subject


@contextmanager
def player(learner, kind):
    """A function that plays scripts on this class or source."""
    with Worker(subject.of(learner), read_settings(kind, {}).shape, timeout=60) as worker:
        yield worker.play


def as_learner(play, learner):
    """Plays one of `learners` on a worker of `learners.named`, which is quicker than to start a worker for it."""
    return lambda script: play(replace(script, parameters=script.parameters | {"name": learner.__name__}))


def no_case(stored):
    return None


def stated_and_halved(play, kind, **given):
    """The findings for a bound, and for that bound cut to half of the measured regret. They share their runs."""
    runs = {}

    def play_once(script):
        key = repr(script.parameters), script.seed, len(script.rows), script.rows.tobytes()
        if key not in runs:
            runs[key] = play(script)
        return runs[key]

    stated = bound.examine(read_settings(kind, given), play_once, no_case)
    share = stated.figures["regret"] / stated.figures["bound"] / 2
    halved = given | {"regret_bound": f"{share} * ({given['regret_bound']})"}
    return stated, bound.examine(read_settings(kind, halved), play_once, no_case)
