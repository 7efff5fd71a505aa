"""Time `omdcheck audit` on long logs of Exp3 at d = 10.

Arguments: [ROWS] [csv] [jsonl]. It needs Linux.

Each format has a prompt log and a delayed one. The delayed one is the hard case: its times are dates, its rows are in
the order of arrival, and one loss in a hundred is lost.
"""

import heapq
import json
import math
import os
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

D = 10
START = datetime(2024, 1, 1, tzinfo=UTC)
TIMES = ["--column", "time=ts", "--column", "loss_time=seen"]
MEAN_DELAY = 100
"""In draws, of which there is one a second."""


def rows(rounds, eta, is_delayed):
    """In plain Python, which is several times quicker than the reference, and holds few rows at once."""
    rng = random.Random(0)
    p = [1 / D] * D
    waiting = []
    for t in range(rounds):
        (arm,) = rng.choices(range(D), p)
        row = {"arm": arm, "loss": 0.04 * arm + 0.6 * rng.random(), "p": p}
        seen = t + 0.5 + (round(rng.expovariate(1 / MEAN_DELAY)) if is_delayed else 0)
        if is_delayed:
            row |= {"ts": date(t), "seen": date(seen)}
        if is_delayed and rng.random() < 0.01:
            yield row | {"loss": None, "seen": None}
        else:
            heapq.heappush(waiting, (seen, t, row))
        while waiting and waiting[0][0] < t + 1:
            row = heapq.heappop(waiting)[-1]
            weights = list(p)
            weights[row["arm"]] *= math.exp(-eta * row["loss"] / row["p"][row["arm"]])
            total = sum(weights)
            p = [weight / total for weight in weights]
            yield row
    yield from (row for _, _, row in waiting)


def date(seconds):
    return (START + timedelta(seconds=seconds)).isoformat()


def csv_lines(rows):
    for number, row in enumerate(rows):
        names = [name for name in row if name != "p"]
        if number == 0:
            yield ",".join([*names, *(f"p{arm}" for arm in range(D))]) + "\n"
        yield ",".join([*("" if row[name] is None else str(row[name]) for name in names), *map(str, row["p"])]) + "\n"


def json_lines(rows):
    return (json.dumps(row) + "\n" for row in rows)


def measured(words):
    """The seconds of CPU and the peak MiB of a command, which must pass."""
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, words, os.environ, file_actions=silence), 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(folder, rounds="1000000", *formats):
    eta = math.sqrt(2 * math.log(D) / (D * int(rounds)))
    log = folder / "log"
    audit = [sys.executable, "-m", "omdcheck", "audit", log, "--as", "exp3", "--set", f"eta={eta}", "--out", folder]
    for name in formats or ("csv", "jsonl"):
        lines = {"csv": csv_lines, "jsonl": json_lines}[name]
        figures = []
        for is_delayed in (False, True):
            with log.open("w") as file:
                file.writelines(lines(rows(int(rounds), eta, is_delayed)))
            seconds, memory = measured(audit + TIMES if is_delayed else audit)
            print(
                f"{name}, {'delayed' if is_delayed else 'prompt'}: {seconds:.1f} s of CPU, {memory:.0f} MiB", flush=True
            )
            figures.append((seconds, memory))
        time_ratio, memory_ratio = (delayed / prompt for prompt, delayed in zip(*figures))
        print(f"{name}, delayed over prompt: {time_ratio:.2f} in time, {memory_ratio:.2f} in memory", flush=True)


def main(arguments):
    with tempfile.TemporaryDirectory() as folder:
        report(Path(folder), *arguments)
    return 0
