"""64 clients on one worker, half sending 100 rows and half a million. Every answer must be right or a 503.

python -m benchmarks.load_mixed [SECONDS]
"""

import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import optimize

from benchmarks.http_tools import Connection, as_json, megabytes, print_header, print_row
from tests.api.servers import running_service

CLIENTS = 32


def weibull_case(data):
    """A body, and the shape that solves its likelihood equation."""
    logs = np.log(data)
    shape = optimize.brentq(lambda k: np.average(logs, weights=data**k) - logs.mean() - 1 / k, 0.1, 10, xtol=1e-12)
    return as_json(model="weibull", observations=data), shape


def keep_fitting(port, until, body, shape):
    connection, outcomes = Connection(port), []
    while time.monotonic() < until:
        answer = connection.send("/v1/fit", body)
        right = answer.status == 200 and math.isclose(answer.json()["estimate"]["shape"], shape, rel_tol=1e-7)
        outcomes.append(("right" if right else "503" if answer.status == 503 else "wrong", answer.seconds))
        if answer.status == 503:
            time.sleep(1)
    return outcomes


def keep_probing(server, until):
    connection, outcomes, memory = Connection(server.port), [], []
    while time.monotonic() < until:
        answer = connection.send("/healthz")
        outcomes.append(("right" if answer.status == 200 else "wrong", answer.seconds))
        memory.append(megabytes(server))
        time.sleep(0.05)
    return outcomes, memory


def main(seconds=60):
    random = np.random.default_rng()
    cases = {
        "100 rows": [weibull_case(random.weibull(1.5, 100)) for _ in range(CLIENTS)],
        "1M rows": [weibull_case(random.weibull(shape, 10**6)) for shape in (0.8, 1.2, 2, 3)] * (CLIENTS // 4),
    }
    with running_service() as server, ThreadPoolExecutor(2 * CLIENTS) as threads:
        until = time.monotonic() + float(seconds)
        clients = {
            kind: [threads.submit(keep_fitting, server.port, until, *case) for case in cases[kind]] for kind in cases
        }
        health, memory = keep_probing(server, until)
        outcomes = {kind: [each for client in clients[kind] for each in client.result()] for kind in cases}
    outcomes["`/healthz`"] = health

    print_header("request", "right", "503", "wrong", "median", "p99")
    for kind, seen in outcomes.items():
        counts = [f"{sum(outcome == name for outcome, _ in seen):,}" for name in ("right", "503", "wrong")]
        times = np.quantile([taken for outcome, taken in seen if outcome == "right"], [0.5, 0.99])
        print_row(kind, *counts, *(f"{taken * 1e3:,.0f} ms" for taken in times))
    print("\nPeak memory in each sixth of the run, MB:", *(f"{part.max():.0f}" for part in np.array_split(memory, 6)))
    return any(outcome == "wrong" for seen in outcomes.values() for outcome, _ in seen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
