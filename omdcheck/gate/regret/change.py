"""The check `change.regret`: the subject and the oracle play the same adversaries, with the same random numbers."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array
from omdcheck.finding import Case, Finding, Listing, Picture, Table
from omdcheck.gate.judge import oracle_regret
from omdcheck.gate.judge.oracle_regret import FALSE_ALARM, SAMPLE_SIZES, Estimate
from omdcheck.gate.regret import adversaries
from omdcheck.gate.scripts import ScriptMaker
from omdcheck.gate.settings import MARGIN, MOST_ROUNDS, Settings
from omdcheck.gate.subjects import Run, Script
from omdcheck.gate.subjects.parameters import checked_parameters, read_delay, read_integer, read_losses, read_number
from omdcheck.gate.subjects.script import MOST_CELLS, RAREST, Parameters

ID = "change.regret"
ARMS = 5
ROUNDS = 2000
"""Long enough for a tuned bandit to find the best of five arms, and short enough for hundreds of runs in a minute."""

Play = Callable[[Script], Run]
MakeCase = Callable[[dict[str, Any]], Case | None]

_TAIL = oracle_regret.tail_probability(len(adversaries.GAPS))


def statement(settings: Settings) -> str:
    return (
        f"On no adversary is the regret worse than the oracle's by over {100 * settings.margin:g}% of T times the "
        f"range of the losses. If runs vary normally, false alarms have probability {FALSE_ALARM:g} at most."
    )


@dataclass(eq=False)
class _Games:
    """The pairs of runs against one adversary. Each curve has the regret after each round."""

    adversary: str
    old: list[Array] = field(default_factory=list)
    new: list[Array] = field(default_factory=list)
    rounds_played: int = 0
    cut_short: int = 0
    """How many ended early because the oracle broke."""

    def final(self, curves: list[Array]) -> Array:
        return np.array([curve[-1] for curve in curves])

    def change(self) -> Estimate:
        return oracle_regret.estimate(self.final(self.new) - self.final(self.old), _TAIL)


class _SubjectBroke(Exception):
    """The subject stopped giving distributions in a run in which the oracle went on."""

    def __init__(self, adversary: str, run: Run, row: int) -> None:
        super().__init__()
        self.adversary = adversary
        self.run = run
        self.row = row


def examine(
    settings: Settings, play: Play, play_oracle: Play, make_case: MakeCase, changed: Script | None = None, row: int = 0
) -> Finding:
    """`changed` is the script in which the two first differed, at `row`."""
    return _measured(settings, play, play_oracle, make_case, None)


def replay(
    settings: Settings, play: Play, play_oracle: Play, make_case: MakeCase, stored: Mapping[str, Any]
) -> Finding:
    settings = replace(
        settings,
        losses=read_losses(settings.shape, stored.get("range_of_losses")),
        delay=read_delay(stored.get("delay")),
        rounds=read_integer("rounds", stored.get("rounds", 1), 1, MOST_ROUNDS),
        seed=read_integer("seed", stored.get("seed", 0), 0),
        margin=read_number("margin", stored.get("margin", MARGIN), 0, 1),
    )
    return _measured(settings, play, play_oracle, make_case, checked_parameters(settings.shape, stored["parameters"]))


def _measured(
    settings: Settings, play: Play, play_oracle: Play, make_case: MakeCase, parameters: Parameters | None
) -> Finding:
    """Without `parameters`, the learners get tuned ones, or with no kind, the middle of each range."""
    d = (parameters or settings.parameters(d=ARMS))["d"]
    rounds = min(ROUNDS, settings.rounds, MOST_CELLS // d)
    parameters = parameters or _maker(settings).tuned_parameters(d, rounds)
    low, high = settings.losses
    if low == high:
        return Finding(ID, "skipped", True, statement(settings), "All losses are equal, so there is no regret.")

    stored = {"parameters": parameters, "rounds": rounds, "seed": settings.seed, "margin": settings.margin}
    if settings.delay:
        stored["delay"] = list(settings.delay)
    case = make_case(stored | {"range_of_losses": list(settings.losses)})
    margin = settings.margin * rounds * (high - low)
    try:
        played = _play(settings, play, play_oracle, parameters, rounds, margin)
    except _SubjectBroke as broke:
        return replace(_broke(settings, broke), case=case)
    if all(games.cut_short == len(games.new) >= games.rounds_played for games in played):
        message = "The oracle breaks at the start of every run, so no regret was compared."
        return Finding(ID, "undecided", False, statement(settings), message, case=case)
    finding = _judged(settings, played, margin, f"after {rounds:,} rounds, at {_described(parameters)}")
    return finding if finding.passed else replace(finding, case=case)


def _maker(settings: Settings, *stream: int) -> ScriptMaker:
    """No tolerance is involved here, so the subject's float type does not matter."""
    return ScriptMaker(settings, np.random.default_rng([settings.seed, *stream]), ACCURACY["float64"])


def _described(parameters: Parameters) -> str:
    return ", ".join(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in parameters.items()
    )


