"""The functions that can be gated."""

from omdcheck.catalog import vectors
from omdcheck.catalog.kinds import FunctionKind
from omdcheck.catalog.laws import functions as laws
from omdcheck.catalog.learners import Q

FUNCTIONS = (
    FunctionKind(
        name="kl",
        vectors=("x", "y"),
        statement="The result is Σ xᵢ ln(xᵢ/yᵢ), with 0 ln 0 = 0",
        is_projection=False,
        law=laws.kl,
        ordinary={"values": vectors.pair, "zeros": vectors.pair_with_zeros},
        extreme={"tiny": vectors.pair_with_a_subnormal, "nearby": vectors.nearby_pair},
        admitted=vectors.normalised,
    ),
    FunctionKind(
        name="project-euclidean",
        vectors=("y",),
        statement="The result is the point of the simplex that is nearest to y",
        is_projection=True,
        has_absolute_accuracy=True,
        law=laws.euclidean_projection,
        ordinary={
            "values": vectors.real,
            "feasible": vectors.on_simplex_or_its_boundary,
            "almost-feasible": vectors.off_simplex_by_sum_or_sign,
        },
        extreme={"offsets": vectors.offset, "wide": vectors.wide, "ties": vectors.tied(vectors.real)},
        admitted=lambda rows: rows,
    ),
    FunctionKind(
        name="project-tsallis",
        vectors=("y",),
        parameters=(Q,),
        statement="The result is the x in the simplex that minimises the Tsallis divergence B(x; y)",
        is_projection=True,
        law=laws.tsallis_projection,
        ordinary={
            "values": vectors.positive,
            "feasible": vectors.on_simplex,
            "almost-feasible": vectors.off_simplex_by_sum,
        },
        extreme={"tiny": vectors.lopsided, "scale": vectors.scaled, "ties": vectors.tied(vectors.positive)},
        admitted=vectors.made_positive,
    ),
)
