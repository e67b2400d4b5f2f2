"""How well a fitted model agrees with its data, with p-values by parametric bootstrap."""

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, everywhere
from thetahat.core.budget import check_size
from thetahat.core.caching import cached_property
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest, TooLarge
from thetahat.core.inference.bootstrap import refitted
from thetahat.core.inference.cells import cell_edges, chi_square
from thetahat.core.inference.distances import Ranked, distances
from thetahat.core.inference.fitted import are_alike, fitted
from thetahat.core.inference.replicas import replicas
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.results.compare import ChiSquare, GoodnessOfFit, Statistic
from thetahat.core.results.fit import BootstrapReport
from thetahat.core.solver.solution import Branch

_MOST_REPLICA_ROWS = 10_000_000
_POOR_ANDERSON_DARLING = 2.492
"""Its 5% point when nothing is estimated. Estimation and censoring both make it smaller."""


class Judge:
    """Judges each of several models on the same rows, which it sorts only once."""

    def __init__(self, rows: Rows, replicates: int, seed: int, models: int) -> None:
        """With no `replicates` there are no p-values."""
        self._rows, self._replicates, self._seed = rows, replicates, seed
        if not replicates:
            return
        if rows.weights is not None and not everywhere(rows.weights == np.floor(rows.weights)):
            raise InvalidRequest("P-values need whole weights, which count rows. Leave `replicates` out.", "weights")
        if rows.total > _MOST_REPLICA_ROWS:
            raise TooLarge(f"P-values are for up to {_MOST_REPLICA_ROWS:,} observations. Leave this out.", "replicates")
        check_size("simulated_rows", rows.total * replicates * models, "replicates")

    @cached_property
    def _ranked(self) -> Ranked:
        return Ranked(self._rows.ascending.x, self._rows.ascending.weights)

    def __call__(self, likelihood: Likelihood, branch: Branch) -> GoodnessOfFit:
        """`likelihood` is that of the model that was asked for."""
        model, rows = likelihood.model, likelihood.observed.rows
        edges = cell_edges(branch, rows) if model.support.discrete else None
        if edges is None and are_alike(rows) and "censoring" not in rows.columns and not model.support.circular:
            found = self._ranked.distances(*self._ranked.tails(fitted(branch, rows)))
        else:
            found = _statistics(branch, rows, edges)
        p_values, bootstrap = [None] * len(found), None
        if self._replicates:
            simulated = self._simulated(likelihood, branch, edges)
            bootstrap = BootstrapReport(self._replicates, self._replicates - simulated.shape[1])
            if simulated.size:
                as_far = np.count_nonzero(simulated >= found * (1 - 1e-9) - 1e-12, axis=1)
                p_values = ((as_far + 1) / (simulated.shape[1] + 1)).tolist()
        values = [max(value, 0.0) if np.isfinite(value) else None for value in found[:, 0].tolist()]
        if edges is None:
            widest, weighted, square = map(Statistic, values, p_values)
            return GoodnessOfFit(widest, weighted, square, None, bootstrap)
        freedom = len(edges) - len(model.layout.coordinates)
        counts = ChiSquare(values[0], p_values[0], len(edges) + 1, freedom if freedom > 0 else None)
        return GoodnessOfFit(None, None, None, counts, bootstrap)

    def _simulated(self, likelihood: Likelihood, branch: Branch, edges: Array | None) -> Array:
        """The statistics of each replica that has a fit, under that fit."""
        observed, tables = likelihood.observed, [np.empty((3 if edges is None else 1, 0))]
        for rows in replicas(branch, observed.rows, self._replicates, self._seed):
            for again in refitted(Likelihood(likelihood.model, Observed(rows, observed.support)), branch.inside):
                tables.append(_statistics(again, rows.chosen(again.groups), edges))
        table = np.hstack(tables)
        return table[:, ~np.isnan(table).any(axis=0)]


def _statistics(branch: Branch, rows: Rows, edges: Array | None) -> Array:
    return distances(fitted(branch, rows), rows) if edges is None else chi_square(branch, rows, edges)


def poor_fit(goodness: GoodnessOfFit) -> str | None:
    """The evidence that a model does not fit, if there is any. Without p-values the test errs towards silence."""
    if counts := goodness.chi_square:
        test: Statistic | ChiSquare = counts
        evidence = f"chi-square is {counts.statistic or np.inf:.4g} over {counts.cells} cells"
        is_poor = counts.statistic is None or special.chdtrc(counts.cells - 1, counts.statistic) < 0.01
    else:
        assert goodness.anderson_darling
        assert goodness.kolmogorov_smirnov
        test, gap = goodness.anderson_darling, goodness.kolmogorov_smirnov.statistic or 0
        evidence = f"Anderson-Darling is {test.statistic or np.inf:.4g}, and its CDF is off by up to {gap:.2g}"
        is_poor = test.statistic is None or test.statistic > _POOR_ANDERSON_DARLING
    if test.p_value is None or goodness.bootstrap is None:
        return evidence if is_poor else None
    # Too few replicates cannot reach 5%, however poor the fit.
    can_reject = goodness.bootstrap.replicates - goodness.bootstrap.failed >= 19
    return f"{evidence} (p = {test.p_value:.2g})" if (test.p_value <= 0.05 if can_reject else is_poor) else None
