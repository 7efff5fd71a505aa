"""The named checks of the gate.

`table` lists them. Each applies one rule to the runs of some `scenarios`, which are made with `scripts`. The rules are
in `validity`, `sampling`, `behaviour`, `formula` and `change`. A rule fails only for its own reason: `trial.apply` adds
a run's breakdown.
"""
