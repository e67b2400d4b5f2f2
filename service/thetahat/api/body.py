"""Receiving a request's body, within its limits of size and time."""

import asyncio
import io
import time

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from thetahat.api.problems import Refusal
from thetahat.api.settings import Settings, variable


class Body:
    """It is held in memory only, so that observations never reach a disk."""

    def __init__(self, receive: Receive, declared_size: int, settings: Settings) -> None:
        self._receive, self._settings = receive, settings
        self._buffer = io.BytesIO()
        self._seconds_waited = 0.0
        self.size = 0
        self.complete = False
        self._check_size(declared_size)

    async def read_chunk(self) -> int:
        """Receives what has arrived, and returns its length."""
        settings, started = self._settings, time.monotonic()
        arrears = max(self._seconds_waited - self.size / settings.upload_min_rate, 0)
        try:
            async with asyncio.timeout(settings.upload_idle_seconds - arrears):
                message = await self._receive()
        except TimeoutError:
            raise Refusal(
                "request_timeout",
                f"The body paused for {settings.upload_idle_seconds:g} s ({variable('upload_idle_seconds')}), or came "
                f"at under {settings.upload_min_rate:,} bytes a second ({variable('upload_min_rate')}). Send it again.",
                headers={"Connection": "close"},
            ) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self._seconds_waited += time.monotonic() - started
        chunk = message.get("body", b"")
        self._check_size(self.size + len(chunk))
        self.size += self._buffer.write(chunk)
        self.complete = not message.get("more_body", False)
        return len(chunk)

    def take(self) -> bytes:
        """The bytes, once only: they are freed as soon as the caller has parsed them."""
        with self._buffer:
            return self._buffer.getvalue()

    async def disconnected(self) -> None:
        """Returns when the client leaves. Only for a body that is complete."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise Refusal(
                "too_large",
                f"The body is over the limit of {limit:,} bytes ({variable('max_body_bytes')}). "
                "Send Parquet, or reduce the data to distinct values with `weights`.",
            )
