"""The Lomax distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    FROM_ZERO,
    POSITIVE,
    SCALE,
    Domain,
    Relative,
)
from thetahat.core.calculus.functions import expm1, log, log1p
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Known, Limit, Values
from thetahat.core.families.shapes import BySurvival


class Lomax(BySurvival):
    """Claims, file sizes and waits with a power-law tail, starting at 0."""

    name = "lomax"
    parameters = {"shape": POSITIVE, "scale": SCALE}
    support = FROM_ZERO
    regress = "scale"
    examples = ((2.5, 40), (0.4, 1e-3))
    limits = (Limit("exponential", lambda rate: (500, 500 / rate), regressed={"scale": "rate"}),)
    multimodal = True
    collapses = False
    wald_from = 1_000
    density = "(shape / scale) (1 + x / scale)^(-shape - 1)"
    scipy, r = "lomax(c=shape, scale=scale)", "actuar::dpareto(x, shape, scale)"

    def log_density(self, x: Real, shape: Real, scale: Real) -> Real:
        return -log(scale / shape) - (shape + 1) * log1p(x / scale)

    def log_survival(self, x: Real, shape: Real, scale: Real) -> Real:
        return -shape * log1p(x / scale)

    def quantile(self, p: Real, shape: Real, scale: Real) -> Real:
        return scale * expm1(-log1p(-p) / shape)

    def moments(self, shape: Real, scale: Real) -> tuple[Real, Real]:
        mean = np.where(shape > 1, scale / (shape - 1), np.inf)
        return mean, np.where(shape > 2, mean**2 * shape / (shape - 2), np.inf)

    def search_domain(self, name: str, earlier: Known) -> Domain:
        return Relative(offset=log(earlier["shape"])) if name == "scale" else POSITIVE

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        small = [(0.25, data.minimum), (0.5, data.quantile(0.25))] if np.min(data.total) < 200 else []
        return [(1.5, 1.7 * data.median), (4, 3 * data.mean), *small]
