"""The service under test: in this process, or as a real one on loopback. The benchmarks use these too."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from anyio.from_thread import start_blocking_portal


class _AppTransport(httpx.BaseTransport):
    """Lets a synchronous client call an ASGI app."""

    def __init__(self, app, portal):
        self.transport, self.portal = httpx.ASGITransport(app), portal

    def handle_request(self, request):
        request.read()
        return self.portal.call(self._send, request)

    async def _send(self, request):
        response = await self.transport.handle_async_request(request)
        return httpx.Response(response.status_code, headers=response.headers, content=await response.aread())


@contextmanager
def app_client(**settings):
    """An httpx client on a new app. Keywords are fields of `Settings`."""
    from thetahat.api.app import create_app
    from thetahat.api.settings import Settings

    app = create_app(Settings(**settings))
    with start_blocking_portal() as portal:
        yield httpx.Client(transport=_AppTransport(app, portal), base_url="http://127.0.0.1")


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    log: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def client(self, **options):
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {seconds} s.")
        time.sleep(0.01)
    return result


@contextmanager
def running(command, port, environment=None):
    """Runs `command` from when it answers on `port` until the block ends."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
        server = Server(port, process, log)

        def answers():
            if process.poll() is not None:
                raise RuntimeError(f"The server stopped:\n{log.read_text()}")
            with suppress(httpx.TransportError):
                return client.get("/healthz")

        try:
            with server.client() as client:
                wait_until(answers)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def running_service(*, port=None, prefix=(), **settings):
    """`thetahat serve` as a process, run through the command `prefix`. Other keywords are fields of `Settings`."""
    port = port or free_port()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("THETAHAT_")}
    environment |= {f"THETAHAT_{name.upper()}": str(value) for name, value in settings.items()}
    return running([*prefix, sys.executable, "-m", "thetahat.cli", "serve", "--port", str(port)], port, environment)
