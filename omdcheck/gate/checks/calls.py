"""The calls that a function is put through."""

from collections.abc import Callable, Iterator

import numpy as np

from omdcheck.catalog import FunctionKind
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.checks.scripts import Scenario, ScriptMaker
from omdcheck.gate.subjects import Script, Shape
from omdcheck.gate.subjects.script import Parameters

SMALL_CALLS = 50
"""How many inputs of each family a function gets at a small d."""
LARGE_CALLS = 3
"""How many times it gets one at each of `ScriptMaker.sizes`, which vary from one time to the next."""

Vectors = Callable[[ScriptMaker, int], list[Array]]

_ANY_FUNCTION: dict[str, Vectors] = {
    "values": lambda maker, d: [maker.rng.normal(size=d) * 10 ** maker.rng.uniform(-2, 1)],
    "positive": lambda maker, d: [maker.rng.random(d) * 10 ** maker.rng.uniform(-2, 1)],
    "simplex": lambda maker, d: [maker.rng.dirichlet(np.ones(d))],
    "ties": lambda maker, d: [maker.rng.integers(maker.rng.choice([-2, 0]), 3, d) / 2],
    "equal": lambda maker, d: [np.full(d, maker.rng.normal())],
    # With these, exp overflows and never underflows.
    "large": lambda maker, d: [np.append(maker.rng.normal(size=d - 1), 1) * 10 ** maker.rng.uniform(3, 5)],
    "offset": lambda maker, d: [1000 + maker.rng.normal(size=d)],
}
"""Inputs for a function with no kind, whose domain is unknown."""


def families(shape: Shape) -> tuple[Scenario, ...]:
    """A scenario for each family of inputs. The plainest comes first, and is called "values"."""
    return tuple(_calls(name, vectors) for name, vectors in _vectors(shape).items())


def own_defaults(shape: Shape) -> Scenario:
    def generate(maker: ScriptMaker) -> Iterator[Script]:
        for vectors in _vectors(shape).values():
            for d in maker.sizes():
                yield from (_call(maker, parameters, vectors) for parameters in maker.own_defaults(d))

    return Scenario("own-defaults", generate)


def _vectors(shape: Shape) -> dict[str, Vectors]:
    kind = shape.kind
    if not isinstance(kind, FunctionKind):
        return _ANY_FUNCTION

    def vectors_of(name: str) -> Vectors:
        if name in kind.ordinary:
            return lambda maker, d: kind.ordinary[name](maker.rng, d)
        return lambda maker, d: kind.extreme[name](maker.rng, d, maker.accuracy)

    return {name: vectors_of(name) for name in (*kind.ordinary, *kind.extreme)}


def _calls(name: str, vectors: Vectors) -> Scenario:
    def generate(maker: ScriptMaker) -> Iterator[Script]:
        small = maker.rng.integers(2, 9, SMALL_CALLS).tolist()
        for d in small + [d for _ in range(LARGE_CALLS) for d in maker.sizes()]:
            yield _call(maker, maker.random_parameters(d), vectors)

    return Scenario(name, generate)


def _call(maker: ScriptMaker, parameters: Parameters, vectors: Vectors) -> Script:
    """A float32 subject gets float32 numbers, so that its own cast is exact."""
    drawn = np.array(vectors(maker, parameters["d"]))
    return Script(parameters, drawn.astype(maker.accuracy.dtype).astype(float))
