"""One subject's runs. Each is played once, however many checks read it."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.gate.checks import scenarios, validity
from omdcheck.gate.checks.scripts import Scenario, ScriptMaker
from omdcheck.gate.checks.table import first_scenario
from omdcheck.gate.oracle import Oracle, OracleComparison, compare_run, opened
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Run, Script, Subject, Worker
from omdcheck.gate.subjects.record import Call
from omdcheck.gate.trial import Trial, apply
from omdcheck.loading import UsageError


class Session:
    """Plays scripts against a subject, within `running()`. What it has played is kept for the next time."""

    def __init__(self, subject: Subject, settings: Settings) -> None:
        self.subject = subject
        self.settings = settings
        self.shape = settings.shape
        self.oracles_name = str(settings.against)
        self._worker = Worker(subject, settings.shape, settings.timeout)
        self._oracle: Oracle | None = None
        self._resources = ExitStack()
        self._scripts: dict[str, list[Script]] = {}
        self._trials: dict[Script, Trial] = {}
        self._sizes: set[tuple[int, int]] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """No process is left when this ends. It may be entered again."""
        self._oracle = None
        with self._worker, self._resources:
            yield

    @property
    def oracle(self) -> Oracle:
        """It is started when it is first needed."""
        if self._oracle is None:
            settings = self.settings
            assert settings.against is not None
            oracle = opened(self.subject, settings.against, self.shape, settings.timeout, settings.keep)
            self._oracle = self._resources.enter_context(oracle)
            self.oracles_name = self._oracle.name
        return self._oracle

    def scripts(self, scenario: Scenario) -> list[Script]:
        if scenario is scenarios.PROBE:
            return [self._first_script]
        if scenario.name not in self._scripts:
            optional = () if self.subject.is_command else self._first_run.optional
            maker = ScriptMaker(self.settings, self._rng(scenario), self.accuracy, self.run_of, optional)
            self._scripts[scenario.name] = list(filter(self._is_accepted, scenario.generate(maker)))
        return self._scripts[scenario.name]

    def _is_accepted(self, script: Script) -> bool:
        """A parameter may look optional, as with `**rest`, though the constructor cannot do without it."""
        if self.shape.feedback is None or self.settings.ranges.keys() <= script.parameters.keys():
            return True
        fault = self.play(script[:0]).fault
        return fault is None or fault.call != Call.CONSTRUCTOR.label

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
        return Trial(self.settings, self.accuracy, self._first_run, compare=self._compare)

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

    def longest_run(self, fewest_arms: int = 0) -> int:
        return max((rounds for d, rounds in self._sizes if d >= fewest_arms), default=0)

    def forget(self) -> None:
        """Let go of the runs, which take some hundred megabytes. Any that is needed again is played again."""
        self._scripts.clear()
        self._trials.clear()

    @cached_property
    def _first_script(self) -> Script:
        maker = ScriptMaker(self.settings, self._rng(scenarios.PROBE), self._accuracy_for(is_float32=False))
        return next(first_scenario(self.shape).generate(maker))

    @cached_property
    def _first_run(self) -> Run:
        return self._play(self._first_script, in_new_process=True)

    def _accuracy_for(self, is_float32: bool) -> Accuracy:
        accuracy = ACCURACY[self.settings.dtype or ("float32" if is_float32 else "float64")]
        return accuracy if self.settings.accuracy is None else replace(accuracy, solver=self.settings.accuracy)

    def _rng(self, scenario: Scenario) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, zlib.crc32(scenario.name.encode())])

    def _trial(self, script: Script, accuracy: Accuracy, in_new_process: bool) -> Trial:
        """A script with twins or pickles is played plainly first, and one with own draws is played plainly after."""
        run = self._play(replace(script, twin=None, pickled=False), in_new_process)
        rerun = None
        if script.twin is not None:
            rerun = self._beside_twins(run, script.twin)
        elif script.pickled:
            rerun = self._play(replace(run.played, pickled=True), in_new_process)
        elif script.own_draws and len(run.trace):
            rerun = self._play(replace(run.played, own_draws=False, samples=0), in_new_process)
        return Trial(self.settings, accuracy, run, rerun, self._compare)

    def _compare(self, run: Run, accuracy: Accuracy) -> OracleComparison:
        return compare_run(self.oracle.play, self.settings, run, accuracy)

    def oracle_takes(self, script: Script) -> bool:
        """Whether the oracle has defaults for all the parameters that a script leaves out."""
        left_out = self.settings.ranges.keys() - script.parameters.keys()
        return not left_out or left_out <= set(self.first_trial.comparison.run.optional)

    def _beside_twins(self, run: Run, twin: dict[str, object]) -> Run:
        return run if run.fault else self._play(replace(run.played, twin=twin), in_new_process=True)

    def _play(self, script: Script, in_new_process: bool) -> Run:
        if in_new_process:
            self._worker.stop()
        try:
            run = self._worker.play(script)
        except UsageError as error:
            raise UsageError(f"The subject, {self.subject.source}, cannot be used. {error}") from error
        self._sizes.add((script.parameters["d"], len(run.played.rows)))
        return run
