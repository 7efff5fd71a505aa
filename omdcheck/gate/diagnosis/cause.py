"""What a diagnosis returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cause:
    text: str
    """A clause that can follow "Likely cause:"."""
    of_range: bool = False
    """Whether the formula is right, and a number left the range of its type."""
    is_of_timing: bool = False
    """Whether each loss is taken in rightly, but not at the time that the trace gives."""
