"""The lognormal distribution."""

from collections.abc import Mapping, Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    ABOVE_ZERO,
    SCALE,
    Domain,
)
from thetahat.core.calculus.functions import (
    exp,
    log,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Family, Known, Values
from thetahat.core.families.normal import Normal

_NORMAL = Normal()


def _of_logs(known: Known) -> Known:
    return {name.removesuffix("log"): value for name, value in known.items()}


class Lognormal(Family):
    """Latencies, incomes and concentrations: products of many small effects."""

    name = "lognormal"
    parameters = {"meanlog": Domain(unit="sdlog"), "sdlog": SCALE}
    support = ABOVE_ZERO
    regress = "meanlog"
    examples = ((2, 0.7), (-8, 3), (1, 0.01))
    wald_from = 30
    density = "exp(-(log x - meanlog)^2 / (2 sdlog^2)) / (x sdlog sqrt(2 pi))"
    estimator = "the normal's, of log x"
    scipy, r = "lognorm(s=sdlog, scale=exp(meanlog))", "dlnorm(x, meanlog, sdlog)"

    def log_density(self, x: Real, meanlog: Real, sdlog: Real) -> Real:
        return _NORMAL.log_density(log(x), meanlog, sdlog) - log(x)

    def log_cdf(self, x: Real, meanlog: Real, sdlog: Real) -> Real:
        return _NORMAL.log_cdf(log(x), meanlog, sdlog)

    def log_survival(self, x: Real, meanlog: Real, sdlog: Real) -> Real:
        return _NORMAL.log_survival(log(x), meanlog, sdlog)

    def quantile(self, p: Real, meanlog: Real, sdlog: Real) -> Real:
        return exp(_NORMAL.quantile(p, meanlog, sdlog))

    def moments(self, meanlog: Real, sdlog: Real) -> tuple[Real, Real]:
        mean = np.exp(meanlog + sdlog**2 / 2)
        return mean, mean**2 * np.expm1(sdlog**2)

    def draw(self, generator: np.random.Generator, size: int, meanlog: Real, sdlog: Real) -> Array:
        return generator.lognormal(meanlog, sdlog, size)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return _NORMAL.starts(data.logs, _of_logs(known))

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return _NORMAL.closed_form(data.logs, _of_logs(known))

    def sufficient(self, data: Rows) -> Array | None:
        logs = _NORMAL.sufficient(data.logs)
        return None if logs is None or data.logs.sd < 1e-3 else np.exp(logs)

    def pivots(self, data: Rows, known: Known, meanlog: Real, sdlog: Real) -> Mapping[str, Bound]:
        return {f"{name}log": bound for name, bound in _NORMAL.pivots(data, _of_logs(known), meanlog, sdlog).items()}

    def quantile_pivot(self, data: Rows, known: Known, p: Real, meanlog: Real, sdlog: Real) -> Bound | None:
        bound = _NORMAL.quantile_pivot(data, known, p, meanlog, sdlog)
        return None if bound is None else lambda q: np.exp(bound(q))
