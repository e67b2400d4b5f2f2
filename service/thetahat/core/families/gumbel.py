"""The Gumbel distribution for maxima."""

import math

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.functions import exp, log, log1mexpexp
from thetahat.core.families.shapes import LocationScale, Standard


class LargestExtremeValue(Standard):
    mean, sd = np.euler_gamma, math.pi / math.sqrt(6)

    def log_density(self, z: Real) -> Real:
        return -z - exp(-z)

    def log_cdf(self, z: Real) -> Real:
        return -exp(-z)

    def log_survival(self, z: Real) -> Real:
        return log1mexpexp(-z)

    def quantile(self, p: Real) -> Real:
        return -log(-log(p))


class Gumbel(LocationScale):
    """The greatest of many values, such as a year's highest flood."""

    name = "gumbel"
    standard = LargestExtremeValue()
    thin_tailed = True
    density = "exp(-z - exp(-z)) / scale, z = (x - location) / scale"
    scipy, r = "gumbel_r(loc=location, scale=scale)", "evd::dgumbel(x, location, scale)"
