"""What the user says about a run, and its stored form."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.loading import UsageError

TIMES = ("time", "loss_time")
"""These are read only where the user names their columns, since they change what the log means."""
FIELDS = ("arm", "loss", "reward", "p", "propensity", *TIMES)
MOST_ROUNDS = 10**15
"""A float holds every whole number up to here."""
_MOST_DIGITS = 17
"""So many tell any two floats apart."""


@dataclass(frozen=True)
class Settings:
    """The options of `omdcheck audit`. They are checked here, since a stored case may hold anything."""

    kind: str
    parameters: dict[str, str] = field(default_factory=dict)
    """Those of the kind, and `losses`, `accuracy` and `batch`."""
    columns: dict[str, str] = field(default_factory=dict)
    """The log's names for any of `FIELDS`."""
    arms: list[str] = field(default_factory=list)
    """The arms' labels, in the order of the probabilities."""
    first_arm: int | None = None
    first_round: int | None = None
    digits: int | None = None
    loss_digits: int | None = None
    dtype: str = "float64"
    by: str | None = None
    """The column that tells the learners apart."""
    against: str | None = None
    """The source of an oracle."""
    truncated: bool = False
    """Whether the last digits were cut off, and not rounded."""

    def __post_init__(self) -> None:
        rules = {
            "kind": (isinstance(self.kind, str), "a name"),
            "parameters": (_is_dict_of_text(self.parameters), "names with values"),
            "columns": (
                _is_dict_of_text(self.columns) and set(self.columns) <= set(FIELDS),
                f"names for any of {', '.join(FIELDS)}",
            ),
            "arms": (_is_list_of_text(self.arms) and len(self.arms) != 1, "two labels or more"),
            "first_arm": (_is_between(self.first_arm, 0, 1), "0 or 1"),
            "first_round": (_is_between(self.first_round, 1, MOST_ROUNDS), f"from 1 to {MOST_ROUNDS:.0e}"),
            "digits": (_is_between(self.digits, 1, _MOST_DIGITS), f"from 1 to {_MOST_DIGITS}"),
            "loss_digits": (_is_between(self.loss_digits, 1, _MOST_DIGITS), f"from 1 to {_MOST_DIGITS}"),
            "dtype": (self.dtype in list(ACCURACY), " or ".join(ACCURACY)),
            "by": (isinstance(self.by, str | None), "the name of a column"),
            "against": (isinstance(self.against, str | None), "FILE.py:NAME or package.module:NAME"),
            "truncated": (isinstance(self.truncated, bool), "true or false"),
        }
        for name, (is_kept, rule) in rules.items():
            if not is_kept:
                raise UsageError(f"{name.replace('_', '-')} must be {rule}, and is {getattr(self, name)!r:.100}.")
        if "loss_time" in self.columns and "time" not in self.columns:
            raise UsageError("loss_time is compared with the times of the draws. Give --column time=NAME too.")

    def column(self, field: str) -> str:
        """What the log calls a field."""
        return self.columns.get(field, field)

    def stored(self) -> dict[str, Any]:
        """The kind, and each setting that is not the default."""
        default = asdict(Settings(""))
        return {name: value for name, value in asdict(self).items() if value != default[name]}

    @staticmethod
    def from_stored(stored: dict[str, Any]) -> "Settings":
        known = {entry.name: stored[entry.name] for entry in fields(Settings) if entry.name in stored}
        return Settings(known.pop("kind", None), **known)


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _is_dict_of_text(value: object) -> bool:
    return isinstance(value, dict) and _is_list_of_text(list(value.values()))


def _is_between(value: object, low: int, high: int) -> bool:
    return value is None or (isinstance(value, int) and low <= value <= high)
