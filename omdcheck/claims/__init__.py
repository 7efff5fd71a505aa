"""The built-in statements, one function each. Numbers are those of the statements in docs/claims/built-in.md."""

SECTIONS = {
    "general": "Any regularizer",
    "entropy": "The entropy: Hedge and Exp3",
    "tsallis": "The Tsallis entropy: INF",
    "errata": "Lines that are false as printed",
    "experts": "The family: full information",
    "bandits": "The family: bandits",
    "long_runs": "Expected and high-probability bounds at long horizons",
    "deployed": "Priors, late feedback and hybrid regularizers",
    "convex": "Boxes, balls and the whole space",
    "descent": "The regret of gradient descent",
}
"""The modules of claims, in the lecture's order."""

FOUR_PROPERTIES = {
    "The generalized Pythagorean inequality": ("generalized_pythagoras", "euclidean_pythagoras", "pythagoras_on_a_box"),
    "The three-point identity": ("three_point_identity", "euclidean_three_points"),
    "z ≤ x for nonnegative losses": ("z_below_x", "euclidean_z_below_x", "z_below_x_on_a_box"),
    "The per-round regret inequality": (
        "per_round_regret",
        "entropy_per_round",
        "exp3_per_round",
        "tsallis_per_round",
        "inf_per_round",
        "euclidean_per_round",
        "per_round_on_a_box",
    ),
}
"""The claims with which a report leads."""
