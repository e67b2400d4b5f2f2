"""Time every family with every feature, at several sizes, and list the dearest per row first.

python -m benchmarks.wide                                  everything, and the first call after start-up
python -m benchmarks.wide gamma =beta --features censored --sizes 10000
python -m benchmarks.wide --first-call weibull             only the first call
"""

import argparse
import statistics
import subprocess
import sys
from collections import defaultdict
from functools import partial

import numpy as np

import thetahat
from benchmarks.http_tools import as_json, print_header, print_row
from benchmarks.timing import best_time, figure, is_chosen, machine
from benchmarks.wide_features import FEATURES, features_of
from thetahat.core.budget import Budget
from thetahat.core.families import registry

FIRST_CALL = """
import json, sys, time
started = time.perf_counter()
import thetahat
imported = time.perf_counter()
request = json.load(sys.stdin)
times = [imported - started]
for _ in range(2):
    started = time.perf_counter()
    thetahat.fit(**request)
    times.append(time.perf_counter() - started)
print(*times)
"""


def attempt(request, cap):
    """Fit within `cap` seconds, and say how it ended if not in a plain maximum."""
    try:
        with Budget(cap).applied():
            if "groups" in request:
                errors = thetahat.fit_groups(**request).errors
                return f"{len(errors)} groups without a fit" if errors else ""
            status = thetahat.fit(**request).status
            return "" if status == "maximum" else status
    except thetahat.ThetahatError as error:
        return error.code


def measure(families, options):
    """(rows, feature) -> a list of (seconds, family, outcome). One that passes the cap is tried at no larger size."""
    results, capped = defaultdict(list), set()
    for rows in sorted(options.sizes):
        for family in families:
            print(f"{family.name}, {rows:,} rows", file=sys.stderr, flush=True)
            for feature, request in features_of(family, rows, np.random.default_rng(options.seed), options.features):
                if (family.name, feature) in capped:
                    continue
                seconds, outcome = best_time(partial(attempt, request, options.cap), options.patience)
                results[rows, feature].append((seconds, family.name, outcome))
                if outcome == thetahat.DeadlineExceeded.code:
                    capped.add((family.name, feature))
    return results


def print_costs(results, top):
    lines = defaultdict(list)
    for (rows, feature), timed in results.items():
        usual = statistics.median(seconds for seconds, _, _ in timed)
        lines[rows] += [(seconds, name, feature, seconds / usual, outcome) for seconds, name, outcome in timed]
    for rows, timed in lines.items():
        print_header(f"family, {rows:,} rows", "feature", "ms", "ns per row", "of the feature's median", "outcome")
        for seconds, name, feature, ratio, outcome in sorted(timed, reverse=True)[:top]:
            print_row(name, feature, figure(seconds * 1e3), figure(seconds / rows * 1e9), f"{ratio:.1f}x", outcome)


def print_first_calls(families, seed):
    print_header("family, 100 rows", "import ms", "first fit ms", "second fit ms")
    for family in families:
        for _, request in features_of(family, 100, np.random.default_rng(seed), ["=complete"]):
            run = subprocess.run(
                [sys.executable, "-c", FIRST_CALL], input=as_json(**request), stdout=subprocess.PIPE, check=True
            )
            print_row(family.name, *(figure(float(seconds) * 1e3) for seconds in run.stdout.split()))


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.wide", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("families", nargs="*", help="parts of families' names, or = and a whole name")
    parser.add_argument("--features", nargs="+", default=[], help="likewise, among: " + ", ".join(FEATURES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 1_000_000])
    parser.add_argument("--cap", type=float, default=5, help="seconds after which a call is stopped")
    parser.add_argument("--patience", type=float, default=0.05, help="seconds for which each call is repeated")
    parser.add_argument("--top", type=int, help="list only this many lines for each size")
    parser.add_argument("--first-call", action="store_true", help="time only the first call after start-up")
    parser.add_argument("--seed", type=int, help="to draw the same data again")
    options = parser.parse_args()
    families = [family for name, family in registry().items() if is_chosen(name, options.families)]
    print(machine())
    if not options.first_call:
        print_costs(measure(families, options), options.top)
    if options.first_call or not (options.families or options.features):
        print_first_calls(families, options.seed)


if __name__ == "__main__":
    main()
