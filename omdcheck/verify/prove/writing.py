"""A checked proof as numbered steps. Each step states a goal, and says how it follows from later steps."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from omdcheck.verify.prove.notation import EQUALS, RELATIONS, SUM, Math, Notation
from omdcheck.verify.prove.rules.algebra import Expr, derivative, factored
from omdcheck.verify.prove.rules.checker import (
    Assume,
    Cases,
    Checked,
    Concave,
    Evident,
    Goal,
    Least,
    Lemma,
    Logarithms,
    Product,
    Substitute,
    Termwise,
    Use,
)
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled
from omdcheck.verify.prove.rules.region import ANY, Region
from omdcheck.verify.prove.rules.terms import Term
from omdcheck.verify.prove.tracing.record import Obligation, Record

Line = list[str | Math]
"""Our own words, in ASCII, and formulas."""


@dataclass(frozen=True)
class Written:
    """The proof of one statement."""

    heading: str
    """It may have the user's words in it."""
    opening: list[Line]
    steps: list[Line]
    formulas: list[Line] = field(default_factory=list)
    """Of the opening: the goal, and the sums and points that it names."""


def write(heading: str, record: Record, obligation: Obligation, proof: Checked | None) -> Written:
    """Without a proof, it is the goal with all that is known there."""
    writer = _Writer(record, obligation)
    formulas = [line for line in writer.opening() if isinstance(line[-2:][0], Math) and line[-1] == "."]
    if proof is None:
        writer.used.update(dict.fromkeys(range(len(obligation.setting.preconditions))))
    else:
        writer.step(proof, Math("rhs − lhs", r"\mathrm{rhs} - \mathrm{lhs}"))
    return Written(heading, writer.opening(), writer.steps, formulas)


def as_text(proofs: list[Written]) -> str:
    def joined(line: Line) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in line)

    blocks = []
    for proof in proofs:
        steps = [f"{number}. {joined(line)}" for number, line in enumerate(proof.steps, 1)]
        blocks.append("\n".join(filter(None, [proof.heading, *map(joined, proof.opening), *steps])))
    return "\n\n".join(blocks)


def as_latex(proofs: list[Written]) -> str:
    """The user's words go into comments, where they can do no harm."""

    def joined(line: Line) -> str:
        return "".join(part.replace("_", r"\_") if isinstance(part, str) else f"${part.latex}$" for part in line)

    blocks = []
    for proof in proofs:
        comment = [f"% {' '.join(proof.heading.split())}"] if proof.heading else []
        items = [rf"\item {joined(line)}" for line in proof.steps]
        steps = [r"\begin{enumerate}", *items, r"\end{enumerate}"] if items else []
        blocks.append("\n".join([*comment, *map(joined, proof.opening), *steps]))
    return "\n\n".join(blocks)


