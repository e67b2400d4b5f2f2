"""The continuous uniform distribution."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    REAL,
)
from thetahat.core.calculus.functions import (
    log,
    positive_part,
    where,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Family, Known, Values


def _log_share(part: Real, whole: Real) -> Real:
    """log(part / whole), kept between log 0 and log 1."""
    return where(part > 0, -positive_part(log(whole) - log(part)), -math.inf)


class Uniform(Family):
    """Values that are equally likely anywhere between two ends."""

    name = "uniform"
    parameters = {"lower": REAL, "upper": REAL}
    lower_end, upper_end = "lower", "upper"
    examples = ((2, 7), (-1e6, -999_999))
    flat_top = "Truncation or censoring hides an end of the range."
    density = "1 / (upper - lower)"
    estimator = "lower = min(x); upper = max(x)"
    scipy, r = "uniform(loc=lower, scale=upper - lower)", "dunif(x, lower, upper)"

    def log_density(self, x: Real, lower: Real, upper: Real) -> Real:
        return -log(upper - lower)

    def log_cdf(self, x: Real, lower: Real, upper: Real) -> Real:
        return _log_share(x - lower, upper - lower)

    def log_survival(self, x: Real, lower: Real, upper: Real) -> Real:
        return _log_share(upper - x, upper - lower)

    def quantile(self, p: Real, lower: Real, upper: Real) -> Real:
        return lower + p * (upper - lower)

    def moments(self, lower: Real, upper: Real) -> tuple[Real, Real]:
        return (lower + upper) / 2, (upper - lower) ** 2 / 12

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        width = known.get("upper", data.maximum) - known.get("lower", data.minimum)
        return [(data.minimum - share * width, data.maximum + share * width) for share in (0.02, 0.5)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return data.minimum, data.maximum

    def pivots(self, data: Rows, known: Known, lower: Real, upper: Real) -> Mapping[str, Bound]:
        freedom = data.total - (not known)
        return {
            "lower": lambda q: lower - (upper - lower) * np.expm1(-np.log(q) / freedom),
            "upper": lambda q: upper + (upper - lower) * np.expm1(-np.log1p(-q) / freedom),
        }
