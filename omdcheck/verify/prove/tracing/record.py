"""What tracing a claim finds: variables, sums, what is known of them, and what has to be proved.

Each obligation is proved from what was known when it arose, so that nothing can rest on itself.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import sympy

from omdcheck.verify.prove.rules.algebra import Expr, FormulaTooLarge, as_fraction, factored
from omdcheck.verify.prove.rules.checker import Goal
from omdcheck.verify.prove.rules.intervals import FROM_ZERO, REALS, ExactInterval
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.region import ANY, NEGATIVE, POSITIVE, ZERO, Region, interval_of
from omdcheck.verify.prove.rules.terms import Formula, Precondition, Relation, Setting, Source, Term, Total
from omdcheck.verify.prove.tracing.refusals import refuse

MOST_TOTALS = 40
"""Each is a variable of the proof. One round's inequality has under ten."""

BELOW_PI = Fraction("3.14159265358979323846264338327950288419716939937510")
PI_RANGE = ExactInterval(BELOW_PI, BELOW_PI + Fraction(1, 10**50))
"""A proof takes π as a variable in this range."""

RECORD: ContextVar[Record] = ContextVar("record")
"""That of the claim which is being traced."""


@dataclass(frozen=True)
class Obligation:
    """A relation to prove, with all that its proof may use."""

    label: str
    relation: Relation
    setting: Setting
    is_side_condition: bool = False
    """Whether it only makes the formulas meaningful, as the finiteness of a sum does. Its proof is not shown."""

    @property
    def goal(self) -> Goal:
        return Goal(self.relation.formula, self.relation.signs, self.setting.region, self.setting)


@dataclass(frozen=True)
class Unknown:
    """What a variable that is no argument of the claim stands for."""

    value: Callable[[Any], Any]
    """Its value at one point, from a `crosscheck.Point`. No proof depends on it."""
    meaning: str = ""
    """It completes "Here x …"."""
    summand: Formula | None = None
    """If it is a sum over the coordinates."""
    mentions: tuple[Formula, ...] = ()
    """What its meaning speaks of."""


@dataclass(frozen=True)
class Picks:
    """The coordinates that a claim has taken at one arm."""

    arm: str
    variables: dict[Expr, Expr]
    """For each vector variable, the variable for its coordinate at the arm."""
    vectors: tuple[Formula, ...] = ()
    """The formulas that were indexed."""


@dataclass
class Scope:
    """What is known at the place that the tracing has reached."""

    intervals: dict[Expr, ExactInterval] = field(default_factory=dict)
    totals: list[Total] = field(default_factory=list)
    preconditions: list[Precondition] = field(default_factory=list)
    sums: dict[Formula, Expr] = field(default_factory=dict)
    """The total of each summand, without its constant factor."""
    unknowns: dict[tuple[Any, ...], Any] = field(default_factory=dict)
    """Projections, roots and arms by what defines them, so that each is one unknown however often it is taken."""
    arms: dict[Expr, Picks] = field(default_factory=dict)
    round: dict[Expr, dict[Expr, Expr]] = field(default_factory=dict)
    """Within a step: for the round t, a variable for the row of each series and sequence."""


