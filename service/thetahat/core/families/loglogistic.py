"""The log-logistic distribution."""

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.families.logistic import StandardLogistic
from thetahat.core.families.shapes import LogLocationScale


class LogLogistic(LogLocationScale):
    """Lifetimes and doses whose hazard rises and then falls; `scale` is the median."""

    name = "loglogistic"
    also_called = ("fisk",)
    standard = StandardLogistic()
    density = "(shape / x) u / (1 + u)^2, u = (x / scale)^shape"
    scipy, r = "fisk(c=shape, scale=scale)", "actuar::dllogis(x, shape, scale = scale)"

    def moments(self, shape: Real, scale: Real) -> tuple[Real, Real]:
        angle = np.pi / shape
        mean = np.where(shape > 1, scale * angle / np.sin(angle), np.inf)
        excess = np.where(
            angle < 1e-2, angle**2 / 3 * (1 + angle**2 * (0.4 + angle**2 * 17 / 105)), np.tan(angle) / angle - 1
        )
        return mean, np.where(shape > 2, mean**2 * excess, np.inf)