class _Writer:
    def __init__(self, record: Record, obligation: Obligation) -> None:
        self.steps: list[Line] = []
        self.used: dict[int, None] = {}
        """The preconditions that the steps use, in that order."""
        self._record = record
        self._relation = obligation.relation
        self._setting = obligation.setting
        self._notation = Notation(frozenset(record.coordinates), record.points)

    def opening(self) -> list[Line]:
        """The goal, what is known, and the names in both."""
        lines = self._definitions(self._setting.region.inside)
        if lines != self._definitions(self._setting.region):
            lines.append(["At an end of a range these formulas differ. The steps take it as a case of its own."])
        return lines

    def _definitions(self, region: Region) -> list[Line]:
        notation = self._notation
        lines: list[Line] = [["To prove: ", notation.relation(self._relation, region), "."]]
        named = set(self._relation.formula.free_symbols)
        for number, index in enumerate(self.used, 1):
            known = self._setting.preconditions[index]
            named |= known.formula.free_symbols
            source = f"the lemma {known.lemma}" if known.lemma else known.source.value
            lines.append([f"Fact {number}, by {source}: ", notation.relation(known.relation, region), "."])
        names: list[Line] = []
        for variable, definition in reversed(self._record.definitions.items()):
            if variable not in named:
                continue
            named.update(*[formula.free_symbols for formula in definition.mentions])
            if definition.summand is not None:
                named |= definition.summand.free_symbols
                summand = notation.as_computed(definition.summand, region, brackets=True)
                names.insert(0, ["Here ", notation.formula(variable) + EQUALS + SUM + summand, "."])
            elif definition.meaning:
                names.insert(0, ["Here ", notation.formula(variable), f" {definition.meaning}."])
        points = [point for point in self._record.points if point.free_symbols <= named]
        return lines + names + [["Here ", notation.definition(point, region), "."] for point in points]

    def step(self, proof: Checked, name: Math) -> str:
        """Write a goal and what it rests on, and return its number. `name` stands for a formula that needs cases."""
        while isinstance(proof.rule, Assume) and proof.premises:  # the precondition shows among the conditions
            proof = proof.premises[0]
        line = self._statement(proof.goal, name)
        self.steps.append(line)
        number = str(len(self.steps))
        line += self._reason(proof, name)
        return number

    def _statement(self, goal: Goal, name: Math) -> Line:
        formula, variables = name, goal.formula.free_symbols
        with suppress(Unsettled, Undefined):
            formula, variables = self._notation.formula(goal.expr), variables | goal.expr.free_symbols
            if isinstance(goal.formula, Term) and goal.expr == 0:
                formula = self._notation.as_computed(goal.formula, goal.region)
        conditions = [
            self._notation.range(variable, interval)
            for variable, interval in goal.region.intervals
            if variable in variables and interval != self._setting.region.interval.get(variable)
        ]
        for fact, signs in goal.region.facts:
            if signs in RELATIONS and fact.free_symbols & variables:
                conditions.append(self._notation.formula(fact) + RELATIONS[signs])
        stated: Line = [formula + RELATIONS[goal.signs]]
        return [*stated, " where ", *_listed(conditions), ". "] if conditions else [*stated, ". "]

    def _reason(self, proof: Checked, name: Math) -> Line:
        show = self._notation.formula
        match proof.rule:
            case Evident() if proof.goal.expr == 0:
                return ["The terms cancel."]
            case Evident():
                return ["The sign of each factor is evident."]
            case Assume():
                return ["The claim's preconditions rule this case out."]
            case Use(index, multiplier):
                self.used[index] = None
                fact = f"fact {list(self.used).index(index) + 1}"
                taken: Line = [] if multiplier == 1 else [show(multiplier, brackets=True), " times "]
                rest, *factor = proof.premises
                signs = [premise for premise in factor if not isinstance(premise.rule, Evident)]
                line: Line = ["Take away ", *taken, f"the slack of {fact}, which leaves ", *self._mention(rest, name)]
                return [*line, ".", *[f" That factor has its sign by step {self.step(each, name)}." for each in signs]]
            case Cases():
                return self._cases(proof, name)
            case Lemma():
                numbers = [self.step(premise, name) for premise in proof.premises]
                return [f"By step {numbers[0]}, and then step {numbers[-1]}."]
            case Product():
                a, b = proof.premises
                return ["It is ", *self._mention(a, name), " times ", *self._mention(b, name), "."]
            case Logarithms(a, b):
                compared: Line = ["Compare the logarithms of ", show(a), " and ", show(b)]
                return [*compared, f": step {self.step(proof.premises[0], name)}."]
            case Termwise():
                return self._termwise(proof, proof.rule)
            case Least(t, a):
                return self._least(proof, t, a, name)
            case Concave(t):
                low, high, defined, curvature = proof.premises
                ends: Line = [
                    "At the ends it is ",
                    *self._mention(low, name),
                    " and ",
                    *self._mention(high, name),
                    ".",
                ]
                concave: Line = [
                    "It is concave in ",
                    show(t),
                    ": its second derivative is ",
                    *self._negated(curvature, name),
                ]
                return [*concave, ". ", *ends, *self._sides([defined], name)]
            case Substitute(_, w, h):
                *inside, substituted = proof.premises
                ranges = [premise for premise in inside if not isinstance(premise.rule, Evident)]
                put: Line = ["Put ", show(w) + EQUALS + show(h), f": step {self.step(substituted, name)}."]
                return put + [f" Its range is from step {self.step(premise, name)}." for premise in ranges]

    def _mention(self, proof: Checked, name: Math) -> Line:
        """A formula whose sign is evident, in place. Any other gets a step."""
        if not isinstance(proof.rule, Evident):
            return [f"the formula of step {self.step(proof, name)}"]
        shown = self._notation.formula(proof.goal.expr)
        return [shown if proof.goal.expr.is_Rational else shown + RELATIONS[proof.goal.signs]]

    def _negated(self, proof: Checked, name: Math) -> Line:
        if not isinstance(proof.rule, Evident):
            return ["minus ", *self._mention(proof, name)]
        sign = RELATIONS[frozenset(-each for each in proof.goal.signs)]
        return [self._notation.formula(factored(-proof.goal.expr).expr) + sign]

    def _sides(self, defined: list[Checked], name: Math) -> Line:
        needed = [premise for premise in defined if not isinstance(premise.rule, Evident)]
        return [f" It has no pole on the way, by step {self.step(premise, name)}." for premise in needed]

    def _cases(self, proof: Checked, name: Math) -> Line:
        def cuts_and_leaves(proof: Checked) -> tuple[list[Expr], list[Checked]]:
            if not isinstance(proof.rule, Cases):
                return [], [proof]
            parts = [cuts_and_leaves(premise) for premise in proof.premises]
            cuts = [proof.rule.h, *(cut for inner, _ in parts for cut in inner)]
            return cuts, [leaf for _, leaves in parts for leaf in leaves]

        cuts, leaves = cuts_and_leaves(proof)
        with suppress(Unsettled, Undefined):
            if all(isinstance(leaf.rule, Evident) and leaf.goal.expr == proof.goal.expr for leaf in leaves):
                shown = [self._notation.formula(cut) for cut in dict.fromkeys(cuts)]
                return ["Cut at the zeros of ", *_listed(shown), ". On each piece the sign of each factor is evident."]
        return ["By cases: steps ", *_listed([self.step(leaf, name) for leaf in leaves]), "."]

    def _termwise(self, proof: Checked, rule: Termwise) -> Line:
        rest, summand = proof.premises
        line: Line = []
        for multiplier, total in zip(rule.multipliers, self._setting.totals):
            if total.value not in self._setting.named_totals and multiplier != 0:
                point = SUM + self._notation.as_computed(total.summand, proof.goal.region, brackets=True)
                value = self._notation.formula(total.value)
                zero = Math(f"({point.text} − {value.text})", rf"\left({point.latex} - {value.latex}\right)")
                line += ["Add ", self._notation.formula(multiplier, brackets=True), " times ", zero, ", which is 0. "]
        term = Math("Each term of the sum", r"\text{Each term of the sum}")
        line += ["It is the sum over the coordinates of the formula of step ", self.step(summand, term)]
        if not (isinstance(rest.rule, Evident) and rest.goal.expr == 0):
            line += [", plus ", *self._mention(rest, term)]
        return [*line, "."]

    def _least(self, proof: Checked, t: Expr, a: Expr, name: Math) -> Line:
        show = self._notation.formula
        at_point, *others = proof.premises
        line: Line = ["It is least at ", show(t) + EQUALS + show(a), ", where it is ", *self._mention(at_point, name)]
        for slope in [premise for premise in others if premise.goal.signs != ANY]:
            if slope.goal.formula == derivative(proof.goal.expr, t):
                line += [". Above that, its derivative is ", *self._mention(slope, name)]
            else:
                line += [". Below that, its derivative is ", *self._negated(slope, name)]
        return [*line, ".", *self._sides([premise for premise in others if premise.goal.signs == ANY], name)]


def _listed(items: Sequence[str | Math]) -> Line:
    line: Line = []
    for index, item in enumerate(items):
        if index:
            line.append(" and " if index == len(items) - 1 else ", ")
        line.append(item)
    return line
