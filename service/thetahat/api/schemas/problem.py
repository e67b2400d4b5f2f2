"""The body of every error."""

from dataclasses import dataclass
from typing import Literal

from thetahat.core.results import Result

Code = Literal[
    "malformed_body",
    "unauthorized",
    "not_found",
    "method_not_allowed",
    "request_timeout",
    "too_large",
    "unsupported_media_type",
    "invalid_request",
    "unknown_model",
    "outside_support",
    "no_mle",
    "not_converged",
    "deadline_exceeded",
    "internal_error",
    "overloaded",
]


@dataclass(slots=True)
class Fault(Result):
    """One value that has to change."""

    detail: str
    """What is wrong with it."""
    pointer: str
    """Its JSON Pointer, such as `/observations/17`. In an upload, it starts with the form field."""
    row: int | None = None
    """Its row in the uploaded file, from 1. Null where no one row of a file is at fault."""
    column: str | None = None
    """Its column in the uploaded file. Null where no one column of a file is at fault."""


@dataclass(slots=True)
class Problem(Result):
    """Why there is no answer, as RFC 9457 `application/problem+json`."""

    type: str
    """Always `about:blank`: branch on `code`."""
    title: str
    """The name of the HTTP status."""
    status: int
    """The HTTP status."""
    code: Code
    """A stable name for the cause."""
    detail: str
    """What went wrong, and what to change."""
    errors: list[Fault]
    """The values at fault. Empty where no one value is."""
