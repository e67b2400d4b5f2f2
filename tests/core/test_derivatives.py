"""Each family's log-likelihood, gradient and Hessian under each kind of censoring, against mpmath."""

import functools

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import thetahat
from tests.core.precise import in_mpmath, precise_jet
from tests.core.references import each_example, known, named

ROWS = {
    "exact": (lambda a, b: {"observations": [a]}, lambda d, a, b: d.density(a)),
    "right": (lambda a, b: {"observations": [b], "right_censored": [True]}, lambda d, a, b: d.sf(b)),
    "left": (lambda a, b: {"observations": [a], "left_censored": [True]}, lambda d, a, b: d.cdf(a)),
    "interval": (lambda a, b: {"observations": [a], "interval_upper": [b]}, lambda d, a, b: 1 - d.cdf(a) - d.sf(b)),
    "truncated": (lambda a, b: {"observations": [b], "truncated_below": a}, lambda d, a, b: d.density(b) / d.sf(a)),
}
"""From a low and a high point to one row of data, and to its likelihood."""


class Remembered:
    """A precise distribution that computes each tail once, for all the kinds of row."""

    def __init__(self, distribution):
        self.density, self.cdf, self.sf = map(functools.cache, distribution)


@each_example()
@mp.workdps(40)
def test_derivatives_match_mpmath(family, values):
    with np.errstate(all="ignore"):
        low, high = family.quantile(np.array([0.02, 0.97]), *values)
    if family.support.discrete:
        high = min(high, family.last(*values) - 1)
        low = min(low, high - 1)
    parameters = named(family, values)
    free = [name for name in parameters if name not in family.defaults]
    point = [parameters[name] for name in free]
    # The step for a location follows the spread, and not its own size.
    sizes = np.array(
        [
            min(abs(value), high - low) if family.parameters[name].is_real_line else abs(value)
            for name, value in zip(free, point, strict=True)
        ]
    )

    @functools.cache
    def precise(*moved):
        changed = parameters | dict(zip(free, moved, strict=True))
        return Remembered(in_mpmath(family, [*changed.values(), *values[len(parameters) :]]))

    for kind, (fields, likelihood) in ROWS.items():
        a, b = mp.mpf(max(low, family.support.lower)), mp.mpf(high)
        if a == b and kind in ("interval", "truncated"):
            continue
        ours = thetahat.likelihood(family.name, **fields(float(a), float(b)), parameters=parameters, **known(family))
        value, gradient, hessian = precise_jet(lambda *at: mp.log(likelihood(precise(*at), a, b)), point, sizes)  # noqa: B023
        assert ours.with_respect_to == free
        assert ours.log_likelihood == pytest.approx(value, rel=1e-10, abs=1e-10), kind
        scaled = np.outer(sizes, sizes)
        slopes, bends = np.array(gradient) * sizes, np.array(hessian) * scaled
        assert_allclose(ours.gradient * sizes, slopes, rtol=1e-7, atol=1e-9 * (1 + abs(slopes).max()), err_msg=kind)
        assert_allclose(ours.hessian * scaled, bends, rtol=1e-6, atol=1e-7 * (1 + abs(bends).max()), err_msg=kind)
