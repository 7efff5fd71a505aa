"""How many digits a log's numbers were written with, and so how far each may be from the learner's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.audit.log import BanditLog
from omdcheck.gate.audit.settings import AuditSettings

ALL = 14
"""More digits than this are not told apart: scaling by a power of ten may move the fifteenth."""
USUAL = 4
"""The digits of a log that does not show them: the fewest that common programs print by default."""
SHORT = 2
"""Losses such as 1, 0.5 and 0.25 have at most this many digits, and are likely to be exact."""
_SHOWS_FLOAT32 = 8
"""With fewer digits than this, nearly every number may be a float32 value."""
_SMALLEST_READ = 1e-290
"""The digits of a smaller number are not counted, since the power of ten that scales it would overflow."""
_CELL_DECIMALS = 9
_CELL_EXPONENT = -4
_CELL_SIGNIFICANT = 6
"""A spreadsheet's General format has 11 characters: 0.000123457 down to 1e-4, and below that 1.23457E-05."""
_AT_ONCE = 2**17
"""Numbers. It bounds the memory of the working arrays."""


@dataclass(frozen=True)
class WrittenDigits:
    """The most significant digits and the most decimals that any of some numbers has."""

    significant: int
    decimals: int
    float32: bool
    """Whether every number may be a float32 value in print."""
    spreadsheet: bool
    """Whether every number fits a spreadsheet's General format."""

    def error(self, values: Array) -> Array:
        """Half a unit in the last place.

        A writer keeps either so many significant digits or so many decimals, and may drop final zeros. Whichever it
        is, it kept at least as many as were seen, so the larger of the two half-units is a bound. A spreadsheet
        keeps decimals of large numbers and significant digits of small ones, so it has a half-unit of its own.

        A number that was stored as float32 was rounded twice: by half a float32 step, and then in print. The shortest
        print that reads back has no fixed digits, and errs by its distance from the nearest float32.
        """
        exponents = _exponent(values)
        last_place = np.maximum(exponents + 1 - self.significant, -self.decimals)
        if self.spreadsheet:
            last_place = np.maximum(last_place, _last_place_in_cell(exponents))
        in_print = 0.5 * 10.0**last_place
        if not self.float32:
            return in_print
        stored = values.astype(np.float32)
        half_step = np.spacing(abs(stored)).astype(float) / 2
        return np.maximum(in_print, abs(stored - values)) + half_step

    def at_least(self, digits: int) -> "WrittenDigits":
        return replace(
            self,
            significant=max(self.significant, digits),
            decimals=max(self.decimals, digits),
            spreadsheet=self.spreadsheet and digits <= _CELL_DECIMALS,
        )

    def __str__(self) -> str:
        if self.float32 and self.significant >= _SHOWS_FLOAT32:
            return "float32 values"
        if self.significant >= ALL:
            return f"{ALL} digits or more"
        if self.spreadsheet and self.significant > _CELL_SIGNIFICANT and self.decimals > _CELL_DECIMALS:
            return f"{_CELL_DECIMALS} decimals, or {_CELL_SIGNIFICANT} significant digits in small numbers"
        if self.decimals <= self.significant:
            return "1 decimal" if self.decimals == 1 else f"{self.decimals} decimals"
        return "1 significant digit" if self.significant == 1 else f"{self.significant} significant digits"


@dataclass(frozen=True)
class LogPrecision:
    """The digits of each kind of number in a file. One program wrote it, so they hold for all its learners."""

    p: WrittenDigits
    feedback: WrittenDigits | None
    """None if the losses are exact."""
    propensities: WrittenDigits | None
    """Of those that stand beside full distributions."""
    is_truncated: bool

    def of_probabilities(self, written: Array, digits: WrittenDigits) -> tuple[Array, Array]:
        """The middle of the range in which each true value lies, and half the width of that range."""
        error = digits.error(written)
        return (written + error if self.is_truncated else written), error

    def feedback_error(self, written: Array) -> Array | None:
        """A truncated log may have rounded its losses all the same, so they get a whole unit to either side."""
        if self.feedback is None:
            return None
        return self.feedback.error(written) * (2 if self.is_truncated else 1)


def precision(logs: Sequence[BanditLog], settings: AuditSettings) -> LogPrecision:
    p = _of_probabilities([log.p for log in logs], settings.digits)
    beside = [log.propensities for log in logs if log.propensities is not None]
    propensities = _of_probabilities(beside, settings.digits) if beside else None
    shown = seen(*(log.feedback for log in logs))
    are_exact = settings.loss_digits is None and shown.significant <= SHORT and shown.decimals < p.significant
    feedback = None if are_exact else shown.at_least(settings.loss_digits or 0)
    return LogPrecision(p, feedback, propensities, settings.truncated)


def _of_probabilities(arrays: list[Array], stated: int | None) -> WrittenDigits:
    """A learner that never moves from 0.1 shows one digit, and ±0.05 would hide that fault.

    So probabilities that are all equal are taken to have dropped their final zeros.
    """
    are_all_equal = all(array.min() == array.max() for array in arrays)
    return seen(*arrays).at_least(stated or (USUAL if are_all_equal else 0))


def seen(*arrays: Array) -> WrittenDigits:
    """The digits of some numbers, told from their values, so that all formats are treated alike. NaN is left out."""
    significant = 1
    decimals = 0
    float32 = True
    spreadsheet = True
    for values in _magnitudes(arrays):
        exponents = _exponent(values)
        lengths = _significant_digits(values, exponents)
        significant = max(significant, int(lengths.max(initial=1)))
        last_places = exponents + 1 - lengths
        decimals = max(decimals, -int(last_places.min(initial=0)))
        spreadsheet = spreadsheet and bool((last_places >= _last_place_in_cell(exponents)).all())
        last_units = 10.0**last_places
        with np.errstate(over="ignore"):
            float32 = float32 and bool((abs(values.astype(np.float32) - values) < last_units).all())
    return WrittenDigits(significant, decimals, float32, spreadsheet)


def _last_place_in_cell(exponents: Array) -> Array:
    """The power of ten of the last digit that a spreadsheet keeps."""
    return np.where(exponents >= _CELL_EXPONENT, -_CELL_DECIMALS, exponents + 1 - _CELL_SIGNIFICANT)


def _magnitudes(arrays: Sequence[Array]) -> Iterator[Array]:
    for array in arrays:
        rows = max(1, _AT_ONCE * len(array) // array.size)
        for start in range(0, len(array), rows):
            part = np.abs(array[start : start + rows])
            yield part[part > _SMALLEST_READ]


def _significant_digits(values: Array, exponents: Array) -> Array:
    """Write each with all its digits as a whole number, and take off the final zeros, by halves."""
    mantissas = np.rint(values * 10.0 ** (ALL - 1 - exponents)).astype(np.int64)
    lengths = np.full(values.shape, float(ALL))
    for zeros in (8, 4, 2, 1):
        ends_in_zeros = mantissas % 10**zeros == 0
        mantissas[ends_in_zeros] //= 10**zeros
        lengths[ends_in_zeros] -= zeros
    return lengths


def _exponent(values: Array) -> Array:
    """The power of ten of the first digit."""
    return np.floor(np.log10(np.maximum(np.abs(values), np.finfo(float).tiny)))
