"""What happens around every request. These are plain ASGI, which costs a thirtieth of `BaseHTTPMiddleware`."""

import hashlib
import hmac
import random
import re
import time
from collections.abc import Sequence

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thetahat.api.logs import describe, write_log
from thetahat.api.metrics import Metrics
from thetahat.api.problems import Refusal, answer

_SAFE_ID = re.compile(rb"[\w.:=-]{1,128}")
_CLIENT_LEFT = 499
"""nginx's status for a request whose client left. It is logged, and never sent."""


def header(scope: Scope, name: bytes) -> bytes:
    """The first header of this lower-case name; empty if there is none."""
    headers: list[tuple[bytes, bytes]] = scope["headers"]
    for key, value in headers:
        if key == name:
            return value
    return b""


class Observer:
    """Gives each request an ID, counts it, logs it, and answers for it if there is a bug."""

    def __init__(self, app: ASGIApp, metrics: Metrics, log_requests: bool) -> None:
        self.app, self.metrics, self.log_requests = app, metrics, log_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), _CLIENT_LEFT
        request_id = header(scope, b"x-request-id")
        if not _SAFE_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            write_log("error", "bug", {"request_id": request_id.decode(), **describe(error)})
            if status == _CLIENT_LEFT:
                detail = f"This is a bug in thetahat. The log has it under request {request_id.decode()}."
                await answer(Refusal("internal_error", detail), scope)(scope, receive, send_with_id)
        self._record(scope, request_id.decode(), status, time.perf_counter() - started)

    def _record(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        route, code = getattr(scope.get("route"), "path", "other"), scope.get("problem_code", "")
        self.metrics.count_request(route, status, code, seconds)
        if self.log_requests:
            fields = {
                "request_id": request_id,
                "method": scope["method"],
                "route": route,
                "status": status,
                "code": code,
                "seconds": round(seconds, 6),
            }
            write_log("info", "request", fields)


def needs_key(path: str) -> bool:
    """The page, the docs and the health check hold no data and compute nothing, so they stay open."""
    return "/v1/" in path or path.endswith("/metrics")


class BearerKeys:
    def __init__(self, app: ASGIApp, keys: Sequence[str]) -> None:
        # Digests are of one length, so that comparing them does not reveal a key's.
        self.app, self.digests = app, [hashlib.sha256(key.encode()).digest() for key in keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and needs_key(scope["path"]) and not self._accepts(header(scope, b"authorization")):
            detail = "Send a valid key, as `Authorization: Bearer KEY`."
            refusal = Refusal("unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})
            await answer(refusal, scope)(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _accepts(self, authorization: bytes) -> bool:
        scheme, _, key = authorization.partition(b" ")
        digest = hashlib.sha256(key.strip()).digest()
        matches = sum(hmac.compare_digest(digest, known) for known in self.digests)
        return scheme.lower() == b"bearer" and matches > 0
