"""How time and memory grow with a JSON request, and what an upload costs beyond reading its file and fitting.

python -m benchmarks.http_scale
"""

import io
import timeit

import numpy as np
import polars as pl

import thetahat
from benchmarks.http_tools import Connection, as_form, as_json, megabytes, print_header, print_row
from tests.api.servers import running_service

ROUNDS = 3
RANDOM = np.random.default_rng()


def measure(warm_up, request, route="/v1/fit"):
    """The best time of `request` on a new server, and the most memory that it took above idle."""
    with running_service() as server:
        connection = Connection(server.port)
        connection.succeed(route, *warm_up)
        idle = megabytes(server)
        seconds = min(connection.succeed(route, *request).seconds for _ in range(ROUNDS))
        return seconds, megabytes(server, "VmHWM") - idle


def lifetimes(rows):
    return 100 * RANDOM.weibull(1.5, rows)


def json_growth():
    print_header("weibull, as JSON", "body", "time", "memory above idle", "as a multiple of the body")
    times = []
    for rows in (10**6, 10**7):
        warm_up, body = (as_json(model="weibull", observations=lifetimes(size)) for size in (100, rows))
        seconds, memory = measure([warm_up], [body])
        size = len(body) / 1e6
        print_row(
            f"{rows:,} rows", f"{size:.0f} MB", f"{seconds * 1e3:,.0f} ms", f"{memory:.0f} MB", f"{memory / size:.1f}x"
        )
        times.append(seconds)
    print(f"\nTen times the rows take {times[1] / times[0]:.1f} times as long. Targets: 12 times, and 6x the body.")


def upload_row(name, frame, write, read, fit, route, **fields):
    def written(rows):
        write(rows, file := io.BytesIO())
        return file.getvalue()

    content = written(frame)
    floor = min(timeit.repeat(lambda: fit(read(content)), number=1, repeat=ROUNDS))
    seconds, memory = measure(as_form(written(frame.head(1000)), **fields), as_form(content, **fields), route)
    times = f"{seconds * 1e3:,.0f} ms", f"{floor * 1e3:,.0f} ms", f"{seconds / floor:.1f}x"
    print_row(name, f"{len(content) / 1e6:.0f} MB", *times, f"{memory:.0f} MB")


def uploads():
    print_header("upload", "file", "over HTTP", "polars + library", "ratio (target: 2x)", "memory above idle")
    upload_row(
        "10,000 Weibull groups of 50, Parquet",
        pl.DataFrame({"hours": lifetimes(500_000), "unit": np.arange(10_000).repeat(50)}),
        pl.DataFrame.write_parquet,
        pl.read_parquet,
        lambda frame: thetahat.fit_groups("weibull", frame["hours"].to_numpy(), groups=frame["unit"].to_numpy()),
        "/v1/fit/groups",
        model="weibull",
        observations="hours",
        groups="unit",
    )
    upload_row(
        "5.5M Weibull rows, CSV",
        pl.DataFrame({"hours": lifetimes(5_500_000)}),
        pl.DataFrame.write_csv,
        pl.read_csv,
        lambda frame: thetahat.fit("weibull", frame["hours"].to_numpy()),
        "/v1/fit",
        model="weibull",
    )


if __name__ == "__main__":
    json_growth()
    uploads()
