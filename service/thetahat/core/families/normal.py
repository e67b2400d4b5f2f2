"""The normal distribution."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    SCALE,
    Domain,
)
from thetahat.core.calculus.functions import log_normal_cdf, log_normal_density, normal_quantile
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Known, Values
from thetahat.core.families.pivots import per_count, root_mean_square_pivot
from thetahat.core.families.shapes import LocationScale, Standard


class StandardNormal(Standard):
    mean, sd = 0.0, 1.0

    def log_density(self, z: Real) -> Real:
        return log_normal_density(z)

    def log_survival(self, z: Real) -> Real:
        return log_normal_cdf(-z)

    def quantile(self, p: Real) -> Real:
        return normal_quantile(p)


class Normal(LocationScale):
    """Measurements and errors that are sums of many small effects."""

    name = "normal"
    also_called = ("gaussian", "gauss")
    parameters = {"mean": Domain(unit="sd"), "sd": SCALE}
    standard = StandardNormal()
    regress = "mean"
    density = "exp(-(x - mean)^2 / (2 sd^2)) / (sd sqrt(2 pi))"
    estimator = "mean = sum(x) / n; sd = sqrt(sum((x - mean)^2) / n)"
    scipy, r = "norm(loc=mean, scale=sd)", "dnorm(x, mean, sd)"

    def draw(self, generator: np.random.Generator, size: int, mean: Real, sd: Real) -> Array:
        return generator.normal(mean, sd, size)

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return (known["mean"], np.sqrt(data.mean_square(known["mean"]))) if "mean" in known else (data.mean, data.sd)

    def sufficient(self, data: Rows) -> Array | None:
        return data.mean + data.sd * np.array([-1, 1]) if abs(data.mean) < 1e3 * data.sd else None

    def pivots(self, data: Rows, known: Known, mean: Real, sd: Real) -> Mapping[str, Bound]:
        n = data.total

        def mean_bound(q: float) -> Real:
            if "sd" in known:
                return mean + sd * special.ndtri(q) / np.sqrt(n)
            return mean + sd * per_count(lambda n: special.stdtrit(n - 1, q) / np.sqrt(n - 1), n)

        return {"mean": mean_bound, "sd": root_mean_square_pivot(sd, n, n - ("mean" not in known))}

    def quantile_pivot(self, data: Rows, known: Known, p: Real, mean: Real, sd: Real) -> Bound | None:
        # Past this size the noncentral t is slow, and no different from its normal approximation.
        if known or np.max(data.total) > 10_000:
            return None
        z = special.ndtri(p)
        return lambda q: (
            mean + sd * per_count(lambda n: special.nctdtrit(n - 1, z * np.sqrt(n), q) / np.sqrt(n - 1), data.total)
        )
