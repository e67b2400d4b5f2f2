"""From a fit request to the figure of the kind that it asks for."""

from collections.abc import Callable, Mapping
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
from thetahat.plots.residuals import Residuals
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


def _pixels(fields: Mapping[str, Any], name: str, least: int, most: int) -> int | None:
    if (pixels := fields.get(name)) is not None and pixels not in range(least, most + 1):
        raise InvalidRequest(f"Expected a whole number of pixels from {least} to {most:,}.", name)
    return pixels and int(pixels)


@np.errstate(all="ignore")
def figure(model: ModelSpec, observations: Column, **options: Unpack[PlotFields]) -> Figure:
    """Fit the model and draw it. The figure belongs to no pyplot window."""
    fields = given(options, PlotFields)
    kind, curve = one_of(fields, "kind", *get_args(Kind)), fields.get("curve")
    if curve is not None and kind != "likelihood":
        raise InvalidRequest('`curve` is for `kind: "likelihood"` alone.', "curve")
    chart = Chart(_pixels(fields, "width", 280, 1600), _pixels(fields, "height", 240, 1200), fields.get("label"))
    of_fit: dict[str, Any] = {name: value for name, value in fields.items() if name in FitFields.__optional_keys__}
    family = family_of(model)
    has_shares = family.observes == "labels" or fields.get("assumption", "iid") != "iid"

    if kind == "likelihood":
        profile.draw(chart, model, observations, of_fit, curve)
    elif has_shares and kind == "density":
        shares.draw(chart, model, observations, of_fit)
    elif has_shares:
        raise InvalidRequest('These outcomes have no order, and so no CDF. Ask for `kind: "density"`.', "kind")
    elif not isinstance(family, Family):
        raise InvalidRequest(f"{family.name} has several coordinates. Fit and plot one column at a time.", "model")
    elif isinstance(covariates := fields.get("covariates"), Mapping) and covariates:
        chart.label = f"Residual of {chart.label}" if chart.label else "Residual"
        _OF_A_DISTRIBUTION[kind](chart, Residuals(model, family, observations, of_fit))
    else:
        if family.observes == "tosses":
            chart.label = chart.label or "Outcome (1 is heads)"
        _OF_A_DISTRIBUTION[kind](chart, Scene(model, family, observations, of_fit))
    return chart.finished()


def plot(model: ModelSpec, observations: Column, format: Format = "svg", **options: Unpack[PlotFields]) -> bytes:
    """The same figure, as the bytes of an SVG or PNG file."""
    one_of({"format": format}, "format", *get_args(Format))
    return rendered(figure(model, observations, **options), format)
