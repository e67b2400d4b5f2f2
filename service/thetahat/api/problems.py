"""Every error becomes problem+json here, and nowhere else."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import orjson
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope

from thetahat.api.schemas.base import UNION_TAG
from thetahat.api.schemas.problem import Code, Fault, Problem
from thetahat.core.errors import ThetahatError, quoted

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[Code, tuple[int, str]] = {
    "malformed_body": (400, "Bad Request"),
    "unauthorized": (401, "Unauthorized"),
    "not_found": (404, "Not Found"),
    "method_not_allowed": (405, "Method Not Allowed"),
    "request_timeout": (408, "Request Timeout"),
    "too_large": (413, "Content Too Large"),
    "unsupported_media_type": (415, "Unsupported Media Type"),
    "internal_error": (500, "Internal Server Error"),
    "overloaded": (503, "Service Unavailable"),
}
_MAX_FAULTS = 10
_MAX_KEY_LENGTH = 200

Locate = Callable[[Sequence[str | int]], tuple[int, str] | None]
"""From an error's place to the row and column of an uploaded file."""
_locate: ContextVar[Locate | None] = ContextVar("locate", default=None)


def problem(code: Code, detail: str, faults: Sequence[Fault] = ()) -> Problem:
    status, title = _STATUSES.get(code, (422, "Unprocessable Content"))
    return Problem("about:blank", title, status, code, detail, list(faults))


class Refusal(Exception):
    """Raise it anywhere in a request to answer with a problem."""

    def __init__(
        self, code: Code, detail: str, faults: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(code)
        self.problem, self.headers = problem(code, detail, faults), headers


def _pointer(place: Sequence[str | int]) -> str:
    return "".join("/" + str(step)[:_MAX_KEY_LENGTH].replace("~", "~0").replace("/", "~1") for step in place)


def _placed(fault: Fault) -> str:
    """A fault as a sentence that stands alone, for those who read only `detail`."""
    return f"{fault.pointer}: {fault.detail}" if fault.pointer else fault.detail


def from_core(error: ThetahatError) -> Refusal:
    code, locate = cast(Code, error.code), _locate.get()
    if locate and (cell := locate(error.place)):
        fault = Fault(error.detail, _pointer(error.place[:1]), *cell)
        return Refusal(code, f"Row {fault.row}, column {quoted(fault.column)}: {error.detail}", [fault])
    # An error from reading a file brings its own row and column, and has them in its detail.
    fault = Fault(error.detail, _pointer(error.place), getattr(error, "row", None), getattr(error, "column", None))
    if fault.row is not None:
        return Refusal(code, error.detail, [fault])
    return Refusal(code, _placed(fault), [fault] if error.place else [])


@contextmanager
def placed_in_file(locate: Locate) -> Iterator[None]:
    """Within it, an error about one value names its row and column."""
    token = _locate.set(locate)
    try:
        yield
    except ThetahatError as error:
        if error.place:
            raise from_core(error) from None
        raise
    finally:
        _locate.reset(token)


def from_validation(error: ValidationError) -> Refusal:
    faults = []
    for entry in error.errors(include_url=False, include_input=False)[:_MAX_FAULTS]:
        place = [step for step in entry["loc"] if not str(step).startswith(UNION_TAG)]
        detail = "This field is required." if entry["type"] == "missing" else entry["msg"] + "."
        if isinstance(cause := entry.get("ctx", {}).get("error"), ThetahatError):
            place, detail = [*place, *cause.place], cause.detail
        faults.append(Fault(detail, _pointer(place)))
    return Refusal("invalid_request", " ".join(map(_placed, faults)), faults)


def _from_router(error: HTTPException) -> Refusal:
    if error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "GET")
        return Refusal("method_not_allowed", f"This route takes {allowed}.", headers={"Allow": allowed})
    return Refusal("not_found", "There is no such route. /docs lists them.")


def answer(error: Refusal | ThetahatError | HTTPException, scope: Scope) -> Response:
    """Also leaves the problem's code in `scope`, for the log and the metrics."""
    if isinstance(error, HTTPException):
        error = _from_router(error)
    elif isinstance(error, ThetahatError):
        error = from_core(error)
    scope["problem_code"] = error.problem.code
    return Response(orjson.dumps(error.problem), error.problem.status, error.headers, MEDIA_TYPE)


async def _respond(request: Request, error: Any) -> Response:
    return answer(error, request.scope)


HANDLERS: dict[Any, Any] = dict.fromkeys((Refusal, ThetahatError, HTTPException), _respond)
