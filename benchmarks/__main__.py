"""Time the library beside its peers, on fresh data and one thread, and check that both reach the same maximum.

python -m benchmarks                       every row, then memory and growth
python -m benchmarks gev "=weibull, 1M"    rows whose names hold `gev`, and that one row
python -m benchmarks --ours-only 10k       without the peers
python -m benchmarks --growth censored     only memory and growth

The exit status is 1 if a peer finds a higher maximum than ours.
"""

import argparse
import secrets
import sys
from functools import partial

import numpy as np

from benchmarks.growth import print_growth
from benchmarks.http_tools import print_header, print_row
from benchmarks.peers import versions_of
from benchmarks.timing import PATIENCE, best_time, figure, is_chosen, machine
from benchmarks.workloads import WORKLOADS

LARGE = 100_000
"""The rows from which `--scale` applies, and growth is measured."""
SHORT = 0.1
"""A peer whose log-likelihood is this far below ours has stopped short."""


def judged(ours, theirs):
    """Whether a peer beat our log-likelihoods by more than rounding, and a remark if the two differ."""
    gap = np.nan_to_num(np.atleast_1d(ours - theirs), nan=np.inf)
    if beaten := bool(np.any(gap < -1e-6 - 1e-11 * np.abs(ours))):
        return beaten, f"**higher by {-gap.min():.2g}**"
    share = f" in {np.sum(gap > SHORT)} of {len(gap)} fits" if len(gap) > 1 else ""
    return beaten, f"stops short by up to {gap.max():.2g}{share}" if gap.max() > SHORT else ""


def race(workload, data, rivals, patience):
    """Print the row, and return whether a peer found a higher maximum."""
    seconds, height = best_time(partial(workload.ours, **data), patience)
    results = sorted(((*peer.measure(data, patience), peer.name) for peer in rivals), key=lambda result: result[0])
    # Timed on both sides of the peers, since a busy spell of the machine can outlast one turn.
    seconds = min(seconds, best_time(partial(workload.ours, **data), patience)[0]) if results else seconds
    if not results:
        print_row(workload.name, figure(seconds * 1e3), "", "", "", f"{workload.target}x", "", "")
        return False
    verdicts = [(name, *judged(height, theirs)) for _, theirs, name in results]
    (fastest, _, name), *others = results
    ratio = fastest / seconds
    print_row(
        workload.name,
        figure(seconds * 1e3),
        name,
        figure(fastest * 1e3),
        f"{figure(ratio)}x",
        f"{workload.target}x" + ("" if ratio >= workload.target else " **missed**"),
        "; ".join(f"{name} {remark}" for name, _, remark in verdicts if remark) or "same",
        "; ".join(f"{name} {figure(time * 1e3)}" for time, _, name in others),
    )
    return any(beaten for _, beaten, _ in verdicts)


def print_races(workloads, options):
    rivals = [[] if options.ours_only else [peer for peer in each.peers if peer.is_installed()] for each in workloads]
    packages, in_r = versions_of([peer for peers in rivals for peer in peers])
    print(machine(*packages), in_r)
    print_header("workload", "our ms", "fastest peer", "its ms", "ratio", "target", "maximum", "other peers' ms")
    beaten = False
    for workload, peers in zip(workloads, rivals, strict=True):
        rows = int(workload.rows * options.scale) if workload.rows >= LARGE else workload.rows
        beaten |= race(workload, workload.draw(np.random.default_rng(options.seed), rows), peers, options.patience)
    return beaten


def _distinct(workloads):
    """Without those that repeat our side of an earlier one."""
    jobs = [(each.ours, each.rows) for each in workloads]
    return [each for index, each in enumerate(workloads) if jobs.index(jobs[index]) == index]


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", help="parts of rows' names, or = and a whole name")
    parser.add_argument("--ours-only", action="store_true", help="leave out the peers")
    parser.add_argument("--growth", action="store_true", help="measure only memory and growth")
    parser.add_argument("--scale", type=float, default=1, help="multiply the rows of the large workloads")
    parser.add_argument("--patience", type=float, default=PATIENCE, help="seconds for which each call is repeated")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="to draw the same data again")
    options = parser.parse_args()
    workloads = [each for each in WORKLOADS if is_chosen(each.name, options.rows)]
    if not workloads:
        parser.error("no row matches. The rows are:\n" + "\n".join(each.name for each in WORKLOADS))
    print(f"Seed {options.seed}." + (f" Large workloads at {options.scale} of their rows." * (options.scale != 1)))
    beaten = False
    if options.growth:
        print(machine())
    else:
        beaten = print_races(_distinct(workloads) if options.ours_only else workloads, options)
    if options.growth or not (options.rows or options.ours_only):
        large = [each for each in _distinct(workloads) if each.rows >= LARGE]
        print_growth(large, options.seed, options.scale, options.patience)
    sys.exit(beaten)


if __name__ == "__main__":
    main()
