"""Learners for `--as linear`, written from their papers. The right ones come first, each with its faulty variants."""

import numpy as np


class Descent:
    """Gradient descent on a ball, at the rate D/(G√t) for gradients in [−1, 1]ᵈ. Its regret is at most 1.5 DG√T."""

    def __init__(self, d, radius=1.0):
        self.radius, self.x, self.t = radius, np.zeros(d), 0

    def point(self):
        return self.x

    def update(self, gradient):
        self.t += 1
        self.x = self.projected(self.x - self.rate() * gradient)

    def rate(self):
        return 2 * self.radius / np.sqrt(len(self.x) * self.t)

    def projected(self, y):
        return y * self.radius / max(np.linalg.norm(y), self.radius)


class Clips(Descent):
    def projected(self, y):
        return np.clip(y, -self.radius, self.radius)


class RateFallsTooFast(Descent):
    def rate(self):
        return super().rate() / np.sqrt(self.t)


class AdaGrad:
    """On the box [−1, 1]ᵈ."""

    def __init__(self, d):
        self.x, self.squares = np.zeros(d), np.zeros(d)

    def point(self):
        return self.x

    def update(self, gradient):
        self.squares += gradient**2
        self.x = np.clip(self.x - self.steps(gradient), -1, 1)

    def steps(self, gradient):
        return np.divide(2 * gradient, np.sqrt(2 * self.squares), out=np.zeros(len(gradient)), where=self.squares > 0)


class DividesZeroByZero(AdaGrad):
    def steps(self, gradient):
        return 2 * gradient / np.sqrt(2 * self.squares)


class TextbookProximal:
    """FTRL-Proximal with a rate for each coordinate, one coordinate at a time."""

    def __init__(self, d, alpha, l1=0.1, beta=1.0):
        self.alpha, self.l1, self.beta = alpha, l1, beta
        self.z, self.n = [0.0] * d, [0.0] * d

    def weight(self, z, n):
        if abs(z) <= self.l1:
            return 0.0
        return -(z - (self.l1 if z > 0 else -self.l1)) * self.alpha / (self.beta + n**0.5)

    def point(self):
        return list(map(self.weight, self.z, self.n))

    def update(self, gradient):
        for i, (g, w) in enumerate(zip(gradient.tolist(), self.point())):
            sigma = ((self.n[i] + g * g) ** 0.5 - self.n[i] ** 0.5) / self.alpha
            self.z[i] += g - sigma * w
            self.n[i] += g * g


class Proximal:
    def __init__(self, d, alpha, l1=0.1, beta=1.0):
        self.alpha, self.l1, self.beta = alpha, l1, beta
        self.z, self.root = np.zeros(d), np.zeros(d)

    def point(self):
        return -np.sign(self.z) * np.maximum(abs(self.z) - self.l1, 0) / ((self.beta + self.root) / self.alpha)

    def update(self, gradient):
        root = np.hypot(self.root, gradient)
        adjusted = gradient - (root - self.root) / self.alpha * self.point()
        self.z += adjusted
        self.root = np.hypot(self.root, self.accumulated(gradient, adjusted))

    def accumulated(self, gradient, adjusted):
        return gradient


class AccumulatesTheAdjustedGradient(Proximal):
    def accumulated(self, gradient, adjusted):
        return adjusted
