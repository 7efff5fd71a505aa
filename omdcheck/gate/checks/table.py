"""The named checks. Each is a rule, and the scenarios that it is applied to."""

from dataclasses import dataclass, replace

from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws.allowances import FALSE_ALARM
from omdcheck.gate.checks import behaviour, calls, change, formula, sampling, scenarios, validity
from omdcheck.gate.checks.scripts import Scenario
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Shape, Subject
from omdcheck.gate.trial import FINITE, NONNEGATIVE, SAMPLING, SUM, Rule, Ruling, Trial, apply

CHANGE = "change"
"""The group of the checks against an oracle."""
BEHAVIOUR = "change.behaviour"
FEASIBLE = "validity.feasible"
INDEPENDENT = "validity.independent"
PICKLE = "validity.pickle"
OWN_DRAWS = "validity.own-draws"
SYMMETRY = "behaviour.symmetry"
LEARNING = "behaviour.learning"

_NO_SAMPLER = "The subject has no sample(rng)."
_WHEN = {
    scenarios.PARAMETERS: "over the range of its parameters",
    scenarios.DIMENSIONS: "over the range of d",
    scenarios.EXACT_LOSSES: "for losses at the very ends of their range",
    scenarios.LONG_TUNED_RUN: "through a long run at a tuned rate",
    scenarios.LONG_FAST_RUN: "through a long run at a high rate",
    scenarios.MANY_ARMS_RUN: "through a long run with many arms",
    scenarios.REVERSAL: "when an arm comes back from far behind",
    scenarios.UNLIKELY_ARMS: "when unlikely arms are drawn",
    scenarios.OFFSETS: "when all the totals grow large together",
    scenarios.TIES: "when arms are tied",
}
"""The scenarios that have a check of their own, named as they are, with the end of its statement."""


@dataclass(frozen=True)
class Check:
    id: str
    statement: str
    rule: Rule
    scenarios: tuple[Scenario, ...]
    if_nothing_to_check: str = "No run had anything for it to check."
    """The reason with which it is then skipped."""
    shrinks: bool = True
    """False where a smaller run would not show the same thing."""
    one_run_per_d: bool = False
    """Whether it is enough that one run passes at each d. Otherwise every run must."""
    skips_crashes: bool = False
    """Whether the inputs may be outside the subject's domain, so that a crash says nothing."""

    def judge(self, trial: Trial) -> Ruling:
        """In a comparison, only the oracle can tell whether a breakdown is the subject's fault."""
        return self.rule(trial) if self.id == BEHAVIOUR else apply(self.rule, trial)

    @property
    def group(self) -> str:
        return group_of(self.id)

    @property
    def covers_every_failure(self) -> bool:
        """Whether it says that each result is right. Then a crash or a NaN is its own reason to fail."""
        return self.group in ("conformance", "extremes")


def group_of(id: str) -> str:
    return id.partition(".")[0]


def every_check(shape: Shape) -> list[Check]:
    """In the order in which they run. The comparison is first, so that an oracle's faults are found at once."""
    if isinstance(shape.kind, LearnerKind):
        own = _of_learner_kind(shape, shape.kind)
    elif isinstance(shape.kind, FunctionKind):
        own = _of_function_kind(shape, shape.kind)
    else:
        own = _of_any_learner(shape) if shape.feedback else _of_any_function(shape)
    runs = scenarios.compared_runs(shape) if shape.feedback else (*calls.families(shape), calls.own_defaults(shape))
    statement = "The subject gives what the oracle gives, but for what rounding explains."
    return [
        replace(check, statement=shape.worded(check.statement))
        for check in (Check(BEHAVIOUR, statement, change.agrees, runs), *own)
    ]


def first_scenario(shape: Shape) -> Scenario:
    """The plainest runs for this shape."""
    return scenarios.PROBE if shape.feedback else calls.families(shape)[0]


def why_not_made(check: Check, subject: Subject, settings: Settings) -> str | None:
    """The reason to skip a check that can be told before any run."""
    if check.id == OWN_DRAWS and subject.is_command:
        return "The protocol promises a program a request for its probabilities before each update."
    if check.id == PICKLE and subject.is_command:
        return "A program cannot be pickled."
    if check.id == OWN_DRAWS and settings.delay:
        return "With a delay, update() needs the probability of each draw, so probabilities() is called in each round."
    if check.id == SYMMETRY and not settings.symmetric:
        return "The settings say symmetric=false."
    if check.id == LEARNING and settings.losses[0] == settings.losses[1]:
        return settings.shape.worded("The losses have only one value, so no arm can be the best.")
    if check.id == LEARNING and not (
        settings.shape.returns_distribution or settings.losses[0] < 0 < settings.losses[1]
    ):
        return "The gradients have one sign, so a right learner may start at the best point."
    needed = scenarios.ROUNDS_TO_LEARN + settings.mean_delay
    if check.id == LEARNING and settings.shape.feedback == "bandit" and settings.rounds < needed:
        return f"In under {needed:,} rounds, a right bandit may not have met the best arm. Raise --rounds."
    return None


