"""The keyword arguments of the library. They are the fields of the HTTP requests, and None means left out.

A column is a list or an array; None or NaN in it is a missing value. A column of labels may also be a `Labels`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from thetahat.core.errors import InvalidRequest, quoted, suggestion

Column: TypeAlias = Any
ModelSpec: TypeAlias = str | Mapping[str, Any]
"""A family's name, `{"mixture": ..., "components": ...}`, or a density as a formula."""


class DataFields(TypedDict, total=False):
    weights: Column
    right_censored: Column
    left_censored: Column
    interval_upper: Column
    truncated_below: Column
    truncated_above: Column
    trials: Column
    exposure: Column
    covariates: Mapping[str, Column] | None
    missing: Literal["error", "drop"] | None


class ModelFields(DataFields, total=False):
    fixed: Mapping[str, float] | None
    regress: str | None
    baselines: Mapping[str, str | float | bool] | None
    assumption: Literal["iid", "independent", "general"] | None


class FitFields(ModelFields, total=False):
    prior: Mapping[str, float] | None
    confidence: float | None
    bound: Literal["both", "lower", "upper"] | None
    interval_method: Literal["auto", "wald", "profile", "bootstrap"] | None
    replicates: int | None
    quantiles: Sequence[float] | None
    probabilities_at: Sequence[float] | None
    derived: Mapping[str, str] | None
    predict_at: Sequence[Mapping[str, str | float | bool]] | None
    seed: int | None


_KINDS: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("missing", "regress", "assumption", "bound", "interval_method"), (str, "a name")),
    "baselines": (Mapping, "a map from covariates to levels"),
}


def given(fields: Mapping[str, Any], allowed: Any) -> dict[str, Any]:
    """The fields that are not None. One that the TypedDict `allowed` lacks is an error, and never ignored."""
    known = allowed.__optional_keys__
    if not known.issuperset(fields):
        wrong = next(name for name in fields if name not in known)
        raise InvalidRequest(f"There is no field {quoted(wrong)}. {suggestion(wrong, sorted(known))}", wrong)
    present = {name: value for name, value in fields.items() if value is not None}
    for name in present.keys() & _KINDS.keys():
        kind, described = _KINDS[name]
        if not isinstance(present[name], kind):
            raise InvalidRequest(f"Expected {described}.", name)
    return present
