"""A distribution with known parameters: its density, tails, quantiles and moments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.budget import check_size, check_time
from thetahat.core.data.columns import as_array, finite_numbers, number, numbers
from thetahat.core.errors import InvalidRequest
from thetahat.core.families.base import Family
from thetahat.core.families.joint import Joint
from thetahat.core.families.pointwise import log_density_at, log_mass_from_tails, log_tails_at
from thetahat.core.inference.asked import probabilities, whole_number
from thetahat.core.models.parameters import all_values, as_estimate, parameter_map
from thetahat.core.models.spec import family_of
from thetahat.core.results.evaluation import Distribution
from thetahat.core.tasks.fields import Column, ModelSpec, given
from thetahat.core.tasks.preparing import assumed, refuse
from thetahat.core.tasks.report import finite

_AT_ONCE = 20_000


class KnownFields(TypedDict, total=False):
    trials: float | None
    exposure: float | None


class DistributionFields(KnownFields, total=False):
    at: Column
    quantiles: Sequence[float] | None
    between: Sequence[float | None] | None
    marginal: Sequence[int] | None
    given: Mapping[Any, float] | None


def known_values(family: Family, parameters: Any) -> dict[str, Real]:
    values = all_values(family, parameter_map(parameters))
    family.verify(*values.values())
    return values


def arguments_of(family: Family, values: Mapping[str, Real], fields: Mapping[str, Any]) -> list[Real]:
    """What the family's functions take: the parameters at the given `exposure`, then any `trials`."""
    refuse(fields, family.name, *["trials"] * (not family.needs_trials), *["exposure"] * (not family.exposed))
    if (exposure := number(fields.get("exposure", 1), "exposure")) <= 0:
        raise InvalidRequest("An exposure is above 0.", "exposure")
    arguments = [value * exposure if name in family.exposed else value for name, value in values.items()]
    if not family.needs_trials:
        return arguments
    if "trials" not in fields:
        raise InvalidRequest(f"{family.name} needs `trials`.", "trials")
    return [*arguments, number(whole_number(fields["trials"], 1, "trials"), "trials")]


def _log_density(family: Family, x: Array, arguments: list[Real]) -> Array:
    """At an open end of the support, a density that is still rising or falling has a limit of inf or 0."""
    support, heights = family.support, log_density_at(family, x, *arguments)
    for end, inward in ((support.lower, 1), (support.upper, -1)):
        if not support.contains(end) and (at_end := x == end).any():
            probe = np.array([end + inward * max(abs(end) * 1e-15, 1e-280)])
            change = heights[at_end] - log_density_at(family, probe, *arguments)
            heights[at_end] = np.where(abs(change) > 1e-6, change * np.inf, heights[at_end])
    return heights


def _between(family: Family, given: Any, arguments: list[Real]) -> float:
    ends = numbers(given, "between")
    if len(ends) != 2 or ends[0] > ends[1]:
        raise InvalidRequest("Expected [a, b] with a <= b. Null leaves an end open.", "between")
    cdf, survival = log_tails_at(family, np.where(np.isnan(ends), [-np.inf, np.inf], ends), *arguments)
    return float(np.nan_to_num(np.exp(log_mass_from_tails((cdf[0], cdf[1]), (survival[0], survival[1])))))


def _moments(family: Family, arguments: list[Real]) -> tuple[Real, Real]:
    mean, variance = map(np.float64, family.moments(*arguments))
    if type(family).moments is Family.moments:
        # Quadrature stops somewhere, so it gives a number even for a moment that diverges. The far tails decide.
        heights = log_density_at(family, np.array([-1e60, -1e61, 1e60, 1e61]), *arguments)
        power = np.fmin.reduce((heights[::2] - heights[1::2]) / np.log(10)) - 1e-6
        return np.nan if power <= 2 else mean, np.nan if power <= 3 else variance
    return mean, variance


