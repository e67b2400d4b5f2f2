"""The logistic distribution."""

import math

from thetahat.core.arrays import Real
from thetahat.core.calculus.functions import logit, softplus
from thetahat.core.families.shapes import LocationScale, Standard


class StandardLogistic(Standard):
    mean, sd = 0.0, math.pi / math.sqrt(3)

    def log_density(self, z: Real) -> Real:
        return z - 2 * softplus(z)

    def log_survival(self, z: Real) -> Real:
        return -softplus(z)

    def quantile(self, p: Real) -> Real:
        return logit(p)


class Logistic(LocationScale):
    """A bell curve with somewhat heavier tails than the normal."""

    name = "logistic"
    standard = StandardLogistic()
    density = "exp(z) / (scale (1 + exp(z))^2), z = (x - location) / scale"
    scipy, r = "logistic(loc=location, scale=scale)", "dlogis(x, location, scale)"