class Record:
    def __init__(self, taken: set[str], axis: str) -> None:
        self.axis = axis
        """The size along which the coordinates run: "d", or "T" in a claim that has only series."""
        self.scope = Scope()
        self.sizes: dict[str, Expr] = {}
        self.coordinates: set[Expr] = set()
        self.by_round: list[Expr] = []
        """The arguments that are series or sequences. Each stands for its value in any one round."""
        self.definitions: dict[Expr, Unknown] = {}
        self.obligations: list[Obligation] = []
        self.statements: dict[str, Relation] = {}
        self.rounds: dict[int, Relation] = {}
        """For each run, the inequality of one round."""
        self.conditions: list[tuple[Source, Obligation]] = []
        """All that the claim takes for granted, in any scope, each with what was known before it."""
        self.points: dict[Formula, Expr] = {}
        """A name for the result of each step and projection, for the report."""
        self.lemmas: list[Any] = []
        self.has_roots = False
        self.citing = ""
        """The id of the lemma whose function is being traced."""
        self.callbacks = 0
        """How many functions that the claim gave to `m` are running."""
        self._taken = taken
        self._arms: dict[Expr, frozenset[Expr]] = {}
        self.pi = self.unknown("π", PI_RANGE, Unknown(lambda point: point.m.ratio(math.pi)))

    @property
    def region(self) -> Region:
        return Region(tuple(self.scope.intervals.items()))

    @property
    def setting(self) -> Setting:
        coordinates = frozenset(self.coordinates.intersection(self.scope.intervals))
        return Setting(self.region, coordinates, tuple(self.scope.totals), tuple(self.scope.preconditions))

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        """What becomes known within it is forgotten at its end."""
        outer = self.scope
        self.scope = Scope(**{name: copy(part) for name, part in vars(outer).items()})
        try:
            yield
        finally:
            self.scope = outer

    # Variables

    def argument(self, name: str, interval: ExactInterval, is_vector: bool = False) -> Expr:
        if not interval.is_exact:
            refuse("has a range whose ends are not exact")
        variable = sympy.Symbol(name)
        self.scope.intervals[variable] = interval
        if is_vector:
            self.coordinates.add(variable)
        return variable

    def unknown(
        self,
        name: str,
        interval: ExactInterval,
        definition: Unknown,
        made_from: tuple[Formula, ...] = (),
        is_vector: bool = False,
    ) -> Expr:
        """A new variable. `made_from` has every formula on which its value depends."""
        variable = self.argument(self.new_name(name), interval, is_vector)
        self.definitions[variable] = definition
        self._arms[variable] = self.arms_of(*made_from)
        return variable

    def new_name(self, name: str) -> str:
        """This name if it is free, and otherwise with a number. A final # always asks for a number."""
        numbered = (f"{name.removesuffix('#')}{k}" for k in range(1, len(self._taken) + 2))
        if name.endswith("#") or name in self._taken:
            name = next(each for each in numbered if each not in self._taken)
        self._taken.add(name)
        return name

    def arms_of(self, *formulas: Formula) -> frozenset[Expr]:
        """The arms on which their values may depend."""
        variables = [variable for formula in formulas for variable in formula.free_symbols]
        return frozenset().union(*[self._arms.get(variable, ()) for variable in variables])

    def set_arms(self, variable: Expr, arms: frozenset[Expr]) -> None:
        self._arms[variable] = arms

    def normal_form(self, formula: Formula) -> Expr | None:
        """None unless it evidently has a value, with no kink."""
        try:
            return read(formula, self.region)
        except (Unsettled, Undefined, FormulaTooLarge):
            return None

    def key(self, formula: Formula) -> Formula:
        """The same for two ways to write one formula, where that is evident."""
        normal = self.normal_form(formula)
        return formula if normal is None else normal

    def signs_of(self, formula: Formula) -> ExactInterval:
        """The numbers that have its evident signs. A sum of such numbers lies there too."""
        normal = self.normal_form(formula)
        match formula:
            case Term("abs") | Term("power", (_, 2)):
                return FROM_ZERO if normal is None else interval_of(self.region.signs(normal)) & FROM_ZERO
        return REALS if normal is None else interval_of(self.region.signs(normal))

    # Sums

    def total(self, summand: Formula) -> Formula:
        """Σᵢ summand. A factor that is the same at every coordinate is taken out before a known sum is looked for."""
        factor, core = self._factor_and_core(summand)
        if core == 0:
            return core
        if core not in self.scope.sums:
            if len(self.scope.totals) >= MOST_TOTALS:
                refuse(f"has more than {MOST_TOTALS} sums")
            self.require_finite(summand, "each sum is finite")
            definition = Unknown(lambda point: point.total(summand), summand=summand)
            self.has_total(summand, self.unknown("S#", self.signs_of(summand), definition, (summand,)))
        return factor * self.scope.sums[core]

    def has_summed(self, summand: Formula) -> bool:
        return self._factor_and_core(summand)[1] in self.scope.sums

    def has_total(self, summand: Formula, value: Expr) -> None:
        """Note that Σᵢ summand = value. Nonnegative coordinates are then at most their sum."""
        factor, core = self._factor_and_core(summand)
        self.scope.totals.append(Total(value, summand))
        self.scope.sums[core] = value / factor
        if summand in self.coordinates and value.is_Rational and self.scope.intervals[summand].low >= 0:
            self._narrow(summand, ExactInterval(Fraction(0), as_fraction(value)))

    def _factor_and_core(self, summand: Formula) -> tuple[Expr, Formula]:
        normal = self.normal_form(summand)
        if normal is None or normal == 0:
            return sympy.S.One, self.key(summand)
        product = factored(normal)
        shared = [base**k for base, k in product.powers if base.free_symbols.isdisjoint(self.coordinates)]
        factor = sympy.Mul(product.constant, *[x for x in shared if self.region.signs(x) in (POSITIVE, NEGATIVE)])
        return factor, factored(normal / factor).expr

    # What is known, and what is to be proved

    def assume(self, relation: Relation, source: Source = Source.ASSUMPTION) -> None:
        """A case that breaks it is outside the domain. A claim must meet the assumptions of a lemma that it cites."""
        if any(known.relation == relation for known in self.scope.preconditions) or self.is_evident(relation):
            return
        if self.citing:
            self.require(f"the preconditions of {self.citing} are met", relation)
            self.know(Precondition(relation, Source.LEMMA, self.citing))
            return
        precondition = Precondition(relation, source)
        self.conditions.append((source, Obligation("", relation, self.setting)))
        self.know(precondition)
        # An assumption on the arguments limits the whole domain, so the earlier obligations get it too. That a step
        # exists must not go back: it may yet be proved from them, and then be dropped from the verdict.
        is_on_arguments = not self.callbacks and relation.formula.free_symbols.isdisjoint(self.definitions)
        if source is Source.ASSUMPTION and is_on_arguments:
            self.obligations = [_also_given(each, precondition) for each in self.obligations]

    def know(self, precondition: Precondition) -> None:
        """One about a single variable narrows its interval, and one that fixes a sum gives the sum its value."""
        self.scope.preconditions.append(precondition)
        normal = self.normal_form(precondition.formula)
        if normal is None or len(normal.free_symbols) != 1:
            return
        narrowed = self.region.given(normal, precondition.signs)
        if narrowed is None:
            refuse("has conditions that contradict each other")
        [variable] = normal.free_symbols
        interval = narrowed.interval[variable]
        self._narrow(variable, interval)
        for total in list(self.scope.totals) if interval.is_point else []:
            if total.value == variable and total.summand != 1:
                self.has_total(total.summand, read(variable, narrowed))

    def know_at(self, places: dict[Expr, Expr], general: set[Expr], known_at: Collection[Expr] = ()) -> None:
        """What is known of the `general` variables everywhere is known of their values at one place.

        `places` has those values. What is only about the variables `known_at` has been noted before.
        """
        for known in list(self.scope.preconditions):
            variables = known.formula.free_symbols & general
            if variables <= places.keys() and not variables.issubset(known_at):
                self.know(replace(known, relation=known.relation.substituted(places)))

    def require(self, label: str, relation: Relation, is_side_condition: bool = False) -> None:
        self.obligations.append(Obligation(label, relation, self.setting, is_side_condition))

    def require_finite(self, formula: Formula, label: str) -> None:
        if self.normal_form(formula) is None:
            self.require(label, Relation(sympy.S.Zero, formula, ANY), is_side_condition=True)

    def is_evident(self, relation: Relation) -> bool:
        normal = self.normal_form(relation.formula)
        return normal is not None and self.region.signs(normal) <= relation.signs

    def _narrow(self, variable: Expr, interval: ExactInterval) -> None:
        narrowed = self.scope.intervals[variable] & interval
        if narrowed.is_empty:
            refuse("has conditions that contradict each other")
        self.scope.intervals[variable] = narrowed


def _also_given(obligation: Obligation, precondition: Precondition) -> Obligation:
    setting = obligation.setting
    return replace(obligation, setting=replace(setting, preconditions=(*setting.preconditions, precondition)))


def inequalities_first(conditions: list[Relation]) -> list[Relation]:
    """In this order, x > 0 and Σx = 1 show that x ≤ 1."""
    return sorted(conditions, key=lambda relation: relation.signs == ZERO)
