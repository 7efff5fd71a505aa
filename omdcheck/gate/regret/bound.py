"""The check `guarantee.regret-bound`: after each round, the regret is within the bound that the user states.

With full information, one run above the bound is a counterexample. A bandit's bound is on its expected regret. A few
runs find the adversaries and the rounds at which it is hardest to keep, and fresh runs test it there.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.finding import Finding, Table
from omdcheck.gate.regret.match import MakeCase, Match, SubjectBroke, restored, script_maker, standard, tuned
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Run
from omdcheck.gate.subjects.script import Parameters, Play
from omdcheck.simulate import adversaries
from omdcheck.simulate.adversaries import AdversaryRule
from omdcheck.simulate.sample import RegretSample, hardest, over_bound

ID = "guarantee.regret-bound"
SIZES = ((2, 1000), (50, 1000))
"""The d and T of the games against every adversary. A bound that lacks √ln d is half of what it should be at 50."""
CORNER_SIZE = (3, 300)
"""The same, for the games at the ends of the parameters' ranges."""
LONG_ARMS = 5
"""One game is as long as a run may be, where linear regret passes even a loose bound. It has only a few adversaries."""
SCREENING_RUNS = 2
FRESH_RUNS = 16
"""More follow while their mean is above the bound, and that may be chance."""
MOST_TESTED = 5
FALSE_ALARM = 1e-6
"""The most probability with which a bandit fails a true bound. The tests on fresh runs share it equally."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Peak(RegretSample):
    """The regrets of a match after the round at which they came closest to the bound."""

    match: Match
    round: int


def statement(settings: Settings) -> str:
    regret = "expected regret" if settings.shape.feedback == "bandit" else "regret"
    return f"After each round T, the {regret} is at most {settings.regret_bound}."


def examine(settings: Settings, play: Play, make_case: MakeCase) -> Finding:
    d, rounds = CORNER_SIZE
    corners = [(each, tuned(settings, d, rounds)[1]) for each in script_maker(settings).corners(d)]
    games = [*(tuned(settings, *size) for size in SIZES), *corners, tuned(settings, LONG_ARMS, settings.rounds)]
    return _tested(settings, play, make_case, [game for index, game in enumerate(games) if game not in games[:index]])


def replay(settings: Settings, play: Play, make_case: MakeCase, stored: Mapping[str, Any]) -> Finding:
    settings, parameters = restored(settings, stored)
    return _tested(settings, play, make_case, [(parameters, settings.rounds)])


def _rules(settings: Settings, parameters: Parameters, rounds: int) -> list[AdversaryRule]:
    feasible, d = settings.feasible(parameters), parameters["d"]
    named = [("constant", gap) for gap in (0.05, 0.2, 1)] + [("switching", 0.5), ("adaptive", 0.2), ("adaptive", 1)]
    label = "{} losses with a gap of {}" if feasible.is_simplex else "{} gradients that span {:.0%} of their range"
    rules = [
        replace(standard(feasible, name, d, rounds, gap, "none"), name=label.format(name, gap)) for name, gap in named
    ]
    if not feasible.is_simplex:
        return rules + adversaries.hard_gradients(d, rounds)
    is_long = rounds > max(T for _, T in SIZES)
    return rules if is_long else rules + adversaries.hard_tables(d, rounds, np.random.default_rng(settings.seed))


def _tested(settings: Settings, play: Play, make_case: MakeCase, games: list[tuple[Parameters, int]]) -> Finding:
    matches = [
        Match(settings, parameters, rounds, rule)
        for parameters, rounds in games
        for rule in _rules(settings, parameters, rounds)
    ]
    is_bandit = settings.shape.feedback == "bandit"
    try:
        screened = sorted((_peak(match, play) for match in matches), key=lambda peak: -peak.ratio)
        telling = [peak for peak in screened if peak.most > peak.bound]
        peaks = (
            _afresh(telling, play) if is_bandit else sorted(telling, key=lambda peak: not peak.is_above)[:MOST_TESTED]
        )
    except SubjectBroke as broke:
        return broke.finding(ID, statement(settings), make_case(broke.match.stored()))
    if not peaks:
        message = "The bound is above the regret of the worst possible play in every run, so no subject could fail it."
        return Finding(ID, "undecided", False, statement(settings), message, case=make_case(matches[-1].stored()))

    failing = [peak for peak in peaks if peak.is_above and (not is_bandit or peak.refutes(FALSE_ALARM / MOST_TESTED))]
    worst = max(failing or peaks, key=lambda peak: peak.ratio)
    regret = f"mean regret of {len(worst.regrets)} runs" if is_bandit else "regret"
    message = (
        f"After round {worst.round:,}, the {regret} is {worst.measured:.6g}, against a bound of {worst.bound:.6g}. "
        f"The losses: {worst.label}."
    )
    figures = {"round": worst.round, "regret": worst.measured, "bound": worst.bound}
    if is_bandit:
        message += f" A true bound fails this test with a probability of at most {FALSE_ALARM:g}."
        figures["false_alarm_probability"] = FALSE_ALARM
    if not failing:
        sizes = ", ".join(dict.fromkeys(f"d = {parameters['d']} to round {rounds:,}" for parameters, rounds in games))
        message += f" It played {sizes}. Other losses, sizes and parameters may be harder."
    rows = tuple((peak.label, f"{peak.round:,}", f"{peak.measured:.4g}", f"{peak.bound:.4g}") for peak in peaks)
    return Finding(
        ID,
        "wrong" if failing else "holds",
        not failing,
        statement(settings),
        message,
        cases=sum(peak.match.rounds * len(peak.regrets) for peak in screened),
        closest=f"regret/bound {worst.ratio:.2f}",
        case=make_case(worst.match.stored()) if failing else None,
        details=(Table("The hardest losses", ("Losses", "Round", "Regret", "Bound"), rows),),
        figures=figures,
        warning="The mean regret is above the bound, but that may be chance." if worst.is_above and not failing else "",
    )


def _run(match: Match, play: Play, number: int, rounds: int) -> Run:
    run = play(match.script(number)[:rounds])
    if run.fault or match.rounds_lasted(run) <= rounds:
        raise SubjectBroke(match, run)
    return run


def _peak(match: Match, play: Play) -> _Peak:
    settings = match.settings
    is_bandit = settings.shape.feedback == "bandit"
    bound = settings.bound(match.parameters, match.rounds)
    runs = [_run(match, play, number, match.rounds) for number in range(SCREENING_RUNS if is_bandit else 1)]
    counted = [match.regret(run.trace.p[:-1], None if is_bandit else run.played.rows) for run in runs]
    regrets = np.array([regret for regret, _, _ in counted])
    _, least, most = counted[0]
    most = np.maximum(most, regrets.max(axis=0))  # A subject that leaves the set can do worse than any point of it.

    # Each point may be off by the subject's accuracy, and each of t additions rounds a total of up to t losses.
    accuracy = settings.accuracy or ACCURACY[settings.dtype or ("float32" if runs[0].is_float32 else "float64")].solver
    t = np.arange(1, match.rounds + 1, dtype=float)
    largest_loss = max(map(abs, settings.losses)) * float(abs(runs[0].trace.p).sum(axis=1).max())
    rounding = accuracy * (most - least) + t**2 * ACCURACY["float64"].rounding(largest_loss)
    row = int(np.where(most > bound, over_bound(regrets.min(axis=0) - rounding, bound), -np.inf).argmax())
    limits = float(bound[row]), float(least[row]), float(most[row])
    return _Peak(match.place, regrets[:, row], *limits, rounding=rounding[row], match=match, round=row + 1)


def _afresh(screened: list[_Peak], play: Play) -> list[_Peak]:
    """The hardest peaks and any that are above the bound, each on new runs, until one of them refutes it."""
    above = sorted((peak for peak in screened if peak.is_above), key=lambda peak: -peak.promise)
    chosen = list(dict.fromkeys([*hardest(screened), *above]))[:MOST_TESTED]
    tested = []
    for peak in sorted(chosen, key=lambda peak: -peak.promise):
        match = peak.match
        numbers = match.run_numbers(peak.round, start=SCREENING_RUNS)
        regrets = (match.regret(_run(match, play, number, peak.round).trace.p[:-1])[0][-1] for number in numbers)
        first = replace(peak, regrets=np.array(list(islice(regrets, FRESH_RUNS))))
        tested.append(first.settled(regrets, FALSE_ALARM / MOST_TESTED))
        if tested[-1].refutes(FALSE_ALARM / MOST_TESTED):
            break
    return tested
