"""Slots, the queue and cancellation, on a real socket. A job here lasts until the test lets it finish."""

import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
import uvicorn
from fastapi import APIRouter

from tests.api.expect import problem
from tests.api.servers import wait_until
from thetahat.api import admission
from thetahat.api.app import create_app
from thetahat.api.jobs import JobRoute
from thetahat.api.schemas.base import Schema
from thetahat.api.settings import Settings
from thetahat.core.budget import check_time

COIN = {"model": "bernoulli", "observations": "HTT"}
LARGE = {"model": "normal", "observations": [1.5, 2.5] * 10_000}


class HoldRequest(Schema):
    padding: str = ""


class Service:
    def __init__(self, port, **settings):
        self.port, self.running, self.release = port, [], threading.Event()
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False, verify=False)
        self.background = ThreadPoolExecutor()
        router = APIRouter(route_class=JobRoute)

        @router.post("/hold")
        def hold(request: HoldRequest) -> str:
            self.running.append(request)
            try:
                while not self.release.wait(0.002):
                    check_time()
                return "done"
            finally:
                self.running.pop()

        self.app = create_app(Settings(**settings))
        self.app.router.routes.extend(router.routes)

    def hold(self, large=True):
        return self.background.submit(self.client.post, "/hold", json={"padding": " " * 50_000 * large})

    def admitted(self):
        """How many jobs are in a slot or waiting for one."""
        return self.app.state.admission._slots._taken

    def open_request(self, path, body, sent=None):
        """A connection that has sent the first `sent` bytes of a request's body."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        head = (
            f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        connection.sendall((head + body[:sent]).encode())
        return connection


@contextmanager
def serving(**settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        service = Service(listener.getsockname()[1], fit_slots=1, **settings)
        server = uvicorn.Server(uvicorn.Config(service.app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield service
        finally:
            service.release.set()
            service.background.shutdown()
            service.client.close()
            server.should_exit = True
            thread.join()


def test_a_full_queue_refuses_large_jobs_but_not_small_ones():
    with serving(queue_length=1) as service:
        jobs = [service.hold(), service.hold()]
        wait_until(lambda: service.admitted() == 2 and service.running)
        assert len(service.running) == 1

        refused = service.client.post("/v1/fit", json=LARGE)
        problem(refused, 503, "overloaded")
        assert refused.headers["retry-after"] == "1"
        assert service.client.get("/healthz").json() == {"status": "ok"}
        groups = {"model": "poisson", "observations": [1, 2], "groups": [1, 2]}
        # A first call compiles its family, and on a busy machine that can outlast the express lane.
        wait_until(lambda: service.client.post("/v1/fit", json=COIN).is_success)
        wait_until(lambda: service.client.post("/v1/fit/groups", json=groups).is_success)

        service.release.set()
        assert [job.result().json() for job in jobs] == ["done", "done"]
        assert service.client.post("/v1/fit", json=LARGE).json()["estimate"]["mean"] == 2


def test_a_long_job_with_a_small_body_leaves_the_express_lane_for_the_queue():
    with serving() as service:
        first = service.hold()
        wait_until(lambda: service.running)
        second = service.hold(large=False)
        wait_until(lambda: service.admitted() == 2)
        assert len(service.running) == 1
        service.release.set()
        assert [first.result().json(), second.result().json()] == ["done", "done"]


def test_a_wait_in_the_queue_is_bounded():
    with serving(queue_seconds=0.05) as service:
        service.hold()
        wait_until(lambda: service.running)
        problem(service.hold().result(), 503, "overloaded")


def test_the_deadline_stops_a_job():
    with serving(max_seconds=0.05) as service:
        problem(service.hold().result(), 422, "deadline_exceeded")
        assert not service.running


@pytest.mark.parametrize("read_ahead", [0, 2**20])
@pytest.mark.parametrize("padding", [0, 50_000])
def test_a_job_stops_when_its_client_leaves(monkeypatch, padding, read_ahead):
    monkeypatch.setattr(admission, "_READ_AHEAD", read_ahead)
    with serving(max_seconds=600) as service:
        with service.open_request("/hold", "{}" + " " * padding):
            wait_until(lambda: service.running)
        wait_until(lambda: not service.running and not service.admitted())
        assert 'route="/hold",status="499"' in service.client.get("/metrics").text


def test_a_client_that_leaves_the_queue_frees_its_place():
    with serving(queue_seconds=600, max_seconds=600) as service:
        service.hold()
        wait_until(lambda: service.running)
        with service.open_request("/hold", "{}" + " " * 50_000):
            wait_until(lambda: service.admitted() == 2)
        wait_until(lambda: service.admitted() == 1)


def test_stalled_uploads_hold_no_slot_and_no_place_in_the_queue():
    body = json.dumps(LARGE)
    with serving(queue_length=0, upload_idle_seconds=600) as service:
        stalled = [service.open_request("/v1/fit", body, sent=40_000) for _ in range(5)]
        try:
            assert service.client.post("/v1/fit", json=LARGE).status_code == 200
            stalled[0].sendall(body[40_000:].encode())
            assert stalled[0].recv(100).startswith(b"HTTP/1.1 200")
        finally:
            for connection in stalled:
                connection.close()


@pytest.mark.parametrize("read_ahead", [0, 2**20])
@pytest.mark.parametrize("request_body", [COIN, LARGE])
def test_a_stalled_upload_times_out(monkeypatch, request_body, read_ahead):
    monkeypatch.setattr(admission, "_READ_AHEAD", read_ahead)
    with serving(upload_idle_seconds=0.05) as service:
        with service.open_request("/v1/fit", json.dumps(request_body), sent=10) as connection:
            answer = connection.makefile("rb").read()
        assert answer.startswith(b"HTTP/1.1 408")
        assert b"request_timeout" in answer
        assert not service.admitted()


def test_a_trickle_times_out():
    with serving(upload_idle_seconds=0.2) as service, service.open_request("/v1/fit", " " * 1000, sent=0) as connection:
        with suppress(ConnectionError):
            for _ in range(1000):
                connection.sendall(b" ")
                time.sleep(0.01)
        assert 'status="408"' in service.client.get("/metrics").text


def test_a_burst_of_tiny_jobs_gives_way_to_other_work(monkeypatch):
    monkeypatch.setattr(admission, "_TURN_SECONDS", -1)
    gate, events = create_app(Settings()).state.admission, []

    async def other_work():
        for _ in range(2):
            events.append("other")
            await asyncio.sleep(0)

    async def burst():
        await asyncio.gather(*(gate.run_inline(lambda job=job: events.append(job)) for job in range(3)), other_work())

    asyncio.run(burst())
    assert events == [0, "other", 1, "other", 2]
