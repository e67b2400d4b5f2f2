"""The Gompertz distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import FROM_ZERO, POSITIVE, RATE
from thetahat.core.calculus.functions import expm1, log, log1p, log1p_over
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Known, Limit, Values
from thetahat.core.families.gumbel_min import SmallestExtremeValue
from thetahat.core.families.shapes import BySurvival


class Gompertz(BySurvival):
    """Lifetimes whose hazard starts at `rate` and grows exponentially with age, as adult mortality does."""

    name = "gompertz"
    parameters = {"shape": POSITIVE, "rate": RATE}
    support = FROM_ZERO
    regress = "rate"
    examples = ((0.09, 2e-3), (0.5, 4), (3, 1e-12))
    limits = (Limit("exponential", lambda rate: (rate / 500, rate), shared={"rate": "rate"}),)
    thin_tailed = True
    wald_from = 500
    no_maximum = (
        "If the data lie hundreds of sds above 0, the best rate is too small for a double. "
        "Use gumbel_min, which has the same form there."
    )
    density = "rate exp(shape x - (rate / shape) (exp(shape x) - 1))"
    scipy, r = "gompertz(c=rate / shape, scale=1 / shape)", "flexsurv::dgompertz(x, shape, rate)"

    def log_density(self, x: Real, shape: Real, rate: Real) -> Real:
        return log(rate) + shape * x + self.log_survival(x, shape, rate)

    def log_survival(self, x: Real, shape: Real, rate: Real) -> Real:
        return -(rate / shape * expm1(shape * x))

    def quantile(self, p: Real, shape: Real, rate: Real) -> Real:
        return log1p_over(shape, -log1p(-p) / rate)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        # Far from 0 it is the smallest extreme value, whose sd gives the shape. Nearer, that overshoots.
        shape = known.get("shape", SmallestExtremeValue.sd * np.maximum(1 / data.sd - 1 / data.mean, 0.1 / data.mean))
        return [(shape, shape / data.average(np.expm1(data.spread(shape) * data.x)))]
