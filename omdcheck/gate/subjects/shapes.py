"""The shape that `--as` names."""

from collections.abc import Mapping
from dataclasses import replace

from omdcheck import catalog
from omdcheck.catalog import FunctionKind
from omdcheck.gate.subjects.bandit import BanditShape
from omdcheck.gate.subjects.experts import ExpertsShape, LinearShape
from omdcheck.gate.subjects.function import FunctionShape
from omdcheck.gate.subjects.shape import Shape
from omdcheck.loading import UsageError

WITHOUT_FORMULA: dict[str, Shape] = {
    "bandit": BanditShape("bandit", None),
    "experts": ExpertsShape("experts", None),
    "linear": LinearShape("linear", None),
    "function": FunctionShape("function", None),
}
"""The kinds that state a shape of call and nothing more."""


def shape_of(name: str, given: Mapping[str, object] | None = None) -> Shape:
    """The shape of a kind. Of the settings that are `given`, only a schedule matters: the kind then holds it."""
    if name in WITHOUT_FORMULA:
        return WITHOUT_FORMULA[name]
    try:
        kind = catalog.kind(name)
    except UsageError as error:
        raise UsageError(f"{error} For any other algorithm, use {', '.join(WITHOUT_FORMULA)}.") from None
    if isinstance(kind, FunctionKind):
        return FunctionShape(kind.name, kind)
    given = given or {}
    kind = kind.for_settings(given)
    if kind.schedule and given.get("schedule") is not None:
        kind = replace(kind, schedule=kind.value("schedule", given["schedule"]))
    shape = BanditShape if kind.feedback == "bandit" else ExpertsShape
    return shape(kind.name, kind)
