"""What a run of each learner must satisfy: its update and its guarantees, in intervals that allow for rounding."""
