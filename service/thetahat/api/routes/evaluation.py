"""A model at parameters that the caller chose."""

from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, Body, Response

import thetahat
from thetahat.api.jobs import JSON, JobRoute
from thetahat.api.schemas.evaluation import (
    ConsistencyRequest,
    DistributionRequest,
    Draws,
    LikelihoodRequest,
    SampleRequest,
)
from thetahat.core.results.evaluation import Consistency, Distribution, LikelihoodValue


def _example(summary: str, **value: Any) -> Any:
    return {"summary": summary, "value": value}


_WEIBULL = {"model": "weibull", "parameters": {"shape": 1.5, "scale": 1000}}
_LIKELIHOODS = {
    "coin": _example("Is the coin fair?", model="bernoulli", observations="HHTHH", parameters={"p": 0.5}, curve="p"),
}
_DISTRIBUTIONS = {
    "lifetimes": _example("Lifetimes", **_WEIBULL, at=[500, 2000], quantiles=[0.1], between=[500, 2000]),
    "conditional": _example(
        "One coordinate of a joint normal, given the other",
        model="multivariate_normal",
        parameters={
            "mean[1]": 170,
            "mean[2]": 65,
            "covariance[1,1]": 80,
            "covariance[1,2]": 50,
            "covariance[2,2]": 120,
        },
        given={"2": 70},
        at=[175],
    ),
}
_SAMPLES = {"lifetimes": _example("Five lifetimes", **_WEIBULL, n=5)}
_STUDIES = {"coin": _example("A biased coin", model="bernoulli", parameters={"p": 0.3}, sample_sizes=[10, 100, 1000])}

router = APIRouter(route_class=JobRoute, tags=["Evaluate"])


@router.post("/v1/likelihood", operation_id="likelihood", summary="Evaluate the likelihood")
def likelihood(request: Annotated[LikelihoodRequest, Body(openapi_examples=_LIKELIHOODS)]) -> LikelihoodValue:
    """The log-likelihood, its gradient and its Hessian at `parameters`; and the profile of the parameter in `curve`."""
    return thetahat.likelihood(**request.arguments())


@router.post("/v1/distribution", operation_id="distribution", summary="Evaluate a distribution")
def distribution(request: Annotated[DistributionRequest, Body(openapi_examples=_DISTRIBUTIONS)]) -> Distribution:
    """The density, the CDF, quantiles, the probability of an interval, and the moments."""
    return thetahat.distribution(**request.arguments())


@router.post("/v1/sample", operation_id="sample", summary="Draw a sample", response_model=Draws)
def sample(request: Annotated[SampleRequest, Body(openapi_examples=_SAMPLES)]) -> Response:
    """Independent draws from a distribution."""
    draws = thetahat.sample(**request.arguments())
    return Response(orjson.dumps(draws, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY), media_type=JSON)


@router.post("/v1/consistency", operation_id="consistency", summary="Watch the MLE close in on the truth")
def consistency(request: Annotated[ConsistencyRequest, Body(openapi_examples=_STUDIES)]) -> Consistency:
    """Draws many samples of each size, fits each, and reports the bias, the error and the intervals' coverage."""
    return thetahat.consistency(**request.arguments())
