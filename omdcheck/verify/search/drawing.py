"""The cases that Hypothesis draws for a search. Shrinking is left to `shrink.py`, which serves the sweep's too."""

import hypothesis
from hypothesis import strategies as st

from omdcheck import strategies
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import Sizes
from omdcheck.verify.search.sizes import Ranges, smallest

MOST_NUMBERS = 2000
"""Each call of `f64` on these cases is compared with `mp`, which takes seconds for more."""


def drawn(claim: Definition, ranges: Ranges, examples: int, seed: int) -> list[Inputs]:
    cases: list[Inputs] = []

    def values(sizes: Sizes) -> st.SearchStrategy[tuple[object, ...]]:
        affordable = sizes if claim.numbers(sizes) <= MOST_NUMBERS else smallest(ranges)
        return st.tuples(*[domain.strategy(affordable) for domain in claim.domains.values()])

    all_sizes = st.fixed_dictionaries({axis: strategies.dimensions(*bounds) for axis, bounds in ranges.items()})

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples if claim.numbers(smallest(ranges)) <= MOST_NUMBERS else 2,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(all_sizes.flatmap(values))
    def collect(drawn_values: tuple[object, ...]) -> None:
        cases.append(dict(zip(claim.domains, drawn_values)))

    collect()
    return cases
