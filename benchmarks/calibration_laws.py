"""Laws for the calibration study. A law is a function of (rng, n) that gives x, y, then the set.

Where two different laws must have equal information, one is fitted to the other by quadrature or exact sums.
"""

import numpy as np
from scipy import optimize, special


def normal(rng, size):
    return rng.standard_normal(size)


def uniform(rng, size):
    return rng.uniform(-(3**0.5), 3**0.5, size)


def student(rng, size):
    return rng.standard_t(5, size) * 0.6**0.5


def skewed(rng, size):
    return rng.standard_exponential(size) - 1


def additive(effect, *, noise=1.0, width=1.0, given=0, confounding=None, law=normal, spread=None):
    """y = effect(x) + noise, and then confounding(z) is added to both. A number is a slope."""

    def draw(rng, n):
        x, z = width * law(rng, n), normal(rng, (given, n))
        signal = effect(x) if callable(effect) else effect * x
        y = signal + noise * law(rng, n) * (spread(x) if spread else 1)
        shift = confounding(z) if confounding else 0
        return [x + shift, y + shift, *z]

    return draw


def mapped(law, *maps):
    """The same law with a function applied to each of its first columns."""

    def draw(rng, n):
        columns = law(rng, n)
        return [change(column) for change, column in zip(maps, columns, strict=False)] + columns[len(maps) :]

    return draw


def with_copies(law):
    def draw(rng, n):
        rows = rng.integers(n, size=n)
        return [column[rows] for column in law(rng, n)]

    return draw


def varying_with_z(rng, n):
    z = normal(rng, (2, n))
    return [*(np.exp(z[0]) * normal(rng, (2, n))), *z]


def mixture_information(means, weights):
    """I(X;Y) where Y is the mean that X picks plus standard normal noise."""
    grid, step = np.linspace(min(means) - 8, max(means) + 8, 2001, retstep=True)
    density = np.exp(-((grid[:, None] - means) ** 2) / 2) @ weights / np.sqrt(2 * np.pi)
    return special.entr(density).sum() * step - np.log(2 * np.pi * np.e) / 2


def slope_like(curve, noise):
    """The slope that gives a Gaussian pair the information of y = curve(x) + noise."""
    x = np.linspace(-6, 6, 601)
    information = mixture_information(curve(x) / noise, special.softmax(-(x**2) / 2))
    return np.sqrt(np.expm1(2 * information))


def shares(levels, tilt=0.0):
    return special.softmax(-tilt * np.linspace(0, 1, levels))


def copying(probabilities, fidelity, given=(), turned=False):
    """y copies x with probability `fidelity`, or is drawn anew. If `turned`, z rotates the levels of both."""

    def draw(rng, n):
        levels = len(probabilities)
        x, fresh = rng.choice(levels, (2, n), p=probabilities)
        z = [rng.choice(len(weights), n, p=weights) for weights in given]
        turn = sum(z) * turned
        return [(x + turn) % levels, (np.where(rng.random(n) < fidelity, x, fresh) + turn) % levels, *z]

    return draw


def copying_information(probabilities, fidelity):
    joint = fidelity * np.diag(probabilities) + (1 - fidelity) * np.outer(probabilities, probabilities)
    return 2 * special.entr(probabilities).sum() - special.entr(joint).sum()


def copying_like(probabilities, other, fidelity, **options):
    """A law on `probabilities` with the information of copying(other, fidelity)."""
    target = copying_information(other, fidelity)
    fitted = optimize.brentq(lambda f: copying_information(probabilities, f) - target, 0, 1)
    return copying(probabilities, fitted, **options)


def shifting(share, shift, *, given=0, confounding=0.0):
    """A bit x that shifts a number y. y also follows the set: numbers, and one category."""

    def draw(rng, n):
        x = rng.random(n) < share
        z = [rng.integers(3, size=n), *normal(rng, (given - 1, n))] if given else []
        return [x, shift * x + normal(rng, n) + confounding * sum(z), *z]

    return draw


def shifting_like(share, other, shift):
    def information(weight, gap):
        return mixture_information(np.array([0, gap]), np.array([1 - weight, weight]))

    return shifting(share, optimize.brentq(lambda s: information(share, s) - information(other, shift), 0, 9))


def bits_following(strength):
    def draw(rng, n):
        z = normal(rng, n)
        return [*(strength * z + normal(rng, (2, n)) > 0), z]

    return draw


def in_groups(slope, weights, apart=0.0):
    def draw(rng, n):
        z = rng.choice(len(weights), n, p=weights)
        return [*(np.array(additive(slope)(rng, n)) + apart * z), z]

    return draw


def total(z):
    return 2 * z.sum(axis=0)


def wave(x):
    return np.sin(2 * x)


def bowl(z):
    return (z**2).sum(axis=0)


def product(z):
    return 2 * z.prod(axis=0)
