"""One worker against FastAPI + SciPy over HTTP, on fresh data, and the time to start. Needs wrk.

python -m benchmarks.http_speed
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.http_tools import JSON, Connection, as_json, print_header, print_row
from tests.api.servers import free_port, running, running_service

ROUNDS = 3


def running_peer():
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.http_peer:app", "--port", str(port), "--no-access-log"]
    return running(command, port, os.environ | {"OPENBLAS_NUM_THREADS": "1"})


def seconds_under_load(server, body):
    """The time for each request, with eight connections kept busy."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "post.lua")
        script.write_text(f"wrk.method = 'POST'\nwrk.headers['Content-Type'] = '{JSON}'\nwrk.body = '{body.decode()}'")
        command = ["wrk", "-t1", "-c8", "-d2s", "-s", script, f"{server.url}/v1/fit"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return 1 / float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def seconds_alone(server, body):
    return Connection(server.port).succeed("/v1/fit", body).seconds


def compare(ours, peer, body, measure):
    """The best of a few rounds for each, taken in turn so that both meet the same noise."""
    mine, theirs = (Connection(each.port).succeed("/v1/fit", body).json()["log_likelihood"] for each in (ours, peer))
    if not -1e-9 <= (mine - theirs) / abs(theirs) < 1e-6:
        raise RuntimeError(f"The maxima differ: {mine} and {theirs}.")
    return np.min([[measure(server, body) for server in (ours, peer)] for _ in range(ROUNDS)], axis=0)


def seconds_to_first_fit():
    started = time.perf_counter()
    with running_service() as server:
        Connection(server.port).succeed("/v1/fit", as_json(model="weibull", observations=[1.0, 2.0, 4.0]))
        return time.perf_counter() - started


def main():
    random = np.random.default_rng()
    print_header("request", "thetahat", "FastAPI + SciPy", "ratio", "target")
    with running_service() as ours, running_peer() as peer:
        for model, data, target in [
            ("weibull", 100 * random.weibull(1.5, 100), 12),
            ("normal", random.normal(5, 2, 100), 4),
        ]:
            mine, theirs = compare(ours, peer, as_json(model=model, observations=data), seconds_under_load)
            print_row(
                f"{model}, 100 rows",
                f"{1 / mine:,.0f}/s",
                f"{1 / theirs:,.0f}/s",
                f"{theirs / mine:.1f}x",
                f"{target}x",
            )
        body = as_json(model="weibull", observations=100 * random.weibull(1.5, 10**6))
        mine, theirs = compare(ours, peer, body, seconds_alone)
        print_row("weibull, 1M rows", f"{mine * 1e3:,.0f} ms", f"{theirs * 1e3:,.0f} ms", f"{theirs / mine:.1f}x", "6x")
    starts = [seconds_to_first_fit() for _ in range(ROUNDS)]
    print(f"\nFrom start to the first fit's answer: {statistics.median(starts):.2f} s (target: 2 s)")


if __name__ == "__main__":
    main()
