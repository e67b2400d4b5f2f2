"""The Gumbel distribution for minima."""

import math

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.functions import exp, log, log1mexpexp, log1p
from thetahat.core.families.shapes import LocationScale, Standard


class SmallestExtremeValue(Standard):
    mean, sd = -np.euler_gamma, math.pi / math.sqrt(6)

    def log_density(self, z: Real) -> Real:
        return z - exp(z)

    def log_cdf(self, z: Real) -> Real:
        return log1mexpexp(z)

    def log_survival(self, z: Real) -> Real:
        return -exp(z)

    def quantile(self, p: Real) -> Real:
        return log(-log1p(-p))


class GumbelMin(LocationScale):
    """The least of many values, such as the strength of the weakest link."""

    name = "gumbel_min"
    standard = SmallestExtremeValue()
    thin_tailed = True
    density = "exp(z - exp(z)) / scale, z = (x - location) / scale"
    scipy, r = "gumbel_l(loc=location, scale=scale)", 'survival::dsurvreg(x, location, scale, "extreme")'
