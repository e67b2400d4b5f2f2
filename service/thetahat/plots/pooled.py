"""The distribution that a fit stands for, as its rows saw it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import elementwise

from thetahat.core.arrays import Array, Real
from thetahat.core.budget import check_time
from thetahat.core.calculus.inversion import first_integer
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest, quoted
from thetahat.core.families import named
from thetahat.core.families.base import Family
from thetahat.core.inference.fitted import Fitted
from thetahat.core.results.fit import Fit

EVERYWHERE = (-np.inf, np.inf)
_MOST_SETTINGS = 100

Settings = dict[str, tuple[Array, Array]]
"""For `exposure` or `trials`: its values as a column, and the share of the rows at each."""


@dataclass(frozen=True)
class Pooled:
    """Where `trials` or `exposure` varies, it is the average of the rows' distributions."""

    family: Family
    values: list[Real]
    """The parameters, then any trials. Each is a number, or a column with an entry for each setting."""
    shares: Array
    """The share of the rows at each setting."""
    window: tuple[float, float] = EVERYWHERE
    """The distribution is the one given that X lies in (low, high]."""

    def cdf(self, x: Array) -> Array:
        check_time()
        settings = Fitted(self.family, tuple(self.values), None if self.window == EVERYWHERE else self.window)
        return np.asarray(self.shares @ np.nan_to_num(settings.cdf(x[None])))

    def quantile(self, probabilities: Array, near: tuple[float, float]) -> Array:
        """`near` is a range from which to search, where the family's own quantiles will not do."""
        if self.family.support.discrete:
            return first_integer(
                lambda x, which: self.cdf(x) >= probabilities[which] - 1e-13,
                len(probabilities),
                self.family.support.lower,
                np.max(self.family.last(*self.values)),
            )
        if self.window == EVERYWHERE:
            return np.asarray(self.family.quantile(probabilities, *self.values))

        def excess(x: Array, probability: Array) -> Array:
            return np.asarray(self.cdf(x.ravel()).reshape(x.shape) - probability)

        found = elementwise.bracket_root(excess, *near, args=(probabilities,), maxiter=200)
        return np.asarray(elementwise.find_root(excess, found.bracket, args=(probabilities,)).x)


def _settings(rows: Rows, column: str) -> tuple[Array, Array]:
    """A column's distinct values and their shares; where they are many, the means of runs of them."""
    ordered = Rows({"x": rows.columns[column]}, rows.weights, rows.offsets).ascending
    starts = np.flatnonzero(np.append(True, np.diff(ordered.x) > 0))
    if len(starts) > _MOST_SETTINGS:
        starts = np.unique(np.linspace(0, rows.size, _MOST_SETTINGS, endpoint=False).astype(np.intp))
    runs = Rows(ordered.columns, ordered.weights, np.append(starts, rows.size))
    return np.atleast_1d(runs.mean)[:, None], np.atleast_1d(runs.total) / rows.total


def settings_of(rows: Rows) -> Settings:
    return {column: _settings(rows, column) for column in ("exposure", "trials") if column in rows.columns}


def pooled(family: Family, fit: Fit, settings: Settings) -> Pooled:
    estimate = fit.estimate
    if fit.limit and isinstance(limit := named(fit.limit.model), Family):
        family, estimate = limit, fit.limit.estimate
    values: dict[str, Real] = {}
    for name in family.parameters:
        if (value := estimate[name]) is None:
            detail = f"The data do not determine {quoted(name)}, so there is no distribution to draw."
            raise InvalidRequest(f"{detail} Try a simpler model.", "model")
        values[name] = np.float64(value)
    shares = np.ones(1)
    if "exposure" in settings:
        exposure, shares = settings["exposure"]
        values |= {name: values[name] * exposure for name in family.exposed}
    if family.needs_trials:
        trials, shares = settings["trials"]
        values["trials"] = np.rint(trials)
    return Pooled(family, list(values.values()), shares)
