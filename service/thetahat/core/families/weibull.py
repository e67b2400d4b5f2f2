"""The Weibull distribution."""

import numpy as np
from scipy import special

from thetahat.core.arrays import Real
from thetahat.core.families.gumbel_min import SmallestExtremeValue
from thetahat.core.families.shapes import LogLocationScale


class Weibull(LogLocationScale):
    """Lifetimes whose hazard rises (shape above 1) or falls with age."""

    name = "weibull"
    standard = SmallestExtremeValue()
    thin_tailed = True
    nests = {"exponential": {"shape": 1}, "rayleigh": {"shape": 2}}
    density = "(shape / scale) (x / scale)^(shape - 1) exp(-(x / scale)^shape)"
    scipy, r = "weibull_min(c=shape, scale=scale)", "dweibull(x, shape, scale)"

    def moments(self, shape: Real, scale: Real) -> tuple[Real, Real]:
        first, second = special.gammaln(1 + 1 / shape), special.gammaln(1 + 2 / shape)
        # For a large shape the two logs cancel, and their series takes over.
        series = (special.zeta(2) - (2 * special.zeta(3) - 3.5 * special.zeta(4) / shape) / shape) / shape**2
        mean = scale * np.exp(first)
        return mean, mean**2 * np.expm1(np.where(shape > 2_000, series, second - 2 * first))
