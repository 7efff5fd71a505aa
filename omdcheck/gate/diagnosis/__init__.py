"""Names the likely cause of a failure where the evidence shows it, and says nothing otherwise.

It works on traces and plain values, so the gate and the audit share it. docs/contributing/judge.md gives the method.

- `update`: why a trace breaks its law. It tries the wrong laws of `suspects`, `other_kinds` and `late` on a `window` of
  the trace, and then looks for `symptoms`.
- `float_range`: weights that overflow or underflow.
- `sampler` and `functions`: wrong draws, and wrong results of a function.
- `consequences`: what a small error goes on to do, and whether a looser accuracy would allow it.
"""

from omdcheck.gate.diagnosis.consequences import looser_accuracy, what_follows
from omdcheck.gate.diagnosis.float_range import of_range
from omdcheck.gate.diagnosis.functions import FunctionCall, of_function
from omdcheck.gate.diagnosis.other_kinds import which_kind
from omdcheck.gate.diagnosis.sampler import of_counts, of_draws, of_propensity, of_sampler
from omdcheck.gate.diagnosis.update import of_update
from omdcheck.gate.diagnosis.window import ENOUGH, WINDOW, Cause

__all__ = [
    "ENOUGH",
    "WINDOW",
    "Cause",
    "FunctionCall",
    "looser_accuracy",
    "of_counts",
    "of_draws",
    "of_function",
    "of_propensity",
    "of_range",
    "of_sampler",
    "of_update",
    "what_follows",
    "which_kind",
]
