"""Speaks docs/gate/protocol.md for any Python subject: `python relay.py FILE.py:NAME`."""

import sys

import numpy as np

from omdcheck.loading import load

subject, learners = load(sys.argv[1]), {}
kind = input().split()[2]
print("omdcheck 1", flush=True)
for line in sys.stdin:
    request, number, *words = line.split()
    values = [word if word == "rv" else int(word) if word.isdigit() else float(word) for word in words]
    answer = ["ok"]
    if request == "new":
        learners[number] = subject(*values)
    elif request == "update":
        learners[number].update(*values if isinstance(values[0], int) else [np.array(values)])
    elif request == "probabilities":
        answer = learners[number].probabilities()
    else:
        first, rest = np.array(values[: int(number)]), values[int(number) :]
        answer = [subject(first, np.array(rest))] if kind == "kl" else subject(first, *rest)
    print(*map(str, answer), flush=True)
