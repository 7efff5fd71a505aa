"""NumPy as the witness of a verdict.

`refuted` and `proved` rest on our reading of the claim's Python. So before either is given, the function runs as it
was written, on plain arrays, at a few ordinary points, and its sides must agree with ours. The counterexample is not
among those points, since float64 may rightly differ there.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass
from types import FunctionType
from typing import Any, cast

import numpy as np

from omdcheck.inputs import DomainError
from omdcheck.language.arithmetic import Arithmetic
from omdcheck.language.backend import TooCostly
from omdcheck.language.definition import DEFAULT_RANGES, Definition, Inputs
from omdcheck.language.domain import Domain, Options, Points, Reals, Regularizers, Sizes
from omdcheck.language.floats import Floats
from omdcheck.language.own_code import OwnCode
from omdcheck.language.rationals import Integer
from omdcheck.language.reference import ClaimedLearner, ClaimedSet, Psi
from omdcheck.language.runs import Runs
from omdcheck.language.statement import Statement
from omdcheck.language.timing import MOST_SECONDS, time_limit
from omdcheck.language.value import Value
from omdcheck.mp.balls import ONE_THREAD

POINTS = 5
"""How many are compared."""
MOST_DRAWS = 200
"""Preconditions may leave most points outside the domain."""
GROSS = 1e-6
"""Two sides differ grossly if they do in the first six digits, which rounding seldom reaches at an ordinary point."""
NEGLIGIBLE = 1e-12
"""What rounding leaves where ordinary numbers cancel."""
SHAKE = 1e-13
SHAKEN_RUNS = 3
NOISE_FACTOR = 100
"""Where larger numbers cancel, the plain run is repeated with its inputs shaken in their last digits. A difference
counts only if it is this many times what that moves."""

Statements = dict[str, Statement]


def objection(claim: Definition, fixed: Mapping[str, Any] | None = None) -> str | None:
    """How our reading differs from NumPy's, in a sentence or two, if it does at most ordinary points.

    `fixed` holds some discrete arguments, and a regularizer by its name. Where plain NumPy gives no value to compare,
    as when it overflows, it has no objection.
    """
    agreements, differences = 0, []
    for run in _plain_runs(claim, fixed or {}):
        with suppress(NothingCompared):
            if difference := run.difference():
                differences.append(difference)
            else:
                agreements += 1
        if max(agreements, len(differences)) > POINTS / 2:
            break
    if len(differences) <= agreements:
        return None
    return (
        f"{claim.place}: omdcheck may have misread this claim. On plain NumPy, {differences[0]}. "
        "Make it a function of its arguments alone, with no random numbers and no state kept between calls."
    )


class NothingCompared(Exception):
    """Neither reading gave a finite value that the other gave too."""


@dataclass(frozen=True)
class PlainRun:
    """A claim at one ordinary case. Its statements are None where the case is outside the domain."""

    claim: Definition
    case: Inputs
    plain: Statements | None
    ours: Statements | None
    """From our reading, in float64."""
    ignores_preconditions: bool
    """No ordinary point meets an equation. So where one is a precondition, the sides are compared without it."""

    def difference(self) -> str | None:
        """How the two differ grossly, as a clause. Raises `NothingCompared`."""
        if self.plain is None and self.ours is None:
            raise NothingCompared
        if self.plain is None or self.ours is None:
            return "its preconditions hold at other points"
        plain = _sides(self.plain)  # It has no statement of what a run keeps.
        ours = _sides({label: each for label, each in self.ours.items() if label in self.plain or not each.rounds})
        if {name: side.size for name, side in plain.items()} != {name: side.size for name, side in ours.items()}:
            return "it makes other statements"
        if not any((np.isfinite(plain[name]) & np.isfinite(ours[name])).any() for name in plain):
            raise NothingCompared
        if _gross_difference(plain, ours, []) is None:
            return None
        return _gross_difference(plain, ours, list(self._shaken()))

    def _shaken(self) -> Iterator[dict[str, Any]]:
        rng = np.random.default_rng(0)
        reals = [name for name, domain in self.claim.domains.items() if isinstance(domain, Reals)]
        for _ in range(SHAKEN_RUNS):
            factors = {name: rng.uniform(1 - SHAKE, 1 + SHAKE, np.shape(self.case[name])) for name in reals}
            case = self.case | {name: self.case[name] * factor for name, factor in factors.items()}
            with suppress(Exception):
                yield _sides(_as_written(self.claim, case, self.ignores_preconditions))


def _sides(statements: Statements) -> dict[str, Any]:
    sides = {}
    for label, statement in statements.items():
        both = np.broadcast_arrays(np.array(statement.lhs, float), np.array(statement.rhs, float))
        for side, numbers in zip(("left", "right"), both) if both[0].size else ():
            sides[f"the {side} side of {f'“{label}”' if label else 'its ' + statement.relation}"] = numbers.ravel()
    return sides


def _gross_difference(plain: dict[str, Any], ours: dict[str, Any], shaken: list[dict[str, Any]]) -> str | None:
    for name, a in plain.items():
        b = ours[name]
        with np.errstate(all="ignore"):  # ∞ and NaN differ from nothing
            noise = sum(abs(each[name] - a) for each in shaken if np.shape(each.get(name, ())) == a.shape)
            differs = abs(a - b) > GROSS * (abs(a) + abs(b)) + NEGLIGIBLE + NOISE_FACTOR * noise
        if differs.any():
            return f"{name} is {a[differs][0]:.6g} at a point where omdcheck reads {b[differs][0]:.6g}"
    return None


def _plain_runs(claim: Definition, fixed: Mapping[str, Any]) -> Iterator[PlainRun]:
    rng = np.random.default_rng(0)
    for draw in range(MOST_DRAWS):
        case = _ordinary_case(claim, fixed, rng, draw)
        backend = Floats()
        backend.assumes_equations = backend.rounds_fractions = True
        ours = plain = None
        try:
            with suppress(DomainError):
                ours = claim.run(backend, claim.as_batch(case))
            ignores_preconditions = ours is not None and bool(backend.equations)
            with suppress(DomainError, ZeroDivisionError):
                plain = _as_written(claim, case, ignores_preconditions)
        except (Exception, TooCostly):  # The case has no value in float64, which is no evidence either way.
            continue
        yield PlainRun(claim, case, plain, ours, ignores_preconditions)


def _as_written(claim: Definition, case: Inputs, ignores_preconditions: bool) -> Statements:
    m = PlainArithmetic(ignores_preconditions)
    with ONE_THREAD, closing(OwnCode(None)) as own_code:
        own_code.adopt(cast(FunctionType, claim.function))  # so that the run leaves nothing in a cache
        with np.errstate(all="ignore"), time_limit(MOST_SECONDS):
            arguments = claim.arguments(Arithmetic(Floats()), claim.as_batch(case))
            statements = claim.statements(m, {name: _plain(value) for name, value in arguments.items()})
    if not _sides(statements):
        raise DomainError("it states nothing")
    return statements


# The plain `m`


def _forwarded(name: str) -> Callable[..., Any]:
    return lambda self, *others: _plain(getattr(self._inner, name))(*others)


class Plain:
    """A regularizer, a feasible set, a learner or `m` itself, which gives plain floats and arrays."""

    __array_ufunc__ = None  # so that `weights * psi` comes to `__rmul__`

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return _plain(getattr(self._inner, name))

    def __deepcopy__(self, memo: object = None) -> "Plain":
        return Plain(copy(self._inner))

    __copy__ = __deepcopy__
    __add__, __radd__ = _forwarded("__add__"), _forwarded("__radd__")
    __mul__, __rmul__ = _forwarded("__mul__"), _forwarded("__rmul__")
    __truediv__ = _forwarded("__truediv__")


class PlainArithmetic(Runs, Plain):
    def __init__(self, ignores_preconditions: bool = False) -> None:
        super().__init__(Arithmetic(Floats()))
        self._ignores_preconditions = ignores_preconditions

    def assume(self, condition: object) -> None:
        if not self._ignores_preconditions:
            self._inner.assume(condition)


def _plain(thing: Any) -> Any:
    """What a claim gets in place of something of ours."""
    if isinstance(thing, Value):
        return thing.data[..., 0].copy()[()]
    if isinstance(thing, Psi | ClaimedSet | ClaimedLearner):
        return Plain(thing)
    if callable(thing):
        return lambda *args, **named: _plain(thing(*map(_inner, args), **{k: _inner(v) for k, v in named.items()}))
    return int(thing) if isinstance(thing, Integer) else thing


def _inner(thing: Any) -> Any:
    """What `m` gets in place of something of the claim's."""
    if isinstance(thing, Plain):
        return thing._inner
    return (lambda *args: thing(*map(_plain, args))) if callable(thing) else thing


