"""The reference in high precision: the textbook formulas, on mpmath. `omdcheck.f64` has the same names."""

from omdcheck.mp.bandits import INF, BanditFTRL, BanditOMD, Exp3, Exp3Gamma, Exp3IX, LogBarrierBandit, TsallisINF
from omdcheck.mp.context import precision
from omdcheck.mp.experts import (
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
from omdcheck.mp.learner import restore
from omdcheck.mp.mirror import bregman, mirror_step, omd_step, project
from omdcheck.mp.regularizers import Euclidean, LogBarrier, NegativeEntropy, Tsallis
from omdcheck.mp.sets import Ball, Box, Simplex
from omdcheck.mp.tuning import exp3_bound, exp3_eta, hedge_bound, hedge_eta, inf_bound, inf_eta

__all__ = [
    "FTRL", "INF", "OMD", "AdaGrad", "AdaHedge", "AnytimeHedge", "Ball", "BanditFTRL", "BanditOMD", "Box", "Euclidean",
    "Exp3", "Exp3Gamma", "Exp3IX", "FixedShare", "Hedge", "LogBarrier", "LogBarrierBandit", "NegativeEntropy",
    "OptimisticHedge", "ProjectedGradient", "Simplex", "Tsallis", "TsallisINF", "bregman", "exp3_bound", "exp3_eta",
    "hedge_bound", "hedge_eta", "inf_bound", "inf_eta", "mirror_step", "omd_step", "precision", "project", "restore",
]  # fmt: skip
