"""The Dirichlet distribution."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.derivatives import derivative
from thetahat.core.calculus.domain import POSITIVE, Support
from thetahat.core.calculus.functions import deviance, exp, log
from thetahat.core.calculus.gamma import log_gamma_of_log, stirling, trigamma
from thetahat.core.calculus.graph import symbol
from thetahat.core.calculus.program import Program
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Sample
from thetahat.core.errors import InvalidRequest, NoMLE, NotConverged, OutsideSupport, ThetahatError
from thetahat.core.families.joint import Ascend, Chart, Joint, Top, sums

_ROUNDING = 1e-3
"""How far from 1 a row's total may be. The row is then divided by it."""
_ALIKE = "Every row is the same, so the likelihood grows without bound as the alphas do. Send rows that differ."
_TOO_TIGHT = (
    "The maximum could not be verified: the rows differ too little. Try multivariate_normal on all shares but one."
)
_ALPHA = symbol("alpha")
_log_minus_digamma = Program([_ALPHA], [derivative(log(_ALPHA) - stirling(_ALPHA), _ALPHA)])


def _height(alphas: Real, means: Real, gaps: Real) -> Real:
    """The mean log-density, written to keep its digits at huge alphas. A gap is log(mean(x)) - mean(log(x))."""
    total = sum(alphas[1:], alphas[0])
    parts = zip(alphas, means, gaps, strict=True)
    terms = (log_gamma_of_log(mean * (total / a), a) - (a - 1) * gap - log(mean) for a, mean, gap in parts)
    return sum(terms) + stirling(total) - log(total)


def _score(alpha: Array, summary: Array) -> Array:
    (means, gaps), total = np.split(summary, 2), alpha.sum(axis=0)
    own, shared = (_log_minus_digamma([value])[0] for value in (alpha, total))
    return np.asarray(own - shared + np.log(means * total / alpha) - gaps)


def _in_logs(coordinates: Sequence[Real], summary: Sequence[Real]) -> tuple[Real, list[Real]]:
    alphas = list(map(exp, coordinates))
    return _height(alphas, summary[: len(alphas)], summary[len(alphas) :]), alphas


def _inverse_information(alpha: Array) -> tuple[Array, Array]:
    """(d, c), where it is diag(d) + c d d'."""
    total = alpha.sum(axis=0)
    spare = [1 / trigamma(a) - a for a in (alpha, total)]
    return alpha + spare[0], 1 / (spare[1] - spare[0].sum(axis=0))


