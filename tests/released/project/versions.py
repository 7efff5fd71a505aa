"""A subject with a past: record.py commits this file with another rate."""

from learners import Hedge

RATE = 0.9


def learner(d):
    return Hedge(d, RATE)
