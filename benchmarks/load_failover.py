"""Two replicas behind nginx, with deploy/nginx.conf. Under load, one is stopped and restarted, and the other killed.

python -m benchmarks.load_failover
"""

import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.http_tools import Connection, as_json
from tests.api.servers import free_port, running, running_service, wait_until

CONFIGURATION = Path(__file__).parents[1] / "deploy" / "nginx.conf"
CLIENTS = 8
PAUSE = 2


@contextmanager
def running_nginx(replicas):
    """Only the addresses and the folder differ from the deployed configuration."""
    port, text = free_port(), CONFIGURATION.read_text()
    upstream = next(line for line in text.splitlines(keepends=True) if "server thetahat:8000" in line)
    servers = "".join(upstream.replace("thetahat:8000", f"127.0.0.1:{replica.port}") for replica in replicas)
    with tempfile.TemporaryDirectory() as folder:
        # Started by root, nginx runs its workers as another user.
        Path(folder).chmod(0o755)
        text = text.replace(upstream, servers).replace("listen 8080", f"listen 127.0.0.1:{port}")
        (file := Path(folder, "nginx.conf")).write_text(text.replace("/tmp/", f"{folder}/"))
        with running(["nginx", "-e", "stderr", "-c", file, "-g", "daemon off;"], port) as proxy:
            yield proxy


def keep_fitting(port, body, wanted, done):
    connection, outcomes = Connection(port), Counter()
    while not done.is_set():
        answer = connection.send("/v1/fit", body)
        outcomes["right" if answer.content == wanted else f"lost with {answer.status}"] += 1
    return outcomes


def serves_fits(replica):
    return wait_until(lambda: replica.log.read_text().count('"/v1/fit"') > 50)


def main():
    random = np.random.default_rng()
    bodies = [as_json(model="weibull", observations=random.weibull(1.5, rows)) for rows in (100, 1000, 200_000)]
    bodies.append(as_json(model="gamma", observations=random.gamma(2, 3, 200), interval_method="bootstrap"))
    done = threading.Event()
    with ExitStack() as stack:
        first, second = (stack.enter_context(running_service()) for _ in range(2))
        wanted, other = (
            [Connection(each.port).succeed("/v1/fit", body).content for body in bodies] for each in (first, second)
        )
        proxy = stack.enter_context(running_nginx([first, second]))
        threads = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        stack.callback(done.set)
        cases = list(zip(bodies, wanted, strict=True)) * (CLIENTS // len(bodies))
        clients = [threads.submit(keep_fitting, proxy.port, *case, done) for case in cases]

        serves_fits(first)
        time.sleep(PAUSE)
        first.process.terminate()
        first.process.wait()
        time.sleep(PAUSE)
        serves_fits(stack.enter_context(running_service(port=first.port)))
        serves_fits(second)
        second.process.kill()
        time.sleep(PAUSE)
        done.set()
        outcomes = sum((client.result() for client in clients), Counter())

    print("The replicas' answers are", "identical." if wanted == other else "different.", dict(outcomes))
    return wanted != other or set(outcomes) != {"right"}


if __name__ == "__main__":
    sys.exit(main())
