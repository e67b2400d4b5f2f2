"""The Weibull distribution with a threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    POSITIVE,
    REAL,
    SCALE,
    Domain,
    Relative,
)
from thetahat.core.calculus.functions import exp, log, where
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Limit, Values
from thetahat.core.families.weibull import Weibull

_WEIBULL = Weibull()


@dataclass(frozen=True, eq=False)
class _Threshold(Domain):
    """Searched as minus the log of the cumulative hazard at `upper`, which stays put on the way to the Gumbel limit."""

    shape: Real = 1.0
    scale: Real = 1.0

    def natural(self, free: Real) -> Real:
        return self.upper - self.scale * exp(-free / self.shape)

    def free(self, value: Real) -> Real:
        return -self.shape * log((self.upper - value) / self.scale)


class Weibull3(Family):
    """Lifetimes that cannot end before a threshold, `location`."""

    name = "weibull3"
    parameters = {"shape": POSITIVE, "scale": SCALE, "location": REAL}
    lower_end, ends_reached = "location", False
    examples = ((2.5, 30, 100), (1.5, 1, -4))
    limits = (Limit("gumbel_min", near=lambda location, scale: (300, 300 * scale, location - 300 * scale)),)
    nests = {"weibull": {"location": 0}}
    multimodal = unbounded = True
    wald_from = 5_000
    no_maximum = "The threshold closes in on the least observation. Fix `location`, or use weibull."
    density = "the weibull's, at x - location"
    scipy, r = "weibull_min(c=shape, loc=location, scale=scale)", "dweibull(x - location, shape, scale)"

    def log_density(self, x: Real, shape: Real, scale: Real, location: Real) -> Real:
        return _WEIBULL.log_density(x - location, shape, scale)

    def log_cdf(self, x: Real, shape: Real, scale: Real, location: Real) -> Real:
        return where(x > location, _WEIBULL.log_cdf(x - location, shape, scale), -math.inf)

    def log_survival(self, x: Real, shape: Real, scale: Real, location: Real) -> Real:
        return where(x > location, _WEIBULL.log_survival(x - location, shape, scale), 0.0)

    def quantile(self, p: Real, shape: Real, scale: Real, location: Real) -> Real:
        return location + _WEIBULL.quantile(p, shape, scale)

    def moments(self, shape: Real, scale: Real, location: Real) -> tuple[Real, Real]:
        mean, variance = _WEIBULL.moments(shape, scale)
        return location + mean, variance

    def search_domain(self, name: str, earlier: Known) -> Domain:
        return Relative(offset=log(earlier["shape"])) if name == "scale" else self.parameters[name]

    def lower_end_domain(self, lowest: Real, earlier: Known) -> Domain:
        return _Threshold(upper=lowest, shape=earlier["shape"], scale=earlier["scale"])

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        locations = [known["location"]] if "location" in known else [data.minimum - k * data.sd for k in (0.3, 0.02, 3)]
        shifted = [data.with_x(np.maximum(data.x - data.spread(at), data.spread(1e-3 * data.sd))) for at in locations]
        return [(*_WEIBULL.starts(rows, {})[0], at) for rows, at in zip(shifted, locations, strict=True)]

    def is_degenerate(self, data: Rows, shape: Real, scale: Real, location: Real) -> Real:
        return (shape < 1) & (data.minimum - location < 1e-7 * scale)