def _of_one_number(family: Family, values: Mapping[str, Real], fields: Mapping[str, Any]) -> Distribution:
    arguments, at = arguments_of(family, values, fields), finite_numbers(fields.get("at", ()), "at")
    wanted = np.array(probabilities(fields.get("quantiles", ()), "quantiles"))
    check_size("cells", 50 * len(at), "at")
    table = np.empty((3, len(at)))
    for start in range(0, len(at), _AT_ONCE):
        check_time()
        x = at[start : start + _AT_ONCE]
        table[:, start : start + _AT_ONCE] = _log_density(family, x, arguments), *log_tails_at(family, x, *arguments)
    density, cdf, survival = (finite(row) for row in np.exp(table).tolist())
    mean, variance = _moments(family, arguments)
    moments = finite(map(float, (mean, variance + mean * mean, variance)))
    return Distribution(
        as_estimate(family, values.values()),
        density,
        finite(table[0].tolist()),
        cdf,
        survival,
        finite(np.broadcast_to(family.quantile(wanted, *arguments), len(wanted)).tolist()) if len(wanted) else [],
        _between(family, fields["between"], arguments) if "between" in fields else None,
        *moments,
    )


def _restricted(joint: Joint, values: Array, fields: Mapping[str, Any]) -> tuple[Joint, Array]:
    """The distribution that `marginal` and `given` ask for."""

    def coordinate(key: Any, *place: str | int) -> int:
        if str(key) not in joint.keys:
            raise InvalidRequest(f"Expected a coordinate from 1 to {len(joint.keys)}.", *place)
        return joint.keys.index(str(key))

    if not isinstance(conditions := fields.get("given", {}), Mapping):
        raise InvalidRequest('Expected a map from coordinates to values, such as {"2": 70}.', "given")
    known = {coordinate(key, "given", str(key)): float(number(x, "given", str(key))) for key, x in conditions.items()}
    keep = [index for index in range(len(joint.keys)) if index not in known]
    if "marginal" in fields:
        keep = [coordinate(k, "marginal", i) for i, k in enumerate(as_array(fields["marginal"], "marginal").tolist())]
    if not keep or len({*keep, *known}) < len(keep) + len(known):
        detail = "Keep at least one coordinate, and name none twice in `marginal` and `given`."
        raise InvalidRequest(detail, "marginal" if "marginal" in fields else "given")
    joint, values = joint.restricted(values, keep, known)
    if not np.isfinite(values).all():
        raise InvalidRequest("These values are too far from the mean for a double.", "given")
    return joint, values


def _of_joint(joint: Joint, values: Array, fields: Mapping[str, Any]) -> Distribution:
    if "marginal" in fields or "given" in fields:
        joint, values = _restricted(joint, values, fields)
    at = fields.get("at", ())
    if isinstance(at, str) or not hasattr(at, "__len__"):
        raise InvalidRequest("Expected a list of points.", "at")
    check_size("cells", 50 * len(at), "at")
    x = joint.points(at, "at") if len(at) else np.empty((joint.width, 0))
    heights = joint.log_density(x, values) if len(at) else np.empty(0)
    named, density = dict(zip(joint.names, values.tolist(), strict=True)), finite(np.exp(heights).tolist())
    if single := joint.as_one_number(values):
        return replace(_of_one_number(*single, {**fields, "at": x[0]}), parameters=named)
    refuse(fields, f"{joint.name} is not a distribution of one number, so it", "quantiles", "between")
    result = Distribution(named, density, finite(heights.tolist()), None, None, [], None, None, None, None)
    if moments := joint.moments(values):
        mean, variance = moments
        result.mean, result.variance = finite(mean.tolist()), finite(variance.tolist())
        result.second_moment = finite((variance + mean**2).tolist())
    return result


@np.errstate(all="ignore")
def distribution(
    model: ModelSpec, parameters: Mapping[str, float | None], **options: Unpack[DistributionFields]
) -> Distribution:
    """The density and both tails `at` some points, `quantiles`, the probability `between` two values, and moments.

    >>> distribution("uniform", {"lower": 0, "upper": 2}, at=[0.5]).cdf
    [0.25]
    """
    fields = given(options, DistributionFields)
    if not isinstance(family := assumed(family_of(model), {}), Family):
        refuse(fields, family.name, "trials", "exposure")
        return _of_joint(*family.at(parameter_map(parameters)), fields)
    refuse(fields, family.name, "marginal", "given")
    return _of_one_number(family, known_values(family, parameters), fields)
