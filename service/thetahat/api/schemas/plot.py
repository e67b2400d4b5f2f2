"""The request for a plot."""

from typing import Annotated, Literal

from pydantic import Field

from thetahat.api.schemas.fit import FitRequest


class PlotRequest(FitRequest):
    """A fit request, and how to draw the fit."""

    kind: Literal["density", "cdf", "survival", "qq", "probability", "likelihood"] | None = None
    """`density` (the default): the density or masses over the data. `cdf` and `survival`: with a confidence band.
    `qq`: quantile against quantile. `probability`: the family's probability paper. `likelihood`: one parameter's
    profile, with the MLE and its interval."""
    curve: str | None = None
    """For `likelihood`: the parameter. By default, the first that is free."""
    label: str | None = Field(default=None, max_length=1000)
    """What to call the observations on their axis, such as `Hours`."""
    width: Annotated[int, Field(ge=280, le=1600)] | None = None
    """In CSS pixels; 720 by default. Text keeps its size. A PNG has twice as many pixels."""
    height: Annotated[int, Field(ge=240, le=1200)] | None = None
    """By default, it follows from `width`."""
