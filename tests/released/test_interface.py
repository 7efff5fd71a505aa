"""Every name, argument and flag that the docs of 37b7731 show still exists, so a program that follows them runs."""

import json
from functools import reduce
from importlib import import_module

import pytest

from omdcheck import claim, domains, leq
from omdcheck.verify.discovery import named
from tests.released.record import HERE, options, parameters

RELEASED = json.loads((HERE / "interface.json").read_bytes())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def breaks(released, today):
    """How a call that was right for the released parameters could be wrong for today's."""
    found = []
    kinds = {kind for _, kind, _ in today}
    by_name = {name: (position, kind, default) for position, (name, kind, default) in enumerate(today)}
    for position, (name, kind, default) in enumerate(released):
        if kind in VARIADIC:
            if kind not in kinds:
                found.append(f"*{name} is gone")
        elif name not in by_name:
            found.append(f"{name} is gone")
        elif kind in POSITIONAL and by_name[name][:2] != (position, kind):
            found.append(f"{name} has moved")
        elif default is not None and by_name[name][2] != default:
            found.append(f"{name} has another default")
    known = {name for name, _, _ in released}
    required = [name for name, kind, default in today if default is None and kind not in VARIADIC]
    return found + [f"{name} is new and required" for name in required if name not in known]


@pytest.mark.parametrize(
    ("today", "is_a_break"),
    [
        (lambda d, eta=1, *, prior=None: 0, False),
        (lambda d, rate=1: 0, True),
        (lambda d, prior=None, eta=1: 0, True),
        (lambda d, *, eta=1: 0, True),
        (lambda d, eta=2: 0, True),
        (lambda d, eta: 0, True),
        (lambda d, eta=1, *, prior: 0, True),
    ],
)
def test_a_break_is_told_from_an_addition(today, is_a_break):
    assert bool(breaks(parameters(lambda d, eta=1: 0), parameters(today))) == is_a_break


def test_every_public_name_takes_its_released_arguments():
    broken = {}
    for source, released in RELEASED["names"].items():
        module, path = source.split(":")
        value = reduce(getattr, path.split("."), import_module(module))
        if released is not None and (found := breaks(released, parameters(value))):
            broken[source] = found
    assert broken == {}


def test_every_flag_keeps_its_default():
    today = options()
    for command, flags in RELEASED["options"].items():
        assert {flag: today[command].get(flag, "gone") for flag in flags} == flags


def test_every_built_in_claim_keeps_its_name_and_module():
    """A stored case names both."""
    for id, module in RELEASED["claims"].items():
        assert named(f"{module}:{id}").id == id


def test_the_arithmetic_of_a_claim_keeps_its_functions():
    @claim(t=domains.scalar(0, 1))
    def looks_at_m(m, t):
        found = {name: breaks(released, parameters(getattr(m, name))) for name, released in RELEASED["m"].items()}
        return {f"m.{name}: {why}": leq(len(why), t) for name, why in found.items()}

    sides = looks_at_m(t=0)
    assert len(sides.statements) == len(RELEASED["m"])
    assert sides.holds, sides
