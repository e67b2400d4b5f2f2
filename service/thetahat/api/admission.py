"""Who computes when. It bounds the memory and threads in use, and keeps small jobs quick beside long ones.

A job tries up to three places, and moves on if it outlasts its turn in one:
1. the event loop, for a few milliseconds, if it is tiny: a hand-over to a thread would cost as much as the job;
2. the express lane, for a moment, if it is small and every slot is busy;
3. a slot, until the deadline, after a bounded wait in a bounded queue.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from starlette.requests import ClientDisconnect
from starlette.responses import Response

from thetahat.api.body import Body
from thetahat.api.metrics import Metrics
from thetahat.api.problems import Refusal
from thetahat.api.settings import Settings, limit_variable, variable
from thetahat.core.budget import Budget
from thetahat.core.errors import DeadlineExceeded

Job = Callable[[], Response]

SMALL_BODY = 32_768
_INLINE_SECONDS = 0.01
_TURN_SECONDS = 0.005
"""How long tiny jobs may go on starting, before the event loop attends to its sockets again."""
_EXPRESS_SECONDS = 0.25
_EXPRESS_QUEUE = 256
_READ_AHEAD = 64 * 2**20
"""Bytes of large bodies that may be held outside the slots. Up to here, a slow upload occupies no slot."""


class _Lane:
    """A few threads, and a queue for them."""

    def __init__(self, name: str, slots: int, queue_length: int, queue_seconds: float, metrics: Metrics) -> None:
        self.threads = ThreadPoolExecutor(slots, f"thetahat-{name}")
        self._free = asyncio.Semaphore(slots)
        self._places, self._queue_seconds = slots + queue_length, queue_seconds
        self._taken = 0
        self._waiting_seconds = metrics.queue_seconds.labels(name)
        self._busy_seconds = metrics.busy_seconds.labels(name)

    @property
    def busy(self) -> bool:
        return self._free.locked()

    @property
    def full(self) -> bool:
        return self._taken >= self._places

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        if self.full:
            raise _overloaded()
        self._taken += 1
        try:
            await self._acquire()
            started = time.monotonic()
            try:
                yield
            finally:
                self._free.release()
                self._busy_seconds.inc(time.monotonic() - started)
        finally:
            self._taken -= 1

    async def _acquire(self) -> None:
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._queue_seconds):
                await self._free.acquire()
        except TimeoutError:
            raise _overloaded() from None
        finally:
            self._waiting_seconds.inc(time.monotonic() - started)


def _overloaded() -> Refusal:
    return Refusal(
        "overloaded",
        f"Every fit slot is busy ({variable('fit_slots')}), and the queue is full or too slow "
        f"({variable('queue_length')}, {variable('queue_seconds')}). Send the request again shortly.",
        headers={"Retry-After": "1"},
    )


class Admission:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._seconds, self._limits = settings.max_seconds, settings.limits
        self._slots = _Lane("slots", settings.fit_slots, settings.queue_length, settings.queue_seconds, metrics)
        self._express = _Lane("express", 1, _EXPRESS_QUEUE, settings.queue_seconds, metrics)
        self._turn_ends: float | None = None
        self._bytes_read_ahead = 0

    async def run_inline(self, job: Job) -> Response | None:
        """None if the job turns out not to be tiny."""
        # An upload gets one chunk in each turn of the loop, so a long burst of tiny jobs would starve it.
        while self._turn_ends is not None and time.monotonic() > self._turn_ends:
            await asyncio.sleep(0)
        if self._turn_ends is None:
            self._turn_ends = time.monotonic() + _TURN_SECONDS
            asyncio.get_running_loop().call_soon(self._end_turn)
        try:
            return _within(self._budget(_INLINE_SECONDS), job)
        except DeadlineExceeded:
            return None

    def _end_turn(self) -> None:
        self._turn_ends = None

    async def run_small(self, job: Job, body: Body) -> Response:
        """For a job whose `body` is complete. It may be started twice."""
        return await _while_connected(self._run_small(job), body)

    async def _run_small(self, job: Job) -> Response:
        if self._slots.busy:
            with suppress(DeadlineExceeded):
                return await self._run_in(self._express, job, _EXPRESS_SECONDS)
        return await self._run_in(self._slots, job, self._seconds)

    async def run_large(self, job: Job, body: Body) -> Response:
        """Receives the rest of `body`, and runs the job once."""
        if self._slots.full:
            raise _overloaded()
        held = 0
        try:
            while not body.complete and self._bytes_read_ahead < _READ_AHEAD:
                size = await body.read_chunk()
                held += size
                self._bytes_read_ahead += size
            if body.complete:
                return await _while_connected(self._run_in(self._slots, job, self._seconds), body)
            async with self._slots.slot():
                while not body.complete:
                    await body.read_chunk()
                return await _while_connected(self._compute(self._slots, job, self._seconds), body)
        finally:
            self._bytes_read_ahead -= held

    async def _run_in(self, lane: _Lane, job: Job, seconds: float) -> Response:
        async with lane.slot():
            return await self._compute(lane, job, seconds)

    async def _compute(self, lane: _Lane, job: Job, seconds: float) -> Response:
        budget = self._budget(seconds)
        running = asyncio.get_running_loop().run_in_executor(lane.threads, _within, budget, job)
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            # The slot stays taken until the thread has really stopped.
            budget.cancelled = True
            with suppress(Exception):
                await running
            raise

    def _budget(self, seconds: float) -> Budget:
        return Budget(min(seconds, self._seconds), self._limits, limit_variable)


def _within(budget: Budget, job: Job) -> Response:
    with budget.applied():
        return job()


async def _while_connected(work: Awaitable[Response], body: Body) -> Response:
    """Does `work`, but cancels it if the client leaves."""
    try:
        async with asyncio.timeout(None) as patience:
            watcher = asyncio.create_task(_expire_on_disconnect(patience, body))
            try:
                return await work
            finally:
                watcher.cancel()
    except TimeoutError:
        raise ClientDisconnect from None


async def _expire_on_disconnect(patience: asyncio.Timeout, body: Body) -> None:
    await body.disconnected()
    patience.reschedule(0)
