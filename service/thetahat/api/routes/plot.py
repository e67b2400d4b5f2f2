"""A fit as a picture."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from thetahat.api.jobs import Accept, JobRoute, preferred
from thetahat.api.schemas.plot import PlotRequest

_SVG, _PNG = "image/svg+xml", "image/png"
_IMAGE = {"schema": {"type": "string", "format": "binary"}}
_HEADERS = {
    "Vary": "Accept",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
}
_EXAMPLES: dict[str, Any] = {
    "lifetimes": {
        "summary": "Made-up lifetimes on Weibull paper",
        "value": {
            "model": "weibull",
            "observations": [310, 540, 690, 820, 1010, 1170, 1340, 1500, 1500],
            "right_censored": [False] * 7 + [True] * 2,
            "kind": "probability",
            "label": "Hours",
        },
    },
    "coin": {
        "summary": "The likelihood of eight coin flips",
        "value": {"model": "bernoulli", "observations": "TTHTHTTH", "kind": "likelihood"},
    },
}

router = APIRouter(route_class=JobRoute, tags=["Fit"])


@router.post(
    "/v1/plot",
    operation_id="plot",
    summary="Plot a fit",
    response_class=Response,
    responses={200: {"description": "The plot.", "content": {_SVG: _IMAGE, _PNG: _IMAGE}}},
)
def plot(request: Annotated[PlotRequest, Body(openapi_examples=_EXAMPLES)], accept: Accept = "") -> Response:
    """Fits the model, and draws it against the data as SVG. `Accept: image/png` gives a PNG.

    The data's own curve allows for censoring, truncation and weights. A regression is drawn as its quantile residuals.
    """
    # Imported here, so that a service that never plots does not load matplotlib.
    from thetahat import plots

    media_type = preferred(accept, _SVG, _PNG)
    image = plots.plot(format="png" if media_type == _PNG else "svg", **request.arguments())
    return Response(image, media_type=media_type, headers=_HEADERS)
