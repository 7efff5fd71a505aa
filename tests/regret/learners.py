"""Learners for the gate's checks of regret. They are model-labelled as right or wrong."""

import math

import numpy as np


def named(d, name, **parameters):
    return globals()[name](d, **parameters)


class RegretMatching:
    """It plays each arm in proportion to its positive regret. With losses in [0, 1], the regret is at most √(dT)."""

    def __init__(self, d):
        self.regrets, self.x = np.zeros(d), np.full(d, 1 / d)

    def probabilities(self):
        return self.x

    def update(self, losses):
        self.regrets = self.added(losses)
        positive = np.maximum(self.regrets, 0)
        self.x = positive / total if (total := positive.sum()) else np.full(len(losses), 1 / len(losses))

    def added(self, losses):
        return self.regrets + self.x @ losses - losses


class RegretMatchingPlus(RegretMatching):
    """It forgets negative regret, and has the same bound."""

    def added(self, losses):
        return np.maximum(super().added(losses), 0)


class NoInnerProduct(RegretMatching):
    """Wrong: it compares each arm's reward with that arm's probability."""

    def added(self, losses):
        return self.regrets + 1 - losses - self.x


class FollowTheLeader(RegretMatching):
    """Wrong against an adversary, though it has little regret on any constant losses."""

    def update(self, losses):
        self.regrets -= losses
        self.x = 1.0 * (np.arange(len(losses)) == self.regrets.argmax())


class Hedge:
    def __init__(self, d, eta=0.3, floor=0.0):
        self.eta, self.floor, self.totals, self.t = eta, floor, np.zeros(d), 0

    def probabilities(self):
        weights = np.exp(self.eta * (self.totals.min() - self.totals))
        return self.floor + (1 - len(weights) * self.floor) * weights / weights.sum()

    def update(self, losses):
        self.totals += losses
        self.t += 1


class Faster(Hedge):
    def __init__(self, d):
        super().__init__(d, eta=0.31)


class Slow(Hedge):
    def __init__(self, d):
        super().__init__(d, eta=1e-6)


class Truncates(Hedge):
    def update(self, losses):
        super().update(np.floor(losses))


class SlowWithManyArms(Hedge):
    def __init__(self, d):
        super().__init__(d, eta=0.3 if d < 8 else 1e-6)


class Restarts(Hedge):
    def update(self, losses):
        super().update(losses)
        if self.t > 30:
            self.totals *= 0


class RaisesLate(Hedge):
    def update(self, losses):
        super().update(losses)
        if self.t == 20:
            raise RuntimeError("late")


class NaNLate(Hedge):
    def probabilities(self):
        return super().probabilities() * (1 if self.t < 20 else math.nan)


class RaisesAtOnce(Hedge):
    def update(self, losses):
        raise RuntimeError("at once")


class NeverStarts(Hedge):
    def probabilities(self):
        raise RuntimeError("never")


class AnytimeExp3:
    """With ηₜ = √(ln d/(dt)), the expected regret is at most 2√(dT ln d)."""

    def __init__(self, d, scale=1.0):
        self.rate, self.totals, self.t = scale * math.sqrt(math.log(d) / d), [0.0] * d, 1

    def probabilities(self):
        eta, least = self.rate / math.sqrt(self.t), min(self.totals)
        weights = [math.exp(eta * (least - total)) for total in self.totals]
        total = sum(weights)
        self.x = [weight / total for weight in weights]
        return self.x

    def update(self, arm, loss):
        self.totals[arm] += loss / self.x[arm]
        self.t += 1


class HastyExp3(AnytimeExp3):
    def __init__(self, d):
        super().__init__(d, scale=1.05)


class TruncatingExp3(AnytimeExp3):
    """Wrong: it learns nothing from fractional losses."""

    def update(self, arm, loss):
        super().update(arm, int(loss))


class RestartingExp3(AnytimeExp3):
    """Harmful in runs of over 2,500 rounds."""

    def update(self, arm, loss):
        super().update(arm, loss)
        if self.t > 2500:
            self.totals, self.t = [0.0] * len(self.totals), 1


class AllOrNothing:
    """It commits to the arm that it first draws, so its expected regret is that of uniform play."""

    def __init__(self, d):
        self.x = np.full(d, 1 / d)

    def probabilities(self):
        return self.x

    def update(self, arm, loss):
        self.x = 1.0 * (np.arange(len(self.x)) == arm)


class Unweighted(AnytimeExp3):
    """Wrong: an arm that is seldom drawn seems to lose little."""

    def update(self, arm, loss):
        super().update(arm, loss * self.x[arm])
