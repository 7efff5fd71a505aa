"""A learner in a live service, whose losses come late, in batches or never, and the files that it writes."""

import csv
import heapq
import json
import math

import numpy as np

from omdcheck.gate.audit import audit
from tests.audit.logs import stated

TIMES = {"time": "ts", "loss_time": "seen"}
FAULTS = ("divides late", "drops one", "counts one twice")


def serve(learner, rounds, seed=0, delay=0.0, lost=0.0, batch=1, fault=None, whole_times=False, binary=False):
    """The rows of a log. Draw t is at time t, and its loss comes half a round later, plus a delay with this mean.

    With `whole_times` each loss comes at the time of a draw, just after it. A single fault is in the second half.
    """
    rng = np.random.default_rng(seed)
    waiting = []
    for t in range(rounds):
        while t % batch == 0 and waiting and waiting[0][0] < t:
            _, drawn_at, arm, loss, probability = heapq.heappop(waiting)
            times = 1
            if fault in FAULTS[1:] and 2 * t >= rounds and drawn_at < t - 1 and loss > 0.2:
                times = 0 if fault == "drops one" else 2
                fault = None
            for _ in range(times):
                learner.update(arm, loss, probability=None if fault == "divides late" else probability)
        p = np.array(learner.probabilities())
        arm = min(int(p.cumsum().searchsorted(rng.random())), len(p) - 1)
        mean = 0.3 + 0.4 * ((arm + (2 * t > rounds)) % len(p)) / (len(p) - 1)
        loss = float(rng.random() < mean) if binary else mean + 0.6 * (rng.random() - 0.5)
        seen = t + 0.5 + delay * rng.exponential()
        seen = math.floor(seen) if whole_times else seen
        if rng.random() < lost:
            loss = seen = None
        else:
            heapq.heappush(waiting, (seen, t, arm, loss, p[arm]))
        yield {"ts": t, "arm": arm, "p": p.tolist(), "loss": loss, "seen": seen}


def rounded(rows, form):
    def number(value):
        return None if value is None else float(format(value, form))

    return [row | {"p": list(map(number, row["p"])), "loss": number(row["loss"])} for row in rows]


def propensities_alone(rows):
    return [without(row, "p") | {"propensity": row["p"][row["arm"]]} for row in rows]


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def write_json_lines(path, rows):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return str(path)


def write_csv(path, rows, **dialect):
    def flat(row):
        return without(row, "p") | {f"p{arm}": p for arm, p in enumerate(row.get("p", ()))}

    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = None
        for row in map(flat, rows):
            if writer is None:
                writer = csv.DictWriter(file, list(row), **dialect)
                writer.writeheader()
            writer.writerow(row)
    return str(path)


def audited(rows, kind="exp3", columns=TIMES, options=None, path="log.jsonl", **parameters):
    """The header, and the findings by their ids."""
    parameters = {name: str(value) for name, value in parameters.items()}
    result = audit(write_json_lines(path, rows), stated(kind, parameters, columns, **(options or {})))
    return result.header, {finding.id: finding for finding in result.findings}


def failures(rows, *arguments, **keywords):
    return {id: finding for id, finding in audited(rows, *arguments, **keywords)[1].items() if not finding.passed}
