"""The Cauchy distribution."""

import math
from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.functions import arccot, log, log1p, log1p_square, tan, where
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Known, Values
from thetahat.core.families.shapes import LocationScale, Standard


class StandardCauchy(Standard):
    mean = sd = math.nan

    def log_density(self, z: Real) -> Real:
        return -log1p_square(z) - math.log(math.pi)

    def log_survival(self, z: Real) -> Real:
        return where(z > 0, log(arccot(z) / math.pi), log1p(-arccot(-z) / math.pi))

    def quantile(self, p: Real) -> Real:
        return where(
            p < 0.25, -1 / tan(math.pi * p), where(p > 0.75, 1 / tan(math.pi * (1 - p)), tan(math.pi * (p - 0.5)))
        )


class Cauchy(LocationScale):
    """Ratios and resonances, with tails so heavy that there is no mean."""

    name = "cauchy"
    standard = StandardCauchy()
    multimodal = resists_outliers = True
    wald_from = 100
    no_maximum = "This happens when half or more of the values are equal. Send them as intervals, or fix `scale`."
    flat_top = "The data fall at two points, and every Cauchy on the half circle between them fits as well."
    density = "1 / (pi scale (1 + z^2)), z = (x - location) / scale"
    scipy, r = "cauchy(loc=location, scale=scale)", "dcauchy(x, location, scale)"

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        # With both parameters free, complete data have one maximum. With the scale fixed, each cluster has its own.
        shares = np.linspace(0.0125, 0.9875, 40) if "scale" in known else ()
        return [
            (data.median, data.half_spread),
            *((data.quantile_range(share)[0], data.half_spread) for share in shares),
        ]
