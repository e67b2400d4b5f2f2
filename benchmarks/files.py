"""What an upload costs over HTTP, beside polars reading the same file and the library fitting it.

python -m benchmarks.files
"""

import io
import timeit
from functools import partial

import numpy as np
import polars as pl

import thetahat
from benchmarks.http_tools import Connection, as_form, megabytes, print_header, print_row
from tests.api.servers import running_service

ROUNDS = 7
RANDOM = np.random.default_rng()
GERMAN = {"separator": ";", "decimal_comma": True}
FORMATS = {
    "CSV": (pl.DataFrame.write_csv, pl.read_csv),
    "CSV with decimal commas": (partial(pl.DataFrame.write_csv, **GERMAN), partial(pl.read_csv, **GERMAN)),
    "Parquet": (pl.DataFrame.write_parquet, pl.read_parquet),
    "Arrow": (pl.DataFrame.write_ipc, pl.read_ipc),
    "xlsx": (pl.DataFrame.write_excel, pl.read_excel),
}


def lifetimes(units, each):
    rows = units * each
    hours, running = 100 * RANDOM.weibull(1.5, rows), RANDOM.random(rows) < 0.3
    return pl.DataFrame({"unit": np.arange(units).repeat(each), "hours": hours, "running": running})


def compare(job, form, frame, **names):
    """Print the best times of both ways, taken in turn, and the server's peak memory above idle."""
    write, read = FORMATS[form]
    names["observations"] = "hours"
    route, fit = ("/v1/fit/groups", thetahat.fit_groups) if "groups" in names else ("/v1/fit", thetahat.fit)

    def saved(rows):
        write(rows, file := io.BytesIO())
        return file.getvalue()

    def directly():
        table = read(content)
        return fit("weibull", **{field: table[name].to_numpy() for field, name in names.items()})

    content = saved(frame)
    request = as_form(content, model="weibull", **names)
    with running_service() as server:
        connection = Connection(server.port)
        connection.succeed(route, *as_form(saved(frame.head(1000)), model="weibull", **names))
        idle = megabytes(server)
        answer = connection.succeed(route, *request).json()
        memory = megabytes(server, "VmHWM") - idle
        rounds = [
            (connection.succeed(route, *request).seconds, timeit.timeit(directly, number=1)) for _ in range(ROUNDS)
        ]
    np.testing.assert_allclose(answer["estimate"]["shape"], directly().estimate["shape"], rtol=1e-9)
    ours, floor = np.min(rounds, axis=0)
    size, doubles = len(content) / 1e6, frame.height * len(names) * 8 / 1e6
    times = f"{ours * 1e3:,.0f} ms", f"{floor * 1e3:,.0f} ms", f"{ours / floor:.1f}x"
    print_row(job, f"{form}, {size:.0f} MB", *times, f"{memory:.0f} MB", f"{memory / doubles:.1f}x")


def main():
    print_header("Weibull fit", "file", "over HTTP", "polars + library", "ratio", "memory", "of the doubles")
    compare("10,000 groups of 50", "Parquet", lifetimes(10_000, 50).drop("running"), groups="unit")
    compare("5.5M rows", "CSV", lifetimes(1, 5_500_000).select("hours"))
    large = lifetimes(10_000, 350)
    for form in ("CSV", "CSV with decimal commas", "Parquet", "Arrow"):
        compare("3.5M rows, censored", form, large, right_censored="running")
    compare("10,000 groups of 350", "CSV", large, groups="unit")
    compare("100,000 rows, censored", "xlsx", large.head(100_000), right_censored="running")


if __name__ == "__main__":
    main()
