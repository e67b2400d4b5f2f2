"""Which distribution fits?"""

from typing import Annotated, Any

from fastapi import APIRouter, Body

import thetahat
from thetahat.api.jobs import JobRoute
from thetahat.api.schemas.compare import CompareRequest
from thetahat.core.results.compare import Comparison

_EXAMPLES: dict[str, Any] = {
    "repairs": {
        "summary": "Made-up repair times, with p-values",
        "value": {
            "observations": [0.8, 1.1, 1.4, 1.5, 1.9, 2.2, 2.4, 3.0, 3.3, 4.1, 4.8, 6.5, 7.9, 12.6],
            "models": ["exponential", "gamma", "lognormal", "weibull"],
            "replicates": 999,
        },
    },
    "claims": {
        "summary": "Made-up claims per policy, against every family of counts",
        "value": {"observations": [0, 1, 2, 3, 4, 5, 6], "weights": [610, 228, 96, 39, 17, 7, 3]},
    },
}

router = APIRouter(route_class=JobRoute, tags=["Fit"])


@router.post("/v1/compare", operation_id="compare", summary="Rank models", response_description="The fits, best first.")
def compare(request: Annotated[CompareRequest, Body(openapi_examples=_EXAMPLES)]) -> Comparison:
    """Fits each model to the same data, ranks them, and says how well each fits.

    A model that has no fit goes to `skipped`, with the reason. If none has, the answer is a 422.
    """
    return thetahat.compare(**request.arguments())
