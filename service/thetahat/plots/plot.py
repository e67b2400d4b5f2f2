"""From a fit request to the figure of the kind that it asks for."""

from collections.abc import Callable
from typing import Any, Literal, Unpack, get_args

import numpy as np
from matplotlib.figure import Figure

from thetahat.core.errors import InvalidRequest
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import one_of
from thetahat.core.models.spec import family_of
from thetahat.core.tasks.fields import Column, FitFields, ModelSpec, given
from thetahat.plots import curves, histogram, papers, profile, shares
from thetahat.plots.chart import Chart, Format, rendered
from thetahat.plots.scene import Scene

Kind = Literal["density", "cdf", "survival", "qq", "probability", "likelihood"]

_OF_A_DISTRIBUTION: dict[str, Callable[[Chart, Scene], None]] = {
    "density": histogram.draw,
    "cdf": curves.draw_cdf,
    "survival": curves.draw_survival,
    "qq": papers.draw_qq,
    "probability": papers.draw_probability,
}


class PlotFields(FitFields, total=False):
    kind: Kind | None
    curve: str | None
    label: str | None
    width: int | None
    height: int | None


@np.errstate(all="ignore")
def figure(model: ModelSpec, observations: Column, **options: Unpack[PlotFields]) -> Figure:
    """Fit the model and draw it. The figure belongs to no pyplot window."""
    fields = given(options, PlotFields)
    kind, curve = one_of(fields, "kind", *get_args(Kind)), fields.get("curve")
    if curve is not None and kind != "likelihood":
        raise InvalidRequest('`curve` is for `kind: "likelihood"` alone.', "curve")
    chart = Chart(fields.get("width"), fields.get("height"), fields.get("label"))
    of_fit: dict[str, Any] = {name: value for name, value in fields.items() if name in FitFields.__optional_keys__}
    family = family_of(model)
    has_shares = family.observes == "labels" or fields.get("assumption", "iid") != "iid"

    if kind == "likelihood":
        profile.draw(chart, model, observations, of_fit, curve)
    elif fields.get("covariates"):
        detail = "A regression has a distribution at each setting of its covariates, so there is no one to draw."
        raise InvalidRequest(f'{detail} Ask for `kind: "likelihood"`, or leave out `covariates`.', "kind")
    elif has_shares and kind == "density":
        shares.draw(chart, model, observations, of_fit)
    elif has_shares:
        raise InvalidRequest('These outcomes have no order, and so no CDF. Ask for `kind: "density"`.', "kind")
    elif isinstance(family, Family):
        _OF_A_DISTRIBUTION[kind](chart, Scene(model, family, observations, of_fit))
    else:
        raise InvalidRequest(f"{family.name} has several coordinates. Fit and plot one column at a time.", "model")
    return chart.finished()


def plot(model: ModelSpec, observations: Column, format: Format = "svg", **options: Unpack[PlotFields]) -> bytes:
    """The same figure, as the bytes of an SVG or PNG file."""
    return rendered(figure(model, observations, **options), format)