def _play(
    settings: Settings, play: Play, play_oracle: Play, parameters: Parameters, rounds: int, margin: float
) -> list[_Games]:
    """Play a few runs against each adversary, and then more against those whose verdict is still open."""
    played = [_Games(adversary) for adversary in adversaries.GAPS]
    still_open = played
    with ThreadPoolExecutor(1) as beside:
        for size in SAMPLE_SIZES:
            for games in still_open:
                for number in range(len(games.new), size):
                    maker = _maker(settings, played.index(games), number)
                    blank = maker.script(parameters, np.zeros(rounds))
                    script = adversaries.facing(games.adversary, blank, settings.losses)
                    old = beside.submit(play_oracle, script)
                    new = play(script)
                    _add(games, script, old.result(), new)
            if any(games.change().low > margin for games in played):
                break
            still_open = [games for games in played if games.change().high > margin]
    return played


def _add(games: _Games, script: Script, old: Run, new: Run) -> None:
    """Where the oracle broke, both runs count up to that round."""
    rounds = len(script.rows)
    lasted = _rounds_lasted(old, rounds)
    if _rounds_lasted(new, rounds) < lasted:
        raise _SubjectBroke(games.adversary, new, _rounds_lasted(new, rounds))
    games.rounds_played += lasted
    games.cut_short += lasted < rounds
    for curves, run in ((games.old, old), (games.new, new)):
        losses = script.rows if run.loss_vectors is None else run.loss_vectors
        curve = np.append(0, oracle_regret.regret_curve(run.trace.p[:lasted], losses[:lasted]))
        curves.append(np.pad(curve, (0, rounds - lasted), mode="edge")[1:])


def _rounds_lasted(run: Run, rounds: int) -> int:
    """The rounds in which an arm could be drawn. Whether the sums are exact is for the validity checks."""
    with np.errstate(all="ignore"):
        sums = run.trace.p[:rounds].sum(axis=1)
    return int(np.append(np.isfinite(sums) & (sums >= RAREST), False).argmin())


def _broke(settings: Settings, broke: _SubjectBroke) -> Finding:
    fault = broke.run.fault
    what = f"{fault.call} {fault.how}: {fault.what}" if fault else "probabilities() gave no distribution"
    message = f"Against the {broke.adversary} adversary, by round {broke.row + 1:,}, {what}. The oracle went on."
    details = (Listing("Where it stopped", fault.listing),) if fault and fault.listing else ()
    return Finding(ID, "crashed" if fault else "wrong", False, statement(settings), message, details=details)


def _judged(settings: Settings, played: list[_Games], margin: float, setting: str) -> Finding:
    rounds_played = sum(games.rounds_played for games in played)
    total = sum(len(games.new) for games in played)
    cut_short = sum(games.cut_short for games in played)

    worst = max(played, key=lambda games: games.change().low)
    change = worst.change()
    passed = change.low <= margin
    undecided = [games.adversary for games in played if games.change().high > margin]
    if not passed:
        message = (
            f"Against the {worst.adversary} adversary, the regret is worse by {_number(change.mean, margin)}, and by "
            f"at least {_number(change.low, margin)}. The margin is {margin:g}."
        )
    elif undecided:
        message = (
            f"The regret is not shown to be worse by over {margin:g}. The runs vary too much to rule that out on "
            f"{' or '.join(undecided)} losses."
        )
    else:
        message = f"On every adversary, the regret is no more than {margin:g} worse."
    if cut_short:
        message += f" The oracle broke in {cut_short} of {total} runs, and each of those counts up to that round."

    title = f"Mean regret {setting}, with {100 * (1 - 2 * _TAIL):.2f}% intervals"
    columns = ("Adversary", "Runs", "Old", "New", "New − old", "Verdict")
    return Finding(
        ID,
        "holds" if passed else "wrong",
        passed,
        statement(settings),
        message,
        cases=rounds_played,
        closest=f"{_number(max(games.change().mean for games in played), margin, '+')} of {margin:g}",
        details=(Table(title, columns, tuple(_row(games, margin) for games in played)),),
        pictures=_pictures(played, setting),
        figures={
            "margin": margin,
            "false_alarm_probability": FALSE_ALARM,
            "regret": {games.adversary: _figures(games) for games in played},
        },
        prominent=True,
    )


def _estimates(games: _Games) -> dict[str, Estimate]:
    return {
        "old": oracle_regret.estimate(games.final(games.old), _TAIL),
        "new": oracle_regret.estimate(games.final(games.new), _TAIL),
        "change": games.change(),
    }


def _figures(games: _Games) -> dict[str, object]:
    return {"runs": len(games.new), **{name: asdict(estimate) for name, estimate in _estimates(games).items()}}


def _row(games: _Games, margin: float) -> tuple[str, ...]:
    cells = [
        f"{_number(estimate.mean, margin, '+' if name == 'change' else '')} ± "
        + _number(estimate.high - estimate.mean, margin)
        for name, estimate in _estimates(games).items()
    ]
    return games.adversary, str(len(games.new)), *cells, _verdict(games.change(), margin)


def _verdict(change: Estimate, margin: float) -> str:
    if change.low > margin:
        return "worse"
    if change.high > margin:
        return "undecided"
    return "better" if change.high < -margin else "within the margin"


def _number(value: float, margin: float, sign: str = "") -> str:
    """Small losses need significant digits, and others one decimal."""
    return f"{value:{sign},.1f}" if margin >= 1 else f"{value:{sign}.3g}"


def _pictures(played: list[_Games], setting: str) -> tuple[Picture, ...]:
    if not find_spec("matplotlib"):
        return ()
    from omdcheck.gate.regret.plot import regret_svg

    curves = {games.adversary: {"old": np.array(games.old), "new": np.array(games.new)} for games in played}
    return (Picture(f"Regret of old and new, {setting}", "regret.svg", regret_svg(curves)),)
