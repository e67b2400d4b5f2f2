"""The generalized Pareto distribution."""

import math
from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    REAL,
    SCALE,
)
from thetahat.core.calculus.functions import expm1_over, log, log1p, log1p_over, where
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Known, Values
from thetahat.core.families.gev import SHAPE
from thetahat.core.families.shapes import BySurvival


class GeneralizedPareto(BySurvival):
    """Values over a high threshold, `location`, which is 0 unless `fixed` sets it."""

    name = "generalized_pareto"
    also_called = ("gpd", "genpareto")
    parameters = {"scale": SCALE, "shape": SHAPE, "location": REAL}
    defaults = {"location": 0.0}
    lower_end = "location"
    regress = "scale"
    examples = ((5, 0.2, 0), (0.01, -0.3, 0), (300, 1.2, 0))
    nests = {"exponential": {"shape": 0}}
    multimodal = unbounded = True
    collapses = False
    wald_from = 1_000
    no_maximum = (
        "The upper end closes in on the greatest observation. Use exponential or uniform, or lower the threshold."
    )
    density = "(1 + shape (x - location) / scale)^(-1 / shape - 1) / scale"
    scipy, r = "genpareto(c=shape, loc=location, scale=scale)", "evd::dgpd(x, location, scale, shape)"

    def log_density(self, x: Real, scale: Real, shape: Real, location: Real) -> Real:
        return -(1 + shape) * log1p_over(shape, (x - location) / scale) - log(scale)

    def log_survival(self, x: Real, scale: Real, shape: Real, location: Real) -> Real:
        z = (x - location) / scale
        return where(x > location, where(shape * z > -1, -log1p_over(shape, z), -math.inf), 0.0)

    def log_cdf(self, x: Real, scale: Real, shape: Real, location: Real) -> Real:
        return where(x > location, super().log_cdf(x, scale, shape, location), -math.inf)

    def quantile(self, p: Real, scale: Real, shape: Real, location: Real) -> Real:
        return location + scale * expm1_over(shape, -log1p(-p))

    def moments(self, scale: Real, shape: Real, location: Real) -> tuple[Real, Real]:
        excess = np.where(shape < 1, scale / (1 - shape), np.inf)
        return location + excess, np.where(shape < 0.5, excess**2 / (1 - 2 * shape), np.inf)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        location = known["location"]
        median, mean, greatest = data.median - location, data.mean - location, data.maximum - location

        def matched(shape: Real) -> Values:
            scale = np.where(median > 0, median / expm1_over(shape, math.log(2)), mean)
            return np.maximum(scale, -1.05 * shape * greatest), shape, location

        if "shape" in known:
            return [matched(known["shape"])]
        spike = data.minimum - location, 4.0, location
        # A maximum next to the unbounded edge is shallow, and is jumped over from afar.
        short = [(-shape * (1 + room) * greatest, shape, location) for shape, room in ((-0.5, 0.2), (-0.75, 0.04))]
        return [(mean, 0.0, location), matched(0.7), *([*short, spike] if np.min(data.total) < 200 else ())]

    def is_degenerate(self, data: Rows, scale: Real, shape: Real, location: Real) -> Real:
        return (shape < -1) & (1 + shape * (data.maximum - location) / scale < 1e-2)

    def is_irregular(self, scale: Real, shape: Real, location: Real) -> Real:
        return shape <= -0.5
