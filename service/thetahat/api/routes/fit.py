"""One fit."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

import thetahat
from thetahat.api.jobs import JobRoute
from thetahat.api.schemas.fit import FitRequest
from thetahat.core.results.fit import Fit

_HOURS = [412, 608, 730, 915, 1044, 1210, 1388, 1500, 1500, 1500]
_EXAMPLES: dict[str, Any] = {
    "coin": {"summary": "Eight coin flips", "value": {"model": "bernoulli", "observations": "TTHTHTTH"}},
    "poll": {
        "summary": "A poll, by counts",
        "value": {"model": "categorical", "observations": ["Blue", "Red", "Green"], "weights": [412, 371, 217]},
    },
    "lifetimes": {
        "summary": "Made-up lifetimes, three still running, and the B10 life",
        "value": {
            "model": "weibull",
            "observations": _HOURS,
            "right_censored": [hours == 1500 for hours in _HOURS],
            "quantiles": [0.1],
        },
    },
    "regression": {
        "summary": "Made-up counts against a dose",
        "value": {
            "model": "poisson",
            "observations": [1, 0, 3, 2, 6, 5, 11, 14],
            "covariates": {"dose": [0, 0, 1, 1, 2, 2, 3, 3]},
            "predict_at": [{"dose": 2.5}],
        },
    },
    "formula": {
        "summary": "Your own density",
        "value": {
            "model": {
                "log_density": "log(a) + (a - 1) * log(x)",
                "parameters": {"a": {"lower": 0}},
                "support": {"lower": 0, "upper": 1},
            },
            "observations": [0.42, 0.71, 0.88, 0.63, 0.95, 0.79],
        },
    },
}


class _FitRoute(JobRoute):
    def is_tiny(self, request: FitRequest) -> bool:
        plain = isinstance(request.model, str) and not request.covariates and not request.derived
        return plain and request.interval_method != "bootstrap"


router = APIRouter(route_class=_FitRoute, tags=["Fit"])


@router.post("/v1/fit", operation_id="fit", summary="Fit a model", response_description="A verified maximum.")
def fit(request: Annotated[FitRequest, Body(openapi_examples=_EXAMPLES)]) -> Fit:
    """The maximum likelihood estimate, with its uncertainty and the evidence that it is a maximum.

    Where there is no maximum, the answer is a 422 with `no_mle`, the cause, and what to try.
    """
    return thetahat.fit(**request.arguments())
