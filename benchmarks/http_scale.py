"""How time and memory grow with a JSON request.

python -m benchmarks.http_scale
"""

import numpy as np

from benchmarks.http_tools import Connection, as_json, megabytes, print_header, print_row
from tests.api.servers import running_service

ROUNDS = 3


def measure(warm_up, body):
    """The best time for `body` on a new server, and the most memory that it took above idle."""
    with running_service() as server:
        connection = Connection(server.port)
        connection.succeed("/v1/fit", warm_up)
        idle = megabytes(server)
        seconds = min(connection.succeed("/v1/fit", body).seconds for _ in range(ROUNDS))
        return seconds, megabytes(server, "VmHWM") - idle


def main():
    random = np.random.default_rng()
    print_header("weibull, as JSON", "body", "time", "memory above idle", "as a multiple of the body")
    times = []
    for rows in (10**6, 10**7):
        warm_up, body = (as_json(model="weibull", observations=100 * random.weibull(1.5, size)) for size in (100, rows))
        seconds, memory = measure(warm_up, body)
        size = len(body) / 1e6
        print_row(
            f"{rows:,} rows", f"{size:.0f} MB", f"{seconds * 1e3:,.0f} ms", f"{memory:.0f} MB", f"{memory / size:.1f}x"
        )
        times.append(seconds)
    print(f"\nTen times the rows take {times[1] / times[0]:.1f} times as long. Targets: 12 times, and 6x the body.")


if __name__ == "__main__":
    main()