class Dirichlet(Joint):
    """Shares of a whole: rows of numbers above 0 that add up to 1."""

    name = "dirichlet"
    support = Support(0.0, 1.0)
    parameters = {"alpha[i]": POSITIVE}
    observes = "vectors"
    pivot_method = "wald"
    is_numerical = True
    density = "Gamma(sum(alpha)) prod(x[i]^(alpha[i] - 1) / Gamma(alpha[i]))"
    scipy, r = "dirichlet(alpha)", "MCMCpack::ddirichlet(x, alpha)"

    def described_support(self) -> str:
        return f"rows of numbers above 0 that add up to 1. A total within {_ROUNDING:g} of 1 is rescaled"

    def with_keys(self, keys: Sequence[str] | int, place: str) -> Self:
        if keys == 1:
            raise InvalidRequest("A dirichlet has two shares or more. For one share, use beta.", place)
        return super().with_keys(keys, place)

    def faults(self, sample: Sample) -> dict[int, ThetahatError]:
        rows, errors = sample.rows, dict[int, ThetahatError]()
        least, total = rows.x.min(axis=0), rows.x.sum(axis=0)
        bad = np.flatnonzero((least <= 0) | (abs(total - 1) > 1.001 * _ROUNDING))
        groups, first = np.unique(np.searchsorted(rows.offsets, bad, side="right") - 1, return_index=True)
        for group, row in zip(groups.tolist(), bad[first].tolist(), strict=True):
            detail = f"This row adds up to {total[row]:.6g}, but shares add up to 1. Divide each row by its total."
            if least[row] <= 0:
                detail = f"This row has a share of {least[row]:g}, but each must be above 0. Merge it with another."
            errors[group] = OutsideSupport(detail, "observations", sample.position(row))
        return errors

    def read(self, sample: Sample) -> tuple[Self, Rows]:
        shaped, rows = super().read(sample)
        return shaped, rows.with_x(np.divide(rows.x, rows.x.sum(axis=0), order="C"))

    def log_density(self, x: Array, values: Array) -> Array:
        alpha, total, whole = values[:, None], values.sum(), x.sum(axis=0)
        terms = log_gamma_of_log(x / whole * (total / alpha), alpha) - np.log(x / whole)
        at_zero = np.where(alpha == 1, np.log(total), (1 - alpha) * np.inf)
        height = np.where(x == 0, at_zero, terms).sum(axis=0) + stirling(total) - np.log(total)
        return np.where((x >= 0).all(axis=0) & (abs(whole - 1) <= 1.001 * _ROUNDING), height, -np.inf)

    def moments(self, values: Array) -> tuple[Array, Array]:
        mean = values / values.sum()
        return mean, mean * (1 - mean) / (values.sum() + 1)

    def draw(self, generator: np.random.Generator, size: int, values: Array) -> Array:
        # Gamma draws as logs, since a small alpha gives shares that underflow.
        shape = size, len(values)
        logs = np.log(generator.standard_gamma(values + 1, shape)) - generator.standard_exponential(shape) / values
        return np.asarray(np.maximum(special.softmax(logs, axis=1), 1e-300))

    def summarise(self, rows: Rows) -> Array:
        means = sums(rows, rows.x) / rows.total
        ratios = rows.x / (means if rows.groups == 1 else means.repeat(rows.counts, axis=1))
        return np.vstack([means, sums(rows, deviance(ratios)) / rows.total])

    def maximum(self, rows: Rows, summary: Array, ascend: Ascend) -> Top:
        def surface(theta: Array, groups: Array) -> tuple[Array, Array, Array]:
            alpha, own = np.exp(theta), summary[:, groups]
            # Without the term that vanishes at the maximum, the Hessian in logs is definite everywhere.
            hessian = trigamma(alpha.sum(axis=0)) - np.eye(len(alpha))[:, :, None] * trigamma(alpha)
            return _height(alpha, *np.split(own, 2)), alpha * _score(alpha, own), hessian * alpha * alpha[:, None]

        means, gaps = np.split(summary, 2)
        total = (self.width - 1) / 2 / (means * gaps).sum(axis=0)
        theta, steps = ascend(surface, np.log(np.maximum(total * means, 0.5 / (gaps + 1 / (total * means)))))
        alike, alpha = (rows.counts == 1) | ~(total < 1e25), np.exp(theta)
        alpha[:, alike] = np.nan
        failed = np.flatnonzero(np.isnan(alpha[0])).tolist()
        errors = {g: NoMLE(_ALIKE, "observations") if alike[g] else NotConverged(_TOO_TIGHT) for g in failed}
        return Top(alpha, rows.total * _height(alpha, means, gaps), dict(errors), steps)

    def derivatives(self, n: float, summary: Array, values: Array) -> tuple[Array, Array]:
        return n * _score(values, summary), n * (trigamma(values.sum()) - np.diag(trigamma(values)))

    def covariance(self, values: Array, first: Array, second: Array) -> Array:
        diagonal, shared = _inverse_information(values)
        return np.asarray(diagonal[first] * ((first == second)[..., None] + shared * diagonal[second]))

    def bounds(self, rows: Rows, values: Array, level: float) -> Array:
        """Wald's, on the log scale, less the estimate's bias (Cox and Snell's), which is large in a small sample."""
        (diagonal, shared), n = _inverse_information(values), rows.total
        variance, of_total = (
            diagonal * (1 + shared * diagonal),
            diagonal.sum(axis=0) * (1 + shared * diagonal.sum(axis=0)),
        )
        skew = special.polygamma(2, values) * variance - special.polygamma(2, values.sum(axis=0)) * of_total
        bias = -diagonal * (skew + shared * (diagonal * skew).sum(axis=0)) / values - variance / values**2
        spread = np.sqrt(variance / np.maximum(n - 1, n / 2)) / values
        return np.asarray(values * np.exp(special.ndtri(level) * spread - np.clip(bias / (2 * n), -1, 1)))

    def chart(self, indices: list[int], n: Array, summary: Array, values: Array) -> Chart:
        return Chart(_in_logs, summary, np.log(values), np.log(values), indices)
