"""Requests about a model at parameters that the caller chose."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from thetahat.api.schemas.base import Observations, Schema, Seed, Short
from thetahat.api.schemas.fit import ModelRequest
from thetahat.api.schemas.model import Model

_Parameters = Annotated[dict[str, float | None], Field(fail_fast=True)]
_Count = Annotated[int, Field(gt=0, le=2**53 - 1)]
_Confidence = Annotated[float, Field(gt=0, lt=1)]


class LikelihoodRequest(ModelRequest):
    """A model, the data, and `parameters` or `curve` or both."""

    parameters: _Parameters | None = None
    """Where to evaluate the likelihood. A fit's `estimate` can be sent unchanged."""
    curve: str | None = None
    """The name of a parameter or a coefficient whose profile likelihood to return."""
    confidence: _Confidence | None = None
    """The level of the interval that `curve` must reach past. 0.95 by default."""


class KnownModelRequest(Schema):
    model: Model
    """A family's name from `/v1/models`, a mixture, or your own density."""
    parameters: _Parameters
    """A value for every parameter. A fit's `estimate` can be sent unchanged."""
    trials: _Count | None = None
    """For `binomial` and `beta_binomial`."""
    exposure: float | None = None
    """Multiplies the mean of a count family."""


class DistributionRequest(KnownModelRequest):
    """A distribution, and what to compute beside its moments."""

    at: Observations | None = None
    """Points at which to return the density and both tails: numbers, labels, or rows for a multivariate model."""
    quantiles: Annotated[list[float], Short] | None = None
    """Probabilities whose quantiles to return."""
    between: Annotated[list[float | None], Field(min_length=2, max_length=2)] | None = None
    """`[a, b]`: return P(a < X <= b). Null leaves an end open."""
    marginal: Annotated[list[_Count], Short] | None = None
    """For `multivariate_normal`: the coordinates to keep, counted from 1 (the sum rule)."""
    given: Annotated[dict[str, float], Short] | None = None
    """For `multivariate_normal`: coordinates whose values are known, such as `{"2": 70}` (the product rule)."""


class SampleRequest(KnownModelRequest):
    """A distribution to draw from."""

    n: _Count
    """How many draws."""
    seed: Seed | None = None
    """The default is fixed, so equal requests get equal answers."""


class ConsistencyRequest(KnownModelRequest):
    """A distribution to draw samples from, and to fit to each."""

    sample_sizes: Annotated[list[_Count], Short] | None = None
    """10, 100 and 1,000 by default."""
    replicates: _Count | None = None
    """How many samples of each size. 200 by default."""
    fixed: Annotated[dict[str, float], Short] | None = None
    """Parameters that the fits take as known."""
    confidence: _Confidence | None = None
    """The level of the intervals whose coverage is counted. 0.95 by default."""
    interval_method: Literal["auto", "wald", "profile"] | None = None
    """How those intervals are found. `auto` by default."""
    seed: Seed | None = None
    """The default is fixed, so equal requests get equal answers."""


class Draws(BaseModel):
    """Independent draws from a distribution."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    observations: list[float] | list[str] | list[list[float]]
    """Numbers; labels for `categorical`; rows for multivariate models. They can be sent to `/v1/fit` unchanged."""
