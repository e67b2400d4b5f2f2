"""Each default limit just under and just over, on a server whose memory is capped at 4 GB. Needs prlimit.

python -m benchmarks.load_limits [SETTING ...]
"""

import io
import sys

import numpy as np
import polars as pl

from benchmarks.http_tools import Connection, as_form, as_json, megabytes, print_header, print_row
from tests.api.servers import running_service
from thetahat.api.settings import Settings, variable

CAP = ("prlimit", f"--data={4 * 10**9}")
LIMITS = Settings.model_construct()
RANDOM = np.random.default_rng(0)
FIT = "/v1/fit"


def weibull(rows, **fields):
    return as_json(model="weibull", observations=100 * RANDOM.weibull(1.5, rows), **fields)


def body_bytes(extra):
    rows = LIMITS.max_rows
    return FIT, weibull(rows, right_censored=RANDOM.random(rows) < 0.3).ljust(LIMITS.max_body_bytes + extra)


def json_values(extra):
    # The twenty allow for the rest of the body.
    rows = LIMITS.max_json_values // 2 + (20 if extra else -20)
    labels = {name: RANDOM.choice(["on", "off"], rows).tolist() for name in ("fan", "pump")}
    return FIT, as_json(model="poisson", observations=RANDOM.poisson(3, rows), covariates=labels)


def rows(extra):
    return FIT, weibull(LIMITS.max_rows + extra)


def groups(extra):
    labels = np.arange(LIMITS.max_groups + extra).repeat(8)
    return "/v1/fit/groups", weibull(len(labels), groups=labels, interval_method="wald")


def covariate_columns(extra):
    columns = {f"x{index}": RANDOM.normal(size=20_000) for index in range(LIMITS.max_covariate_columns + extra)}
    return FIT, weibull(20_000, covariates=columns)


def replicates(extra):
    return FIT, weibull(200, interval_method="bootstrap", replicates=LIMITS.max_replicates + extra)


def cells(extra):
    # The observations and the intercept may each count as a column.
    columns = 50
    size = LIMITS.max_cells // (columns if extra else columns + 2) + extra
    frame = pl.DataFrame({f"x{index}": RANDOM.integers(0, 100, size).astype(float) for index in range(columns)})
    frame.with_columns(hours=100 * RANDOM.weibull(1.5, size)).write_parquet(file := io.BytesIO())
    return FIT, *as_form(file.getvalue(), model="weibull", observations="hours", covariates=frame.columns)


def simulated_rows(extra):
    return FIT, weibull(LIMITS.max_simulated_rows // 1000 + extra, interval_method="bootstrap", replicates=1000)


def formula_length(extra):
    terms = " + ".join(f"log(shape + {index}) * exp(-{index} / scale)" for index in range(1, 41))
    return FIT, weibull(200, derived={"long": terms.ljust(LIMITS.max_formula_length + extra)})


def seconds(extra):
    request = {"model": {"mixture": "student_t", "components": 3}, "observations": RANDOM.standard_t(4, 15_000)}
    request["observations"] += 8 * RANDOM.integers(0, 3, 15_000)
    return FIT, as_json(**request, interval_method="bootstrap", replicates=10_000 if extra else 100)


CASES = [
    body_bytes,
    json_values,
    rows,
    groups,
    covariate_columns,
    replicates,
    cells,
    simulated_rows,
    formula_length,
    seconds,
]


def main(*chosen):
    print_header("limit", "just under", "peak memory", "just over")
    failed = False
    for case in CASES:
        if chosen and case.__name__ not in chosen:
            continue
        setting = variable(f"max_{case.__name__}")
        with running_service(prefix=CAP) as server:
            under, over = (Connection(server.port).send(*case(extra)) for extra in (0, 1))
            outcomes = [f"{answer.status} in {answer.seconds:.2f} s" for answer in (under, over)]
            print_row(f"`{setting}`", outcomes[0], f"{megabytes(server, 'VmHWM'):,.0f} MB", outcomes[1])
        for answer, right in ((under, under.status == 200), (over, setting.encode() in over.content[:2000])):
            if not right:
                failed = True
                print(f"Wrong: {answer.content[:400]!r}")
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
