"""The reference in float64: stable, batched, and built on NumPy alone. `omdcheck.mp` has the same names."""

from omdcheck.f64.bandits import INF, BanditFTRL, BanditOMD, Exp3, Exp3Gamma, Exp3IX, LogBarrierBandit, TsallisINF
from omdcheck.f64.experts import (
    FTRL,
    OMD,
    AdaGrad,
    AdaHedge,
    AnytimeHedge,
    FixedShare,
    Hedge,
    OptimisticHedge,
    ProjectedGradient,
)
from omdcheck.f64.learner import restore
from omdcheck.f64.mirror import bregman, mirror_step, omd_step, project
from omdcheck.f64.regularizers import Euclidean, LogBarrier, NegativeEntropy, Tsallis
from omdcheck.f64.sets import Ball, Box, Simplex
from omdcheck.f64.tuning import exp3_bound, exp3_eta, hedge_bound, hedge_eta, inf_bound, inf_eta

__all__ = [
    "FTRL", "INF", "OMD", "AdaGrad", "AdaHedge", "AnytimeHedge", "Ball", "BanditFTRL", "BanditOMD", "Box", "Euclidean",
    "Exp3", "Exp3Gamma", "Exp3IX", "FixedShare", "Hedge", "LogBarrier", "LogBarrierBandit", "NegativeEntropy",
    "OptimisticHedge", "ProjectedGradient", "Simplex", "Tsallis", "TsallisINF", "bregman", "exp3_bound", "exp3_eta",
    "hedge_bound", "hedge_eta", "inf_bound", "inf_eta", "mirror_step", "omd_step", "project", "restore",
]  # fmt: skip
