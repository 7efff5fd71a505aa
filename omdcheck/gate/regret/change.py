"""The check `change.regret`: the subject and the oracle play the same adversaries, with the same random numbers."""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby, islice
from typing import Any

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array
from omdcheck.finding import Case, Finding, MalformedCase, Picture, Table
from omdcheck.gate.feasible import described
from omdcheck.gate.regret.match import MakeCase, Match, SubjectBroke, feasible_for, restored, standard, tuned
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Script
from omdcheck.gate.subjects.script import MOST_CELLS, Parameters, Play
from omdcheck.simulate import betting
from omdcheck.simulate.sample import RegretSample

ID = "change.regret"
ARMS = 5
ROUNDS = 2000
"""Long enough for a tuned bandit to find the best of five arms, and short enough for hundreds of runs in a minute."""
AFTERMATH = 4
"""Runs last this many times as long as it took the change to show, so that it has time to matter."""
GAPS = {"stochastic": 0.2, "switching": 0.5, "adaptive": 0.8}
"""The first is small enough that finding the best arm takes much of a run, and falls as 1/√T in a longer game. The
second makes it costly to stay with an old leader. The third leaves some chance in a game that would have none."""
FIRST_RUNS = 16
"""Against each adversary, and half as many in a larger game. More follow while the mean is above the margin."""
FALSE_ALARM = 1e-3
"""The most probability of calling a subject wrong that is nowhere worse by more than the margin."""

_FALSE_ALARM_OF_EACH = FALSE_ALARM / (3 * len(GAPS))
"""Each adversary is faced in up to three games."""
_PLOTTED_ROUNDS = 100


def statement(settings: Settings) -> str:
    scale = "the range of the losses" if settings.shape.returns_distribution else "the most regret of one round"
    return (
        f"On no adversary is the regret worse than the oracle's by over {100 * settings.margin:g}% of T times {scale}."
    )


