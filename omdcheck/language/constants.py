"""What a float means in a claim. The search and the prover have this one rule: only what was written is exact.

A decimal in the user's code means what it says, so `0.1` is a tenth. So do `math.e`, `np.pi`, and a constant of a
module whose formula can be read. Any other float has been rounded by Python where we did not see it.
"""

import math
import numbers
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from omdcheck.inputs import exact_fraction

DOUBT = Fraction(1, 2**41)
"""The relative error that a rounded float may have: 4.5e-13, or 2,048 ulps. That covers exp(t) for any t, and a sum
or a product of a thousand terms."""
WIDE_DOUBT = Fraction(1, 10**6)
"""A difference can lose any number of digits: 1 − 0.99999 keeps 11. So a counterexample may rest on only the first six
of a rounded float. This is a judgement, and no bound."""
SHORT_DIGITS = 12
"""A float has about 16 digits, so one with no more than these is a decimal by chance about once in 10,000 times."""
LARGEST_DENOMINATOR = 10**6
"""Of a fraction that a float may be taken for. A numerator and a denominator then have `SHORT_DIGITS` together."""


class Unsupported(TypeError):
    """A claim uses something that cannot be read exactly. The message gives a remedy."""


class ExactFloat(float):
    """A float that carries the fraction for which it stands."""

    __slots__ = ("fraction",)
    fraction: Fraction


class RunningNumbers(ABC):
    """The numbers with which the running claim computes: those of a backend, or the prover's symbols."""

    def held(self, exact: Fraction) -> Fraction:
        """The value that a float of the claim's plain Python stands for, if this is its exact one."""
        return exact

    @abstractmethod
    def lift(self, number: object) -> Any:
        """A constant as one of them."""

    @abstractmethod
    def call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A function of NumPy, SciPy or `math`, on them or on constants."""

    @abstractmethod
    def pi(self) -> Any: ...

    @abstractmethod
    def as_written(self, number: float) -> Any:
        """The exact number that a plain float was written as, or the float itself if we did not see it being made."""


RUNNING: ContextVar[RunningNumbers | None] = ContextVar("reading", default=None)


def as_written(number: Any) -> Any:
    """Anything but a plain float is returned as it is."""
    is_plain = isinstance(number, float) and not isinstance(number, ExactFloat) and math.isfinite(number)
    return reading.as_written(number) if is_plain and (reading := RUNNING.get()) else number


def fraction(number: object) -> Fraction | None:
    """The exact value of a constant, or None for a plain float."""
    if isinstance(number, float):
        return number.fraction if isinstance(number, ExactFloat) else None
    if isinstance(number, Decimal):
        raise Unsupported("Python rounds the arithmetic of a Decimal. Use a Fraction.")
    if isinstance(number, numbers.Integral | Fraction | str):
        return exact_fraction(number)
    raise Unsupported(f"Expected a number or an array of numbers, got {type(number).__name__}.")


@lru_cache(maxsize=4096)
def decimal(number: float) -> Fraction:
    """The decimal that Python prints for a float."""
    return Fraction(repr(number))


@lru_cache(maxsize=4096)
def is_short(number: float) -> bool:
    """Whether a float is a decimal that one would write. A run of zeros or nines, as in 0.99999999999999, is short."""
    if not math.isfinite(number):
        return False
    digits = _digits(number)
    return len(digits) <= 15 and len(re.sub("0{6,}|9{6,}", "..", digits)) <= SHORT_DIGITS


def _digits(number: float) -> str:
    return "".join(map(str, Decimal(repr(number)).normalize().as_tuple().digits))


@lru_cache(maxsize=4096)
def simplest(number: float) -> Fraction | None:
    """The simplest decimal, binary fraction or ratio that rounds to a finite float, if any is simple."""
    return next(iter(simple_readings(number)), None)


def simple_readings(number: float) -> list[Fraction]:
    """All of those, with the simplest first. Few floats have two, as 9.99999000001e-07 and 1/1000001 are one float."""
    return [reading for _, reading in sorted(_readings(number))]


def _readings(number: float) -> Iterator[tuple[float, Fraction]]:
    """Each simple reading, after the count of the numbers that are as simple."""
    most = 10**SHORT_DIGITS
    binary = Fraction(number)
    if is_short(number):
        yield 10 ** len(_digits(number)), decimal(number)
    has_few_bits = (math.frexp(number)[0] * 2**20).is_integer()
    if has_few_bits:
        yield most, binary
    if number == 0:
        return
    if abs(binary) > 1:
        ratio = binary.limit_denominator(LARGEST_DENOMINATOR)
    else:
        ratio = 1 / (1 / binary).limit_denominator(LARGEST_DENOMINATOR)
    size = abs(ratio.numerator) * ratio.denominator
    if float(ratio) == number and size <= most:
        # The denominator counts for less, since 1/T is likelier than a long decimal.
        yield abs(ratio.numerator) * math.sqrt(ratio.denominator), ratio
    was_rounded_twice = abs(ratio - binary) <= 2 * math.ulp(number) and ratio.denominator.bit_count() > 1
    if was_rounded_twice and 1000 * size <= most:  # as 1 − 1/3 is
        yield most, ratio
