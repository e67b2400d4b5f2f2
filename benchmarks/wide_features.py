"""A request for each pairing of a family and a feature, built from what the family declares."""

import numpy as np

from benchmarks.timing import is_chosen
from thetahat.core.families.base import Family
from thetahat.core.models.spec import can_mix

TRIALS, GROUP_SIZE = 20, 50


class Draws:
    """Data from a family's typical example."""

    def __init__(self, family, rows, random):
        self.family, self.rows, self.random = family, rows, random
        self.values = (*map(np.float64, family.examples[0]), *[np.float64(TRIALS)] * family.needs_trials)
        self.x, self.other = (family.draw(random, rows, *self.values) for _ in range(2))

    def quantile(self, probability):
        return float(self.family.quantile(np.float64(probability), *self.values))

    def some(self, share):
        return self.random.random(self.rows) < share


def _censored(side, beyond):
    def fields(draws):
        hidden = beyond(draws.x, draws.other) & draws.some(0.6)
        return {"observations": np.where(hidden, draws.other, draws.x), side: hidden}

    return fields


def _interval_censored(draws):
    """Half of the rows are known only to lie between two visits, which fall where other draws do."""
    visits = np.unique(draws.other)
    after = np.searchsorted(visits, draws.x)
    hidden = (after > 0) & (after < len(visits)) & draws.some(0.5)
    step = 1 if draws.family.support.discrete else 1 + len(visits) // 20
    low, high = visits[np.maximum(after - step, 0)], visits[np.minimum(after + step - 1, len(visits) - 1)]
    return {"observations": np.where(hidden, low, draws.x), "interval_upper": np.where(hidden, high, np.nan)}


def _truncated(draws):
    """One threshold for all, with the rows that it hides drawn again."""
    below = draws.quantile(0.2)
    if draws.quantile(0.9) <= below + draws.family.support.discrete:
        return None
    x = draws.x.copy()
    while (hidden := x <= below).any():
        x[hidden] = draws.family.draw(draws.random, hidden.sum(), *draws.values)
    return {"observations": x, "truncated_below": below}


def _late_entry(draws):
    """A threshold for each of a third of the rows."""
    late = (draws.x != draws.other) & draws.some(0.3)
    x, entry = np.maximum(draws.x, draws.other), np.minimum(draws.x, draws.other)
    return {"observations": np.where(late, x, draws.x), "truncated_below": np.where(late, entry, np.nan)}


def _fixed(draws):
    free = [name for name in draws.family.parameters if name not in draws.family.defaults]
    return {"fixed": {free[0]: draws.family.examples[0][0]}} if len(free) > 1 else None


def _exposure(draws):
    family, exposure = draws.family, draws.random.uniform(0.5, 2, draws.rows)
    if not family.exposed:
        return None
    named = zip(family.parameters, draws.values, strict=True)
    values = [value * exposure if name in family.exposed else value for name, value in named]
    return {"observations": family.draw(draws.random, draws.rows, *values), "exposure": exposure}


def _mixture(draws):
    """The second component differs in the parameter that covariates would act on."""
    family = draws.family
    if not can_mix(family) or family.outcomes(TRIALS) <= 2:
        return None
    name = family.regress or next(iter(family.parameters))
    index, domain = list(family.parameters).index(name), family.parameters[name]
    values = list(draws.values)
    if np.isfinite(domain.lower):
        values[index] = (values[index] + domain.upper) / 2 if np.isfinite(domain.upper) else 6 * values[index]
    else:
        values[index] += 3 * (draws.quantile(0.75) - draws.quantile(0.25))
    x = np.where(draws.some(0.4), family.draw(draws.random, draws.rows, *values), draws.x)
    return {"model": {"mixture": family.name, "components": 2}, "observations": x}


def _regression(draws):
    family, matrix = draws.family, draws.random.normal(size=(2, draws.rows))
    if not family.regress:
        return None
    index, domain = list(family.parameters).index(family.regress), family.parameters[family.regress]
    unit = draws.quantile(0.75) - draws.quantile(0.25) if domain.is_real_line else 1
    values = list(draws.values)
    values[index] = domain.natural(domain.free(values[index]) + unit * ([0.3, -0.2] @ matrix))
    covariates = {f"x{i}": column for i, column in enumerate(matrix)}
    return {"observations": family.draw(draws.random, draws.rows, *values), "covariates": covariates}


def _weights(draws):
    return {"weights": draws.random.integers(1, 5, draws.rows).astype(float)}


def _all_at_once(draws):
    """Each row has a weight, and is exact, censored in one of the three ways, or truncated on one side."""
    kinds = [FEATURES[name](draws) for name in FEATURES if "censored" in name or name.endswith("per row")]
    chosen, fields = draws.random.integers(len(kinds), size=draws.rows), _weights(draws)
    for index, kind in enumerate(kinds):
        for name, column in kind.items():
            fields[name] = np.where(
                chosen == index, column, fields.get(name, False if column.dtype == bool else np.nan)
            )
    return fields


def _cut_off(draws):
    """An upper threshold for each of a third of the rows."""
    cut = draws.some(0.3)
    x, limit = np.minimum(draws.x, draws.other), np.maximum(draws.x, draws.other)
    return {"observations": np.where(cut, x, draws.x), "truncated_above": np.where(cut, limit, np.nan)}


FEATURES = {
    "complete": lambda draws: {},
    "weights": _weights,
    "right censored": _censored("right_censored", np.greater),
    "left censored": _censored("left_censored", np.less_equal),
    "interval censored": _interval_censored,
    "truncated": _truncated,
    "truncated below per row": _late_entry,
    "truncated above per row": _cut_off,
    "all at once": _all_at_once,
    "fixed": _fixed,
    "exposure": _exposure,
    "quantiles": lambda draws: {"quantiles": [0.1, 0.99]},
    "wald": lambda draws: {"interval_method": "wald"},
    "profile": lambda draws: {"interval_method": "profile"},
    "bootstrap": lambda draws: {"interval_method": "bootstrap", "replicates": 200},
    "groups": lambda draws: {"groups": np.arange(draws.rows) // GROUP_SIZE},
    "mixture": _mixture,
    "regression": _regression,
}
"""Draws -> the fields that the feature adds or changes, or None if the family cannot have it."""

OTHER_OBSERVATIONS = {
    "labels": lambda random, rows: random.choice(list("ABCDEFGH"), rows).tolist(),
    "vectors": lambda random, rows: random.dirichlet([2, 3, 5, 4], rows),
}
"""For the families that are not of one number, by what they observe."""


def _requests_of_other(family, rows, random):
    x = OTHER_OBSERVATIONS[family.observes](random, rows)
    if family.observes == "vectors" and not np.isfinite(family.support.upper):
        x = np.log(x)
    yield "complete", {"observations": x}
    yield "weights", {"observations": x, "weights": random.integers(1, 5, rows).astype(float)}
    yield "groups", {"observations": x, "groups": np.arange(rows) // GROUP_SIZE}


def features_of(family, rows, random, filters):
    """The name and the request of each feature that the family can have and `filters` choose."""
    if not isinstance(family, Family):
        for name, fields in _requests_of_other(family, rows, random):
            if is_chosen(name, filters):
                yield name, {"model": family.name} | fields
        return
    with np.errstate(all="ignore"):
        draws = Draws(family, rows, random)
    common = {"model": family.name, "observations": draws.x} | ({"trials": TRIALS} if family.needs_trials else {})
    for name, feature in FEATURES.items():
        if is_chosen(name, filters) and (fields := np.errstate(all="ignore")(feature)(draws)) is not None:
            yield name, common | fields
