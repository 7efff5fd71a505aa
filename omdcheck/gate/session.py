"""One subject's runs. Each is played once, however many checks read it."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.gate import scenarios
from omdcheck.gate.rules import validity
from omdcheck.gate.scripts import Scenario, ScriptMaker
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Run, Script, Subject, Worker
from omdcheck.gate.trial import Trial, apply

Resource = TypeVar("Resource")


class Session:
    """Plays scripts against a subject, within `running()`. What it has played is kept for the next time."""

    def __init__(self, subject: Subject, settings: Settings) -> None:
        self.subject = subject
        self.settings = settings
        self.shape = settings.shape
        self.header: dict[str, str] = {}
        """Lines that a check adds to the header of the report."""
        self._worker = Worker(subject, settings.shape, settings.timeout)
        self._resources = ExitStack()
        self._scripts: dict[str, list[Script]] = {}
        self._trials: dict[Script, Trial] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """No process is left when this ends. It may be entered again."""
        with self._worker, self._resources:
            yield

    def enter(self, resource: AbstractContextManager[Resource]) -> Resource:
        """Keep something open until `running()` ends."""
        return self._resources.enter_context(resource)

    def scripts(self, scenario: Scenario) -> list[Script]:
        if scenario is scenarios.PROBE:
            return [self._first_script]
        if scenario.name not in self._scripts:
            self._scripts[scenario.name] = list(scenario.generate(self._maker(scenario.name, self.accuracy)))
        return self._scripts[scenario.name]

    def play(self, script: Script) -> Run:
        """Play a script afresh."""
        return self._play(script, in_new_process=self.shares_state)

    def run_of(self, script: Script) -> Run:
        """Play a script, unless it has been played."""
        return self.trial_of(script).run

    def trial_of(self, script: Script) -> Trial:
        if script is self._first_script:
            return self.first_trial
        if script not in self._trials:
            self._trials[script] = self.new_trial(script)
        return self._trials[script]

    def new_trial(self, script: Script) -> Trial:
        """A trial that is not kept, as when a failure is shrunk."""
        return self._trial(script, self.accuracy, in_new_process=self.shares_state)

    def replayed(self, script: Script) -> Trial:
        """A trial of a stored script, for which nothing else is played."""
        trial = self._trial(script, self._accuracy_for(is_float32=False), in_new_process=True)
        return replace(trial, accuracy=self._accuracy_for(trial.run.is_float32))

    @cached_property
    def accuracy(self) -> Accuracy:
        """What the subject is held to. Unless the user states its float type, the first run tells it."""
        return self._accuracy_for(self._first_run.is_float32)

    @cached_property
    def first_trial(self) -> Trial:
        """The plainest run, in a process where nothing else has run."""
        return Trial(self.shape, self.accuracy, self._first_run)

    @cached_property
    def first_trial_with_twins(self) -> Trial:
        """The first run, and the same again beside other instances. Their parameters differ where they can."""
        given = self._first_script.parameters
        halved = {name: value / 2 for name, value in given.items() if isinstance(value, float)}
        twin = self.settings.parameters(d=given["d"], **halved)
        return replace(self.first_trial, rerun=self._beside_twins(self._first_run, twin))

    @cached_property
    def shares_state(self) -> bool:
        """Whether instances affect each other. Then each run needs its own process, or its failure would not replay."""
        if self.shape.feedback is None or self.first_trial.breakdown():
            return False
        return apply(validity.independent, self.first_trial_with_twins).failure is not None

    @property
    def has_started(self) -> bool:
        return "_first_run" in vars(self)

    @property
    def longest_run(self) -> int:
        runs = [trial.run for trial in self._trials.values()]
        if self.has_started:
            runs.append(self._first_run)
        return max((len(run.played.rows) for run in runs), default=0)

    @cached_property
    def _first_script(self) -> Script:
        maker = self._maker(scenarios.PROBE.name, self._accuracy_for(is_float32=False))
        return next(scenarios.first_scenario(self.shape).generate(maker))

    @cached_property
    def _first_run(self) -> Run:
        return self._play(self._first_script, in_new_process=True)

    def _accuracy_for(self, is_float32: bool) -> Accuracy:
        accuracy = ACCURACY[self.settings.dtype or ("float32" if is_float32 else "float64")]
        return accuracy if self.settings.accuracy is None else replace(accuracy, solver=self.settings.accuracy)

    def _maker(self, name: str, accuracy: Accuracy) -> ScriptMaker:
        rng = np.random.default_rng([self.settings.seed, zlib.crc32(name.encode())])
        return ScriptMaker(self.settings, rng, accuracy)

    def _trial(self, script: Script, accuracy: Accuracy, in_new_process: bool) -> Trial:
        """A script with twins is played alone first, and one with own draws is played again in the usual order."""
        run = self._play(replace(script, twin=None), in_new_process)
        rerun = None
        if script.twin is not None:
            rerun = self._beside_twins(run, script.twin)
        elif script.own_draws and len(run.trace):
            rerun = self._play(replace(run.played, own_draws=False, samples=0), in_new_process)
        return Trial(self.shape, accuracy, run, rerun)

    def _beside_twins(self, run: Run, twin: dict[str, object]) -> Run:
        return run if run.fault else self._play(replace(run.played, twin=twin), in_new_process=True)

    def _play(self, script: Script, in_new_process: bool) -> Run:
        if in_new_process:
            self._worker.stop()
        return self._worker.play(script)
