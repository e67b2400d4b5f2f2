"""Many fits at once."""

import dataclasses
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, Body, Response
from pydantic_core import to_json

import thetahat
from thetahat.api import problems
from thetahat.api.jobs import JSON, Accept, JobRoute, preferred
from thetahat.api.schemas.fit import GroupsRequest
from thetahat.api.schemas.groups import GroupFits
from thetahat.core.errors import ThetahatError

_CSV = "text/csv"
_EXAMPLES: dict[str, Any] = {
    "latencies": {
        "summary": "Made-up latencies of two endpoints, and each one's p99",
        "value": {
            "model": "lognormal",
            "observations": [12.1, 15.3, 9.8, 22.4, 13.0, 84.2, 61.7, 120.5, 73.9, 95.0],
            "groups": ["search"] * 5 + ["checkout"] * 5,
            "quantiles": [0.99],
        },
    }
}

router = APIRouter(route_class=JobRoute, tags=["Fit"])


@router.post(
    "/v1/fit/groups",
    operation_id="fitGroups",
    summary="Fit a model to each group",
    response_model=GroupFits,
    responses={200: {"description": "A column for each quantity.", "content": {_CSV: {"schema": {"type": "string"}}}}},
)
def fit_groups(request: Annotated[GroupsRequest, Body(openapi_examples=_EXAMPLES)], accept: Accept = "") -> Response:
    """A fit for each label in `groups`. A group with no fit goes to `errors`, and spoils no other.

    `Accept: text/csv` gives a table with a row for each group.
    """
    fits = thetahat.fit_groups(**request.arguments())
    if preferred(accept, JSON, _CSV) == _CSV:
        from thetahat import tables

        return Response(tables.groups_csv(fits), media_type=_CSV, headers={"Vary": "Accept"})
    columns = {field.name: getattr(fits, field.name) for field in dataclasses.fields(fits)}
    # orjson takes no integer past 64 bits, and a label may be one.
    columns["groups"] = orjson.Fragment(to_json(fits.groups))
    body = orjson.dumps(columns, _writable, orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type=JSON, headers={"Vary": "Accept"})


def _writable(value: Any) -> Any:
    """orjson writes contiguous arrays of numbers itself, with null for NaN and infinity. This is for the rest."""
    if isinstance(value, ThetahatError):
        return problems.from_core(value).problem
    if value.dtype.kind in "fiub" and value.ndim and not value.flags.c_contiguous:
        return np.ascontiguousarray(value)
    return value.tolist()
