"""One learner's regret over the rounds of a simulation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omdcheck.f64.arrays import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """One learner's regret. Each array has an entry for each recorded round."""

    name: str
    parameters: dict[str, Any]
    round: NDArray[np.int64]
    arm: NDArray[np.int64]
    """The comparator: the one arm, for all replicas, against which the mean regret so far is largest."""
    regret: Array
    """The mean over the replicas of Σₜ⟨gₜ, xₜ⟩ − Σₜ gₜ[arm]."""
    standard_error: Array
    """Of that mean. NaN with one replica."""
    low: Array
    high: Array
    """The 10th and 90th percentiles of the replicas."""
    bound: Array
    """The proved bound on the expectation. NaN for a learner that has none."""