def _of_learner_kind(shape: Shape, kind: LearnerKind) -> list[Check]:
    def follows_formula(scenario: Scenario) -> Check:
        statement = f"Each update is that of {kind.name}, {_WHEN[scenario]}."
        return Check(scenario.name, statement, formula.follows_formula, (scenario,))

    ordinary = (*scenarios.ordinary_runs(shape), scenarios.LONG_TUNED_RUN)
    checks = _learner_validity(shape, ordinary)
    checks += [follows_formula(scenario) for scenario in ordinary if scenario in _WHEN]
    for name, guarantee, rule in (
        ("per-round", kind.per_round, formula.per_round_guarantee),
        ("whole-run", kind.whole_run, formula.whole_run_guarantee),
    ):
        if guarantee:
            statement = f"{guarantee.statement}, on the subject's own iterates."
            runs = (*ordinary, scenarios.ADVERSARIES)
            reason = "The inequality needs losses that are not negative."
            checks.append(Check(f"guarantee.{name}", statement, rule, runs, reason))
    return [*checks, *map(follows_formula, scenarios.extreme_runs(shape))]


def _of_any_learner(shape: Shape) -> list[Check]:
    symmetry = Check(
        SYMMETRY,
        "Arms that started alike and were treated alike stay alike.",
        behaviour.symmetric,
        (scenarios.ALIKE_ARMS,),
        "No two arms were treated alike. A bandit needs three arms for that.",
    )
    learning = Check(
        LEARNING,
        f"At each d up to {scenarios.MOST_ARMS_TO_LEARN}, a clearly best arm gains on the others.",
        behaviour.learns,
        (scenarios.ONE_BEST_ARM,),
        f"The range of d has no value up to {scenarios.MOST_ARMS_TO_LEARN}.",
        shrinks=False,
        one_run_per_d=True,
    )
    stays, rule = (
        ("a distribution", validity.is_distribution) if shape.returns_distribution else ("finite", validity.finite)
    )
    extremes = [
        Check(scenario.name, f"It stays {stays} {_WHEN[scenario]}.", rule, (scenario,))
        for scenario in scenarios.extreme_runs(shape)
    ]
    return [*_learner_validity(shape, scenarios.ordinary_runs(shape)), symmetry, learning, *extremes]


def _of_function_kind(shape: Shape, kind: FunctionKind) -> list[Check]:
    checks = [*_validity(shape, (first_scenario(shape),)), _feasible(calls.families(shape))]
    for scenario in calls.families(shape):
        group = "conformance" if scenario.name in kind.ordinary else "extremes"
        checks.append(Check(f"{group}.{scenario.name}", f"{kind.statement}.", formula.follows_formula, (scenario,)))
    return checks


def _of_any_function(shape: Shape) -> list[Check]:
    """Only an oracle can tell which inputs the function should take, and so whether a NaN or a crash is a fault."""
    runs = calls.families(shape)
    return [_leaves_arguments(runs, skips_crashes=True), _feasible(runs, skips_crashes=True)]


def _validity(shape: Shape, runs: tuple[Scenario, ...]) -> list[Check]:
    checks = [Check(FINITE, "Every number that the subject returns is finite.", validity.finite, runs)]
    if shape.returns_distribution:
        checks.append(Check(NONNEGATIVE, "No probability is negative.", validity.nonnegative, runs))
        checks.append(Check(SUM, "Every distribution sums to 1.", validity.sums_to_one, runs))
    if shape.is_given_arrays:
        checks.append(_leaves_arguments(runs))
    return checks


def _leaves_arguments(runs: tuple[Scenario, ...], skips_crashes: bool = False) -> Check:
    statement = "The arguments are left as they were."
    return Check("validity.arguments", statement, validity.leaves_arguments, runs, skips_crashes=skips_crashes)


def _feasible(runs: tuple[Scenario, ...], skips_crashes: bool = False) -> Check:
    return Check(
        FEASIBLE, "Every point lies in the stated set.", validity.is_feasible, runs, skips_crashes=skips_crashes
    )


def _learner_validity(shape: Shape, runs: tuple[Scenario, ...]) -> list[Check]:
    independent = "An instance is not affected by others."
    pickled = "A pickled copy goes on as the learner itself does."
    checks = [
        *_validity(shape, (*runs, scenarios.OWN_DEFAULTS)),
        _feasible((*runs, *scenarios.extreme_runs(shape))),
        Check(INDEPENDENT, independent, validity.independent, (scenarios.PROBE,), shrinks=False),
        Check(
            PICKLE, pickled, validity.survives_pickling, (scenarios.PICKLED,), "No run was long enough.", shrinks=False
        ),
    ]
    if shape.feedback != "bandit":
        return checks
    reported = Check(
        SAMPLING,
        "sample() draws arms as probabilities() reports, and any propensity that it returns is the arm's probability. "
        f"False alarms have probability {FALSE_ALARM:g} at most.",
        sampling.samples_as_reported,
        (scenarios.SAMPLING,),
        _NO_SAMPLER,
        shrinks=False,
    )
    own_draws = Check(
        OWN_DRAWS,
        "A loop of sample() and update() works the same when probabilities() is not called.",
        sampling.draws_for_itself,
        (scenarios.OWN_DRAWS,),
        _NO_SAMPLER,
        shrinks=False,
    )
    return [*checks, reported, own_draws]
