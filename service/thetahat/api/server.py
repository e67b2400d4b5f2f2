"""Running the app on uvicorn."""

import gc
import math
import os
import signal
import sys
import tempfile
from contextlib import ExitStack

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from thetahat.api.app import create_app
from thetahat.api.logs import logging_config
from thetahat.api.metrics import SHARED_DIRECTORY
from thetahat.api.settings import Settings

_KEEP_ALIVE_SECONDS = 75
"""Longer than the 60 s of common proxies, so that they close an idle connection first and lose no request to it."""


def worker_app() -> FastAPI:
    """The app, in a process that is tuned to serve it."""
    app = create_app()
    # Requests already run side by side, and BLAS threads on top of them only fight for the cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)
    # The event loop waits this long for the interpreter each time that a fit holds it.
    sys.setswitchinterval(0.001)
    gc.freeze()
    return app


def serve(settings: Settings) -> None:
    # uvicorn drains and then raises the signal again, which by default would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as cleanup:
        if settings.workers > 1:
            os.environ[SHARED_DIRECTORY] = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="thetahat-"))
        uvicorn.run(
            f"{__name__}:{worker_app.__name__}",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            ws="none",
            log_config=logging_config(settings.log_level),
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_lame_duck=settings.drain_delay_seconds,
            timeout_graceful_shutdown=math.ceil(settings.queue_seconds + settings.max_seconds),
            # Parsing a large body can hold the interpreter for seconds, and must not get its worker killed.
            timeout_worker_healthcheck=math.ceil(settings.max_seconds) + 5,
        )
