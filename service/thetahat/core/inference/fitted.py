"""A fitted model as the distribution of each row, with that row's covariates, exposure, trials and window."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.data.rows import Rows, is_constant
from thetahat.core.families.base import Family, Values
from thetahat.core.families.pointwise import log_tails_at
from thetahat.core.solver.solution import Branch

Tails = tuple[Array, Array]
"""The log-CDF and the log-survival."""

_CONDITIONS = ("design", "exposure", "trials", "truncated_below", "truncated_above")


def are_alike(rows: Rows) -> bool:
    """Whether every row of a group has the same distribution."""
    return all(is_constant(rows.columns[name]) for name in _CONDITIONS if name in rows.columns)


def _column(rows: Rows, name: str, default: float) -> Real:
    if (column := rows.columns.get(name)) is None:
        return np.float64(default)
    return column[0] if is_constant(column) else column


def _log_between(low: Tails, high: Tails) -> Array:
    """The log-mass between two points, from the nearer tail."""
    is_lower = high[0] < low[1]
    near, far = np.where(is_lower, high[0], low[1]), np.where(is_lower, low[0], high[1])
    return np.where(far < near, near + np.log(-np.expm1(far - near)), -np.inf)


@dataclass(frozen=True, slots=True)
class Fitted:
    """Each entry of `values` and `window` is a scalar, or has an entry per row."""

    family: Family
    values: Values
    window: tuple[Real, Real] | None

    def _tails(self, x: Real) -> Tails:
        return log_tails_at(self.family, np.asarray(x), *self.values)

    def log_tails(self, x: Real) -> Tails:
        """Given that the row is seen."""
        if self.window is None:
            return self._tails(x)
        (low, high), here = map(self._tails, self.window), self._tails(np.clip(x, *self.window))
        seen = _log_between(low, high)
        return np.minimum(_log_between(low, here) - seen, 0), np.minimum(_log_between(here, high) - seen, 0)

    def cdf(self, x: Real) -> Array:
        return np.asarray(np.exp(self.log_tails(x)[0]))

    def log_mass(self, low: Real, high: Real) -> Array:
        return _log_between(self.log_tails(low), self.log_tails(high))

    def draw(self, generator: np.random.Generator, size: int) -> Array:
        if self.window is None:
            return np.asarray(self.family.draw(generator, size, *self.values), dtype=float)
        low, high = (np.exp(self._tails(end)[0]) for end in self.window)
        chance = np.clip(low + (high - low) * generator.random(size), 1e-300, 1 - 2.0**-53)
        below, above = self.window
        least = np.floor(below) + 1 if self.family.support.discrete else below
        return np.asarray(np.clip(self.family.quantile(chance, *self.values), least, above))


def fitted(branch: Branch, rows: Rows) -> Fitted:
    """`rows` has a group for each of the branch's."""
    model, theta = branch.likelihood.model, branch.top.point.theta
    family, width = model.family, model.coefficients
    if width:
        inputs = map(rows.spread, branch.likelihood.inputs(theta[width:], branch.groups))
        design = rows.columns["design"]
        predictor = (
            theta[:width, 0] @ design if rows.groups == 1 else sum(map(np.multiply, design, map(rows.spread, theta)))
        )
        values = model.layout.natural([predictor, *inputs])
    else:
        values = [rows.spread(value) if rows.groups > 1 else value[0] for value in branch.values()]
    exposure = _column(rows, "exposure", 1)
    values = [
        exposure * value if name in family.exposed else value
        for name, value in zip(family.parameters, values, strict=True)
    ]
    if family.needs_trials:
        values.append(_column(rows, "trials", 1))
    window = _column(rows, "truncated_below", -np.inf), _column(rows, "truncated_above", np.inf)
    is_truncated = "truncated_below" in rows.columns or "truncated_above" in rows.columns
    return Fitted(family, tuple(values), window if is_truncated else None)
