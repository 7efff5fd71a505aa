"""The regret engine, which `simulate`, `expected_regret` and the gate share.

`adversaries` sets the losses, `play` runs a learner against them, and `betting` tests what is claimed of the regrets.
"""

from omdcheck.simulate.curve import Curve
from omdcheck.simulate.players import Player
from omdcheck.simulate.results import Interrupted, Simulation
from omdcheck.simulate.run import simulate

__all__ = ["Curve", "Interrupted", "Player", "Simulation", "simulate"]
