"""What a claim returns: `leq` and `eq`."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Statement:
    relation: str
    lhs: Any
    rhs: Any
    rounds: tuple[int, ...] = ()
    """If a run states it, the round of each row of the sides. Round 0 is the start."""

    def place(self, index: int) -> str:
        """Where the entry of the sides with this flat index is."""
        if not self.rounds:
            return f"coordinate {index}" if self.lhs.size > 1 else ""
        t = self.rounds[index * len(self.rounds) // self.lhs.size]
        return f"in round {t:,}" if t else "at the start"

    def __bool__(self) -> bool:
        raise TypeError("leq and eq are decided after the claim returns. To state several, return a list of them.")


Statements = Statement | list[Statement] | dict[str, Statement]


def leq(lhs: Any, rhs: Any) -> Statement:
    """lhs ≤ rhs, for scalars, or for arrays coordinate by coordinate."""
    return Statement("≤", _as_it_is_now(lhs), _as_it_is_now(rhs))


def eq(lhs: Any, rhs: Any) -> Statement:
    """lhs = rhs, for scalars, or for arrays coordinate by coordinate."""
    return Statement("=", _as_it_is_now(lhs), _as_it_is_now(rhs))


def _as_it_is_now(side: Any) -> Any:
    """A later assignment to an array or a list must not change what was stated."""
    if isinstance(side, list | tuple):
        return [_as_it_is_now(item) for item in side]
    return copy(side) if hasattr(type(side), "ndim") else side


def by_label(result: Any) -> dict[str, Any]:
    if isinstance(result, dict):
        return {str(label): part for label, part in result.items()}
    if isinstance(result, list | tuple | Iterator):
        return {f"part {i}": part for i, part in enumerate(result, 1)}
    return {"": result}