def examine(
    settings: Settings, play: Play, play_oracle: Play, make_case: MakeCase, changed: Script | None = None, row: int = 0
) -> Finding:
    """`changed` is the script in which the two first differed, at `row`. One game is made to resemble it.

    Another is as long as a run may be, since a change that shows at once can hide one that comes late.
    """
    games = [(*tuned(settings, ARMS, ROUNDS), "coins"), (*tuned(settings, ARMS, settings.rounds), "fractions")]
    if changed:
        rounds = min(max(ROUNDS, AFTERMATH * row), settings.rounds, MOST_CELLS // changed.parameters["d"])
        is_at_ends = np.isin(changed.rows[: row + 1], settings.losses).all()
        alike = (changed.parameters, rounds, "coins" if is_at_ends else "fractions")
        games += [] if alike in games else [alike]
    return _measured(settings, play, play_oracle, make_case, games)


def replay(
    settings: Settings, play: Play, play_oracle: Play, make_case: MakeCase, stored: Mapping[str, Any]
) -> Finding:
    settings, parameters = restored(settings, stored)
    if (noise := stored.get("noise", "coins")) not in ("coins", "fractions"):
        raise MalformedCase("`noise` must be coins or fractions.")
    return _measured(settings, play, play_oracle, make_case, [(parameters, settings.rounds, noise)])


class _Pairs:
    """The runs of old and new against one adversary. Where the oracle broke, both count up to that round."""

    def __init__(self, match: Match, play: Play, play_oracle: Play) -> None:
        self.match = match
        self.plotted = np.unique(np.linspace(0, match.rounds, _PLOTTED_ROUNDS).astype(int))
        self.curves: dict[str, list[Array]] = {"old": [], "new": []}
        self.lengths: list[int] = []
        self.more = self._differences(play, play_oracle)

        settings = match.settings
        self._feasible = feasible_for(settings, match.parameters)
        margin = settings.margin * match.rounds * self._feasible.most_regret(settings.losses, match.parameters["d"])
        self.least, self.most = match.limits()
        width = self.most - self.least
        runs = FIRST_RUNS if match.work(match.rounds) <= ROUNDS else FIRST_RUNS // 2
        first = np.array(list(islice(self.more, runs)))
        self.change = RegretSample(match.place, first, margin, -width, width, None, ACCURACY["float64"].solver * width)

    def _differences(self, play: Play, play_oracle: Play) -> Iterator[float]:
        match = self.match
        for number in match.run_numbers(match.rounds):
            script = match.script(number)
            with ThreadPoolExecutor(1) as beside:
                waiting = beside.submit(play_oracle, script)
                runs = {"new": play(script), "old": waiting.result()}
            lasted = match.rounds_lasted(runs["old"])
            if match.rounds_lasted(runs["new"]) < lasted:
                raise SubjectBroke(match, runs["new"])
            self.lengths.append(length := min(lasted, match.rounds))
            for version, run in runs.items():
                curve = np.append(0, match.regret(self._within_the_set(run.trace.p[:length]))[0])
                self.curves[version].append(curve[np.minimum(self.plotted, length)])
            yield self.curves["new"][-1][-1] - self.curves["old"][-1][-1]

    def _within_the_set(self, p: Array) -> Array:
        """A version that leaves a box or a ball would gain by it. A distribution is divided by its sum later."""
        return p if self.match.settings.shape.returns_distribution or not len(p) else self._feasible.nearest(p)

    @property
    def could_fail(self) -> bool:
        """False if the oracle always broke before an update, or before the margin's share of the rounds."""
        longest, rounds = max(self.lengths), self.match.rounds
        return longest > 1 and (longest == rounds or longest > self.match.settings.margin * rounds)

    @property
    def title(self) -> str:
        losses = "fractional losses" if self.match.rule.noise == "fractions" else "losses at the ends of their range"
        return f"{self.match.rounds:,} rounds of {losses}, at {described(self.match.parameters)}"

    @property
    def verdict(self) -> str:
        if self.change.is_above:
            return "worse" if self.change.refutes(_FALSE_ALARM_OF_EACH) else "above the margin"
        is_any_above = self.change.regrets.max() > self.change.bound + self.change.rounding
        return "undecided" if is_any_above else "within the margin"

    def estimates(self) -> dict[str, dict[str, float]]:
        final = {version: (np.array(curves)[:, -1], self.least, self.most) for version, curves in self.curves.items()}
        final["change"] = self.change.regrets, self.change.least, self.change.most
        return {
            name: {
                "mean": float(values.mean()),
                "standard_error": float(values.std(ddof=1)) / math.sqrt(len(values)),
                "low": betting.lowest_mean(values, least, _FALSE_ALARM_OF_EACH),
                "high": -betting.lowest_mean(-values, -most, _FALSE_ALARM_OF_EACH),
            }
            for name, (values, least, most) in final.items()
        }

    def row(self) -> tuple[str, ...]:
        number = "{:,.1f}" if self.change.bound >= 1 else "{:.3g}"  # Small losses need significant digits.
        cells = [f"{number} ± {number}".format(it["mean"], it["standard_error"]) for it in self.estimates().values()]
        return self.match.rule.name, str(len(self.lengths)), *cells, self.verdict


def _measured(
    settings: Settings, play: Play, play_oracle: Play, make_case: MakeCase, games: list[tuple[Parameters, int, str]]
) -> Finding:
    if settings.shape.returns_distribution:
        settings = replace(settings, feasible_set=None)  # The oracle need not keep to the subject's floor and cap.
    feasible = feasible_for(settings, games[0][0])
    if not feasible.is_bounded:
        message = "On an unbounded set, no point is the best and regret has no scale. Name a set with --feasible-set."
        return Finding(ID, "undecided", False, statement(settings), message)
    if feasible.most_regret(settings.losses, games[0][0]["d"]) == 0:
        return Finding(
            ID, "skipped", True, statement(settings), "All points have the same loss, so there is no regret."
        )
    matches = []
    for parameters, rounds, noise in games:
        gaps = GAPS | {"stochastic": GAPS["stochastic"] * math.sqrt(min(ROUNDS / rounds, 1))}
        for name, gap in gaps.items():
            rule = standard(feasible_for(settings, parameters), name, parameters["d"], rounds, gap, noise)
            matches.append(Match(settings, parameters, rounds, rule))

    def case(match: Match) -> Case | None:
        return make_case(match.stored() | {"margin": settings.margin, "noise": match.rule.noise})

    try:
        played = [_Pairs(match, play, play_oracle) for match in matches]
        for pairs in sorted(played, key=lambda pairs: -pairs.change.promise):
            pairs.change = pairs.change.settled(pairs.more, _FALSE_ALARM_OF_EACH)
            if pairs.change.is_above:
                return replace(_finding(settings, played, pairs), case=case(pairs.match))
    except SubjectBroke as broke:
        return broke.finding(ID, statement(settings), case(broke.match))
    if not any(pairs.could_fail for pairs in played):
        message = "The oracle broke so early in every run that no regret could have passed the margin."
        return Finding(ID, "undecided", False, statement(settings), message, case=case(matches[0]))
    return _finding(settings, played, max(played, key=lambda pairs: pairs.change.ratio))


def _finding(settings: Settings, played: list[_Pairs], worst: _Pairs) -> Finding:
    change = worst.change
    message = (
        f"New − old is {change.measured:+.4g} on average, against a margin of {change.bound:g}, over "
        f"{len(change.regrets)} runs against the {worst.match.rule.name} adversary, in {worst.title}. "
    )
    message += {
        "worse": f"The probability of such a false alarm is at most {FALSE_ALARM:g}.",
        "above the margin": "More runs would be needed to rule out chance, but such a change does not pass.",
    }.get(worst.verdict, "No adversary came closer. A harm in runs rarer than these would not have shown.")
    if cut_short := sum(length < pairs.match.rounds for pairs in played for length in pairs.lengths):
        total = sum(len(pairs.lengths) for pairs in played)
        message += f" The oracle broke in {cut_short} of {total} runs, and each of those counts up to that round."
    warning = ""
    if doubtful := dict.fromkeys(pairs.match.rule.name for pairs in played if pairs.verdict == "undecided"):
        warning = f"On {' and '.join(doubtful)} losses, the runs vary too much to rule out a harm above the margin."
    if not any(pairs.change.regrets.any() for pairs in played):
        message += " Old and new had the same regret in every run, so these runs did not show any change."

    columns = ("Adversary", "Runs", "Old", "New", "New − old", "Verdict")
    tables = tuple(
        Table(f"Mean regret ± standard error in {title}", columns, tuple(pairs.row() for pairs in game))
        for title, game in groupby(played, key=lambda pairs: pairs.title)
    )
    regret = {
        pairs.match.rule.name + ("" if pairs.title == played[0].title else f", {pairs.title}"): pairs.estimates()
        | {"runs": len(pairs.lengths), "margin": pairs.change.bound}
        for pairs in played
    }
    return Finding(
        ID,
        "wrong" if worst.verdict == "worse" else "undecided" if change.is_above else "holds",
        not change.is_above,
        statement(settings),
        message,
        cases=sum(sum(pairs.lengths) for pairs in played),
        closest=f"{change.measured:+.3g} of {change.bound:g}",
        details=tables,
        pictures=_pictures(worst),
        figures={"margin": played[0].change.bound, "false_alarm_probability": FALSE_ALARM, "regret": regret},
        warning="" if change.is_above else warning,
        prominent=True,
    )


def _pictures(pairs: _Pairs) -> tuple[Picture, ...]:
    if not find_spec("matplotlib"):
        return ()
    from omdcheck.simulate.plot import svg_of_runs

    curves = {version: np.array(runs) for version, runs in pairs.curves.items()}
    svg = svg_of_runs(f"The {pairs.match.rule.name} adversary", pairs.plotted, curves)
    return (Picture(f"Regret of old and new in {pairs.title}", "regret.svg", svg),)
