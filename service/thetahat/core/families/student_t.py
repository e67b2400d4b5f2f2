"""Student's t distribution."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.calculus.differenced import differenced
from thetahat.core.calculus.domain import LOCATION, POSITIVE, SCALE
from thetahat.core.calculus.functions import exp, log
from thetahat.core.calculus.gamma import log_student
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import log_incomplete_beta
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Limit, Values


def _lower_tail(log_df: Real, z: Real) -> Real:
    df = np.exp(log_df)
    square = z * z
    beyond = log_incomplete_beta(False, df / 2, 0.5, 1 / (1 + square / df), 1 / (1 + df / square)) - math.log(2)
    return np.where(z < 0, beyond, np.log1p(-np.exp(beyond)))[()]


_log_cdf = differenced(_lower_tail, arity=2, slope=lambda tail, log_df, z: exp(log_student(z, exp(log_df)) - tail))
_quantile = Op("t quantile", special.stdtrit)


def _quarters(data: Rows) -> tuple[Array, Array]:
    """The middles and the half widths of seven overlapping stretches, which each hold a quarter of the data."""
    marks = np.array([data.quantile(share) for share in np.linspace(0.02, 0.98, 9)])
    return marks[1:-1], (marks[2:] - marks[:-2]) / 2


class StudentT(Family):
    """Returns and errors with outliers: a bell curve whose tails grow heavier as `df` falls."""

    name = "student_t"
    also_called = ("t", "student")
    parameters = {"df": POSITIVE, "location": LOCATION, "scale": SCALE}
    regress = "location"
    examples = ((4, 10, 2), (0.8, -3e5, 0.01))
    limits = (Limit("normal", lambda mean, sd: (500, mean, sd), shared={"location": "mean", "scale": "sd"}),)
    nests = {"cauchy": {"df": 1}}
    multimodal = unbounded = resists_outliers = True
    wald_from = 500
    no_maximum = (
        "The scale closes in on one value, as it does when many are equal. Fix `df`, or send ties as intervals."
    )
    density = (
        "Gamma((df + 1) / 2) (1 + z^2 / df)^(-(df + 1) / 2) / (Gamma(df / 2) sqrt(pi df) scale), "
        "z = (x - location) / scale"
    )
    scipy, r = "t(df, loc=location, scale=scale)", "dt((x - location) / scale, df) / scale"

    def log_density(self, x: Real, df: Real, location: Real, scale: Real) -> Real:
        return log_student((x - location) / scale, df) - log(scale)

    def log_cdf(self, x: Real, df: Real, location: Real, scale: Real) -> Real:
        return _log_cdf(log(df), (x - location) / scale)

    def log_survival(self, x: Real, df: Real, location: Real, scale: Real) -> Real:
        return _log_cdf(log(df), -((x - location) / scale))

    def quantile_guess(self, p: Real, df: Real, location: Real, scale: Real) -> Real:
        return location + scale * _quantile(df, p)

    def moments(self, df: Real, location: Real, scale: Real) -> tuple[Real, Real]:
        variance = np.where(df > 2, scale**2 * df / (df - 2), np.inf)
        return np.where(df > 1, location, np.nan), np.where(df > 1, variance, np.nan)

    def draw(self, generator: np.random.Generator, size: int, df: Real, location: Real, scale: Real) -> Array:
        return np.asarray(location + scale * generator.standard_t(df, size))

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        bell, (middles, widths) = (4, data.median, 1.3 * data.half_spread), _quarters(data)
        if "scale" in known:
            return [bell, *((0.7, data.quantile(share), known["scale"]) for share in np.linspace(0.025, 0.975, 20))]
        # Each cluster can have its own maximum. In a bell curve, no quarter is under 0.4 of the middle half.
        if np.min(data.total) > 200 and not anywhere(widths < 0.35 * data.half_spread):
            return [bell]
        scales = np.where(widths > 0, np.minimum(widths, data.half_spread) / 2, 0.3 * data.half_spread)
        return [bell, *((0.6, middle, scale) for middle, scale in zip(middles, scales, strict=True))]

    def is_degenerate(self, data: Rows, df: Real, location: Real, scale: Real) -> Real:
        return scale < 1e-7 * data.half_spread