# Ordinary points


def _ordinary_case(claim: Definition, fixed: Mapping[str, Any], rng: np.random.Generator, draw: int) -> Inputs:
    sizes = {}
    for axis in DEFAULT_RANGES:
        if bounds := claim.range(axis):
            low, high = bounds
            sizes[axis] = min(low + (draw + 1) % 3, high or low + 2)
    return {name: _ordinary(domain, fixed.get(name), rng, sizes) for name, domain in claim.domains.items()}


def _ordinary(domain: Domain, fixed: Any, rng: np.random.Generator, sizes: Sizes) -> Any:
    shape = [sizes[axis] for axis in domain.axes]
    match domain:
        case Points():
            return rng.uniform(0.1, 1, shape).tolist()
        case Reals(low=low, high=high):
            return rng.uniform(*_ordinary_range(low, high, 10 ** rng.uniform(-1, 2)), shape).tolist()
        case Regularizers(choices=choices):
            name = fixed or list(choices)[rng.integers(len(choices))]
            return [name, float(rng.choice([0.25, 0.5, 0.875, 1]))] if name == "Tsallis" else [name]
        case Options(values=range() as values) if fixed is None:
            low, high = _ordinary_range(values[0], values[-1], int(10 ** rng.uniform(1, 2)))
            return int(rng.integers(low, high + 1))
    return domain.at(domain.sample(rng, sizes, 1), 0) if fixed is None else fixed


def _ordinary_range(low: Any, high: Any, reach: float) -> tuple[Any, Any]:
    """The part of a range around its point nearest to 0, where preconditions tend to hold and little is lost."""
    centre = min(max(0, low), high)
    reach *= max(abs(centre), 1)
    return max(low, centre - reach), min(high, centre + reach)
