"""Requests that carry data. Each class mirrors the library's fields of the same reach."""

from typing import Annotated, Literal

from pydantic import Field

from thetahat.api.schemas.base import Flags, Label, Labels, NumberOrNumbers, Numbers, Observations, Schema, Seed, Short
from thetahat.api.schemas.model import Model


class DataRequest(Schema):
    """A route whose request derives from this also takes a file."""

    observations: Observations
    """Numbers; also booleans, or a string of H/T or 1/0, for `bernoulli`; labels for `categorical`; rows for
    multivariate models."""
    weights: Numbers | None = None
    """For each row, how many times it occurred: 0 or more. `n` is their sum."""
    right_censored: Flags | None = None
    """For each row, whether the true value is above the recorded one."""
    left_censored: Flags | None = None
    """For each row, whether the true value is at or below the recorded one."""
    interval_upper: Numbers | None = None
    """For each row, null or a number: the true value lies in (observation, interval_upper]."""
    truncated_below: NumberOrNumbers | None = None
    """A row could be seen only above this. One number, or one for each row with null for no bound."""
    truncated_above: NumberOrNumbers | None = None
    """A row could be seen only at or below this. One number, or one for each row with null for no bound."""
    trials: NumberOrNumbers | None = None
    """For `binomial` and `beta_binomial`. One number, or one for each row."""
    exposure: NumberOrNumbers | None = None
    """Multiplies the mean of a count family. One number, or one for each row."""
    covariates: Annotated[dict[str, Labels], Short] | None = None
    """Columns of numbers or of labels, by name. One parameter becomes linear in them."""
    missing: Literal["error", "drop"] | None = None
    """`error` (the default) refuses a missing value. `drop` leaves its row out, and counts it in `dropped`."""


COLUMN_FIELDS = frozenset(DataRequest.model_fields) - {"missing"} | {"groups"}
"""The fields that hold a value for each row. In an upload, they name columns of the file."""


class ModelRequest(DataRequest):
    model: Model
    """A family's name from `/v1/models`, a mixture, or your own density."""
    fixed: Annotated[dict[str, float], Short] | None = None
    """Parameters that are known, and not estimated."""
    regress: str | None = None
    """The parameter that is linear in `covariates`, if not the family's usual one."""
    baselines: Annotated[dict[str, Label], Short] | None = None
    """The baseline level of each covariate of labels. By default, its first level by code point."""
    assumption: Literal["iid", "independent", "general"] | None = None
    """For `bernoulli`: one p (`iid`, the default), a p for each toss, or a probability for each pattern."""


class BetaPrior(Schema):
    """A beta prior for p."""

    alpha: float
    """Above 0: prior successes."""
    beta: float
    """Above 0: prior failures."""


class FitRequest(ModelRequest):
    """A model, the data, and what to report beside the estimate."""

    prior: BetaPrior | None = None
    """For `bernoulli` and `binomial`: adds `posterior` beside the MLE."""
    confidence: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The level of every interval. 0.95 by default."""
    bound: Literal["both", "lower", "upper"] | None = None
    """Two-sided intervals (`both`, the default), or a one-sided bound."""
    interval_method: Literal["auto", "wald", "profile", "bootstrap"] | None = None
    """`auto` (the default) takes the cheapest method that keeps the coverage."""
    replicates: Annotated[int, Field(gt=0, le=2**53 - 1)] | None = None
    """How many bootstrap resamples. 1,000 by default."""
    quantiles: Annotated[list[float], Short] | None = None
    """Probabilities whose quantiles to return, with intervals."""
    probabilities_at: Annotated[list[float], Short] | None = None
    """Values at which to return the CDF, with intervals."""
    derived: Annotated[dict[str, str], Short] | None = None
    """Formulas over the parameters to estimate too, by name, such as `{"odds": "p / (1 - p)"}`."""
    predict_at: Annotated[list[Annotated[dict[str, Label], Short]], Short] | None = None
    """For a regression: settings of the covariates at which to return `predictions`."""
    seed: Seed | None = None
    """For anything random. The default is fixed, so equal requests get equal answers."""


class GroupsRequest(FitRequest):
    """One model, fitted to each group of rows on its own."""

    groups: Labels
    """For each row, the label of its group."""
