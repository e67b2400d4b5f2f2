"""The Laplace distribution."""

import math
from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    LOCATION,
    SCALE,
)
from thetahat.core.calculus.functions import exp, log, log1p, where
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


class Laplace(Family):
    """Errors with a sharp peak and exponential tails; `location` is the median."""

    name = "laplace"
    parameters = {"location": LOCATION, "scale": SCALE}
    examples = ((10, 2), (-3e5, 0.01))
    wald_from = 1_000
    flat_top = "Every location between the two middle values fits as well."
    density = "exp(-|x - location| / scale) / (2 scale)"
    estimator = "location = median(x); scale = sum(|x - location|) / n"
    scipy, r = "laplace(loc=location, scale=scale)", "extraDistr::dlaplace(x, location, scale)"

    def log_density(self, x: Real, location: Real, scale: Real) -> Real:
        return -abs(x - location) / scale - log(2 * scale)

    def log_cdf(self, x: Real, location: Real, scale: Real) -> Real:
        return self.log_survival(-x, -location, scale)

    def log_survival(self, x: Real, location: Real, scale: Real) -> Real:
        z = (x - location) / scale
        return where(z > 0, -z - math.log(2), log1p(-exp(z) / 2))

    def quantile(self, p: Real, location: Real, scale: Real) -> Real:
        return location + scale * where(p < 0.5, log(2 * p), -log(2 * (1 - p)))

    def moments(self, location: Real, scale: Real) -> tuple[Real, Real]:
        return location, 2 * scale**2

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        # Truncation can leave a maximum at any observation.
        location, scale = self.closed_form(data, known)
        shares = (0.1, 0.3, 0.7, 0.9) if np.min(data.total) < 50 else ()
        return [(location, scale), *((data.quantile(share), scale) for share in shares)]

    def closed_form(self, data: Rows, known: Known) -> Values:
        location = known.get("location", data.median)
        return location, data.average(abs(data.x - data.spread(location)))

    def is_flat(self, data: Rows, known: Known) -> Real:
        low, high = data.quantile_range(0.5)
        return "location" not in known and low < high
