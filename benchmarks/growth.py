"""A fit's peak memory beside its input, and how its time grows with ten times the rows or groups."""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.http_tools import print_header, print_row
from benchmarks.timing import best_time, figure

MOST_MEMORY, MOST_GROWTH = 8, 12


def memory_ratio(workload, data):
    """What the fit allocates at its peak, over the bytes of its columns as doubles."""
    columns = len(data) + len(data.get("covariates", [None])) - 1
    tracemalloc.start()
    workload.ours(**data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / (8 * columns * len(data["observations"]))


def _judged(ratio, most):
    return f"{ratio:.1f}x" + ("" if ratio <= most else " **over**")


def print_growth(workloads, seed, scale, patience):
    memory, growth = f"peak memory / input (under {MOST_MEMORY}x)", f"growth (at most {MOST_GROWTH}x)"
    print_header("workload", memory, "ms", "ms at ten times the size", growth)
    for workload in workloads:
        random, rows = np.random.default_rng(seed), int(workload.rows * scale)
        data = workload.draw(random, rows)
        small, _ = best_time(partial(workload.ours, **data), patience)
        peak = memory_ratio(workload, data)
        large, _ = best_time(partial(workload.ours, **workload.draw(random, 10 * rows)), patience)
        times = figure(small * 1e3), figure(large * 1e3)
        print_row(workload.name, _judged(peak, MOST_MEMORY), *times, _judged(large / small, MOST_GROWTH))
