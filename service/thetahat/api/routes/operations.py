"""What an operator's tools call."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from thetahat.core.results import Result

router = APIRouter(tags=["Operations"])


@dataclass
class Health(Result):
    """The service is up."""

    status: Literal["ok"]
    """Always `ok`."""


@router.get("/healthz", operation_id="health", summary="Check health", response_description="The service is up.")
async def health() -> Health:
    """Answers at once, however busy the fit slots are, and needs no key."""
    return Health("ok")


@router.get(
    "/metrics",
    operation_id="metrics",
    summary="Read metrics",
    response_class=PlainTextResponse,
    response_description="Prometheus text format.",
)
async def metrics(request: Request) -> PlainTextResponse:
    """Counts and durations of requests, summed over the workers."""
    return PlainTextResponse(request.app.state.metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
