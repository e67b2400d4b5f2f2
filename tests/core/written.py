"""A request's log-likelihood, written from the contract with SciPy's distributions and none of the code under test."""

from types import SimpleNamespace

import numpy as np
from scipy import special

from tests.core.references import in_scipy

_INVERSE_LINKS = {"log_": np.exp, "logit_": special.expit, "": lambda predictor: predictor}


def _value(name, parameters, request):
    if name in parameters:
        return parameters[name]
    link = next(link for link in _INVERSE_LINKS if f"{link}{name}[intercept]" in parameters)
    columns = {"intercept": 1} | request["covariates"]
    return _INVERSE_LINKS[link](sum(parameters[f"{link}{name}[{key}]"] * column for key, column in columns.items()))


def _distribution(family, parameters, request):
    trials = [request["trials"]] if "trials" in request else []
    if isinstance(request["model"], str):
        scaled = {name: request.get("exposure", 1) if name in family.exposed else 1 for name in family.parameters}
        return in_scipy(family, [*(_value(name, parameters, request) * by for name, by in scaled.items()), *trials])
    numbers = range(1, request["model"]["components"] + 1)
    weights = [parameters[f"weight[{i}]"] for i in numbers[:-1]]
    weights = [np.where(weight >= 0, weight, np.nan) for weight in (*weights, 1 - sum(weights))]
    parts = [in_scipy(family, [*(parameters[f"{name}[{i}]"] for name in family.parameters), *trials]) for i in numbers]

    def mixed(function):
        return lambda x: sum(weight * function(part, x) for weight, part in zip(weights, parts, strict=True))

    density = mixed(lambda part, x: np.exp(part.log_density(x)))
    return SimpleNamespace(
        log_density=lambda x: np.log(density(x)),
        cdf=mixed(lambda part, x: part.cdf(x)),
        sf=mixed(lambda part, x: part.sf(x)),
    )


def _log_mass(distribution, low, high):
    """log P(low < X <= high), for ends that may be infinite."""

    def tail(function, end):
        finite = np.isfinite(end)
        return np.where(finite, function(np.where(finite, end, end[finite][0])), 0) if finite.any() else 0

    if np.isinf(low).all():
        return np.log(np.where(np.isfinite(high), tail(distribution.cdf, high), 1))
    return np.log(np.where(np.isfinite(low), tail(distribution.sf, low), 1) - tail(distribution.sf, high))


def log_likelihood(family, request, parameters):
    """Each of `parameters` is a number, or a column of candidates. Parameters outside their range give -inf."""
    x = np.asarray(request["observations"], dtype=float)

    def column(name, absent):
        values = np.broadcast_to(np.asarray(request.get(name, absent), dtype=float), x.shape)
        return np.where(np.isnan(values), absent, values)

    right, left, upper = (
        column("right_censored", 0) > 0,
        column("left_censored", 0) > 0,
        column("interval_upper", np.inf),
    )
    below, above = column("truncated_below", -np.inf), column("truncated_above", np.inf)
    censored = right | left | (upper < np.inf)
    low = np.where(censored, np.maximum(np.where(left, -np.inf, x), below), -np.inf)
    high = np.where(censored, np.minimum(np.where(left, x, upper), above), np.inf)
    with np.errstate(all="ignore"):
        distribution = _distribution(family, parameters, request)
        terms = np.where(censored, _log_mass(distribution, low, high), distribution.log_density(x))
        total = (terms - _log_mass(distribution, below, above)) @ column("weights", 1)
    return np.where(np.isfinite(total), total, -np.inf)
