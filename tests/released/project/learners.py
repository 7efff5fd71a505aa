"""Right subjects, and a wrong one beside each."""

import numpy as np


class Hedge:
    def __init__(self, d, eta):
        self.eta = eta
        self.totals = np.zeros(d)

    def probabilities(self):
        weights = np.exp(-self.eta * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.totals += losses


class Rewards(Hedge):
    def update(self, losses):
        self.totals -= losses


class Exp3(Hedge):
    def update(self, arm, loss):
        self.totals[arm] += loss / self.probabilities()[arm]


class Padded(Exp3):
    def update(self, arm, loss):
        self.totals[arm] += loss / (self.probabilities()[arm] + 1e-6)


class Greedy(Exp3):
    def sample(self, rng):
        return int(self.probabilities().argmax())


def kl(x, y):
    return sum(a * (np.log(a) - np.log(b)) for a, b in zip(x, y) if a > 0)


def kl_in_bits(x, y):
    return kl(x, y) / np.log(2)


class Forgetful(Hedge):
    def update(self, losses):
        self.totals = 0.9 * self.totals + losses
