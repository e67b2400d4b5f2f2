"""Parameters that a caller supplies, in the form that `estimate` has."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.data.columns import number
from thetahat.core.errors import InvalidRequest, quoted
from thetahat.core.families.base import Family
from thetahat.core.models.spec import checked_values

_ROUNDING = 1e-6


def parameter_map(given: Any) -> dict[str, Real]:
    if not isinstance(given, Mapping):
        raise InvalidRequest("Expected a map from parameters to numbers, such as a fit's `estimate`.", "parameters")
    for name, value in given.items():
        if value is None:
            detail = "This is null, as where a fit ran off to a limit. Send the `model` and `estimate` in its `limit`."
            raise InvalidRequest(detail, "parameters", str(name))
    return {str(name): number(value, "parameters", str(name)) for name, value in given.items()}


def require(names: Any, given: Mapping[str, Real]) -> None:
    if absent := next((name for name in names if name not in given), None):
        raise InvalidRequest(f"Give a value for {quoted(absent)} too.", "parameters")


def all_values(family: Family, given: Mapping[str, Real]) -> dict[str, Real]:
    """A value for every parameter, in order. One that the others imply, such as a mixture's last weight, must agree."""
    implied = family.reported(*[np.float64(np.nan)] * len(family.parameters)).keys() - family.parameters.keys()
    values = checked_values(family, {name: value for name, value in given.items() if name not in implied}, "parameters")
    require(family.parameters, values)
    for name, (value, domain) in family.reported(*values.values()).items():
        if name in implied and not (domain.contains(value) and abs(given.get(name, value) - value) < _ROUNDING):
            detail = f"The weights must be above 0 and add up to 1, but the others leave {value:.9g} for {name}."
            raise InvalidRequest(detail, "parameters", *([name] if name in given else []))
    return values


def as_estimate(family: Family, values: Any) -> dict[str, float]:
    return {name: float(value) for name, (value, _) in family.reported(*values).items()}
