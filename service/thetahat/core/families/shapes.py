"""Bases for families that differ only in a standard distribution."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import ABOVE_ZERO, LOCATION, POSITIVE, SCALE, Domain
from thetahat.core.calculus.functions import exp, log, log1mexp
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


class Standard:
    """A distribution with no parameters."""

    mean: float
    sd: float

    def log_density(self, z: Real) -> Real:
        raise NotImplementedError

    def log_cdf(self, z: Real) -> Real:
        """Unless overridden, by symmetry."""
        return self.log_survival(-z)

    def log_survival(self, z: Real) -> Real:
        raise NotImplementedError

    def quantile(self, p: Real) -> Real:
        raise NotImplementedError

    def matched(self, data: Rows) -> tuple[Real, Real]:
        """The location and scale that give the data's mean and sd."""
        scale = data.sd / self.sd
        return data.mean - self.mean * scale, scale


class LocationScale(Family):
    """X = location + scale Z."""

    standard: Standard
    parameters: Mapping[str, Domain] = {"location": LOCATION, "scale": SCALE}
    regress: str | None = "location"
    examples: Sequence[Values] = ((10, 2), (-3e5, 0.01))
    wald_from = 30

    def log_density(self, x: Real, location: Real, scale: Real) -> Real:
        return self.standard.log_density((x - location) / scale) - log(scale)

    def log_cdf(self, x: Real, location: Real, scale: Real) -> Real:
        return self.standard.log_cdf((x - location) / scale)

    def log_survival(self, x: Real, location: Real, scale: Real) -> Real:
        return self.standard.log_survival((x - location) / scale)

    def quantile(self, p: Real, location: Real, scale: Real) -> Real:
        return location + scale * self.standard.quantile(p)

    def moments(self, location: Real, scale: Real) -> tuple[Real, Real]:
        return location + scale * self.standard.mean, np.square(scale * self.standard.sd)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [self.standard.matched(data)]


class LogLocationScale(Family):
    """log X = log scale + Z / shape."""

    standard: Standard
    parameters = {"shape": POSITIVE, "scale": SCALE}
    support = ABOVE_ZERO
    regress = "scale"
    examples = ((1.7, 300), (0.2, 1), (40, 5))
    wald_from = 30

    def log_density(self, x: Real, shape: Real, scale: Real) -> Real:
        relative = log(x / scale)
        return self.standard.log_density(shape * relative) + log(shape) - log(scale) - relative

    def log_cdf(self, x: Real, shape: Real, scale: Real) -> Real:
        return self.standard.log_cdf(shape * log(x / scale))

    def log_survival(self, x: Real, shape: Real, scale: Real) -> Real:
        return self.standard.log_survival(shape * log(x / scale))

    def quantile(self, p: Real, shape: Real, scale: Real) -> Real:
        return scale * exp(self.standard.quantile(p) / shape)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        location, spread = self.standard.matched(data.logs)
        return [(1 / spread, np.exp(location))]


class BySurvival(Family):
    """A family whose log-survival keeps its digits near 0, so that the CDF follows from it."""

    def log_cdf(self, *args: Any, **kwargs: Any) -> Real:
        return log1mexp(self.log_survival(*args))
