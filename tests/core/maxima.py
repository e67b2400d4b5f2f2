"""Checking a fit against the independently written likelihood."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from tests.core.written import log_likelihood
from thetahat.core.families import named


def _written(family, request, fit):
    """The names of the free parameters, and the log-likelihood of a matrix with a row for each."""
    implied = f"weight[{request['model']['components']}]" if isinstance(request["model"], dict) else None
    names = [name for name in fit.standard_errors if name != implied]
    return names, lambda table: log_likelihood(
        family, request, fit.estimate | dict(zip(names, table[..., None], strict=True))
    )


def _check_curvature(height, estimate, errors, covariance):
    """In coordinates that the covariance says are standard, the slope is 0 and the curvature is minus the identity."""
    size = len(estimate)
    assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-9)
    root = errors[:, None] * np.linalg.cholesky(covariance / np.outer(errors, errors))
    moves = [
        a * root[:, i] + b * root[:, j]
        for i, j in product(range(size), repeat=2)
        for a, b in product((1, -1), repeat=2)
    ]

    def differences(step):
        heights = height(estimate[:, None] + step / 2 * np.transpose(moves)).reshape(size, size, 4)
        return np.vstack(
            [np.diagonal(heights[..., 0] - heights[..., 3]) / (2 * step), heights @ [1, -1, -1, 1] / step**2]
        )

    # Richardson's extrapolation, since a weakly determined parameter has large higher derivatives.
    slopes, *bends = (4 * differences(2.5e-4) - differences(5e-4)) / 3
    assert_allclose(slopes, 0, atol=2e-4)
    assert_allclose(bends, -np.eye(size), atol=2e-3)


def assert_is_the_maximum(family, request, fit, *, has_kinks=False):
    """The log-likelihood is right, an optimiser finds nothing higher, and the standard errors follow the curvature."""
    if fit.limit:
        limit = request | {"model": fit.limit.model}
        if None not in fit.limit.estimate.values():
            assert fit.log_likelihood == pytest.approx(
                log_likelihood(named(fit.limit.model), limit, fit.limit.estimate)
            )
        assert fit.status == "boundary"
        return
    names, height = _written(family, request, fit)
    estimate = np.array([fit.estimate[name] for name in names])
    errors = np.array([fit.standard_errors[name] for name in names], dtype=float)
    # On an edge, rounding can put an observation just outside the support.
    at_top = (
        height(estimate[:, None] * (1 + 1e-15 * np.array(list(product((0, 1, -1), repeat=len(names)))).T))
        if fit.status == "boundary"
        else height(estimate[:, None])
    )
    assert fit.log_likelihood == pytest.approx(at_top.max(), abs=1e-8, rel=1e-10)

    reach = np.where(np.isnan(errors), 0.05 * abs(estimate) + 0.01, errors) * (1 if not fit.solver.global_ else 4)
    rival = optimize.differential_evolution(
        lambda table: np.minimum(-height(table), 1e100),
        optimize.Bounds(estimate - reach, estimate + reach),
        maxiter=6,
        popsize=8,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=0,
    )
    nearby = height(estimate[:, None] + np.hstack([np.diag(reach) * size for size in (1e-2, -1e-2, 1e-4, -1e-4)]))
    assert max(-rival.fun, nearby.max()) <= fit.log_likelihood + 1e-6
    if fit.status == "maximum" and not has_kinks and not np.isnan(errors).any():
        order = [fit.covariance.parameters.index(name) for name in names]
        _check_curvature(height, estimate, errors, np.array(fit.covariance.matrix, dtype=float)[np.ix_(order, order)])
