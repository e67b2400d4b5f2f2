"""Log-likelihoods as a careful user of a general optimiser would write them, with starts from the moments.

Each takes the data, and returns the log-likelihood, the start and the limits of its parameters.
"""

import numpy as np
from scipy import special

ANY, POSITIVE = (None, None), (1e-9, None)


def weibull(observations, right_censored=None):
    logs = np.log(observations)
    failed = logs if right_censored is None else logs[~right_censored]
    count, total = len(failed), failed.sum()

    def log_likelihood(shape, log_scale):
        return (
            count * (np.log(shape) - shape * log_scale) + (shape - 1) * total - np.exp(shape * (logs - log_scale)).sum()
        )

    return log_likelihood, [1.28 / logs.std(), logs.mean() + 0.45 * logs.std()], [POSITIVE, ANY]


def student_t(observations):
    def log_likelihood(df, location, scale):
        constant = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - np.log(np.pi * df) / 2 - np.log(scale)
        return (
            len(observations) * constant - (df + 1) / 2 * np.log1p(((observations - location) / scale) ** 2 / df).sum()
        )

    return log_likelihood, [5, observations.mean(), 0.8 * observations.std()], [POSITIVE, ANY, POSITIVE]


def gev(observations):
    def log_likelihood(location, scale, shape):
        inside = 1 + shape * (observations - location) / scale
        if inside.min() <= 0:
            return -1e6 * len(observations)
        logs = np.log(inside)
        return -len(observations) * np.log(scale) - (1 + 1 / shape) * logs.sum() - np.exp(-logs / shape).sum()

    sd = observations.std()
    return log_likelihood, [observations.mean() - 0.45 * sd, 0.78 * sd, 0.1], [ANY, POSITIVE, ANY]


def censored_gamma(observations, right_censored):
    failed, running = observations[~right_censored], observations[right_censored]
    total, total_log = failed.sum(), np.log(failed).sum()

    def log_likelihood(shape, scale):
        exact = (shape - 1) * total_log - total / scale - len(failed) * (special.gammaln(shape) + shape * np.log(scale))
        return exact + np.log(special.gammaincc(shape, running / scale)).sum()

    mean, variance = observations.mean(), observations.var()
    return log_likelihood, [mean**2 / variance, variance / mean], [POSITIVE, POSITIVE]


def negative_binomial(observations):
    count, total, factorials = len(observations), observations.sum(), special.gammaln(observations + 1).sum()

    def log_likelihood(mean, size):
        ways = special.gammaln(observations + size).sum() - count * special.gammaln(size) - factorials
        return ways + count * size * np.log(size / (size + mean)) + total * np.log(mean / (size + mean))

    mean = observations.mean()
    return log_likelihood, [mean, mean**2 / (observations.var() - mean)], [POSITIVE, POSITIVE]


def two_normals(observations):
    def part(weight, mean, sd):
        return weight / (sd * np.sqrt(2 * np.pi)) * np.exp(-0.5 * ((observations - mean) / sd) ** 2)

    def log_likelihood(weight, mean1, sd1, mean2, sd2):
        return np.log(part(weight, mean1, sd1) + part(1 - weight, mean2, sd2)).sum()

    mean, sd = observations.mean(), observations.std()
    return log_likelihood, [0.5, mean - sd, sd / 2, mean + sd, sd / 2], [(0, 1), ANY, POSITIVE, ANY, POSITIVE]
