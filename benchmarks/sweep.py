"""Check thetahat against an independent optimiser on random problems.

    python -m benchmarks.sweep [--count 20000] [--first 0] [--workers 2] [--family NAME]

The rival is SciPy's Nelder-Mead, from the true parameters and from our answer, on a likelihood that is assembled here.
It shares only each family's density and tails with the library, and the tests hold those against SciPy and mpmath.
"""

import argparse
import itertools
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import optimize

import thetahat
from benchmarks.sweep_problems import FAMILIES, problem
from thetahat.core.data.sample import read_sample
from thetahat.core.families.pointwise import log_density_at, log_tails_at
from thetahat.core.models.spec import build_model
from thetahat.core.solver.search import search
from thetahat.core.tasks.solving import solve

FAULTS = ("crash", "wrong value", "beaten", "missed maximum", "false maximum")


class Rival:
    """The log-likelihood, in coordinates that are 0 at the truth and about 1 wide."""

    def __init__(self, case):
        self.family, self.truth = case.family, case.truth
        fields, x = case.fields, case.x
        self.extra = [np.float64(fields["trials"])] if "trials" in fields else []
        none = np.zeros(len(x), bool)
        right, left = fields.get("right_censored", none), fields.get("left_censored", none)
        upper = fields.get("interval_upper", np.full(len(x), np.nan))
        censored = right | left | ~np.isnan(upper)
        self.exact = np.unique(x[~censored], return_counts=True)
        window = fields.get("truncated_below", -np.inf), fields.get("truncated_above", np.inf)
        ends = np.array([np.where(left, -np.inf, x), np.where(left, x, np.where(right, np.inf, upper))])
        ranges, counts = np.unique(ends[:, censored], axis=1, return_counts=True)
        if np.isfinite(window).any():
            ranges, counts = np.column_stack([ranges, window]), np.append(counts, -len(x))
        self.marks, index = np.unique(ranges, return_inverse=True)
        self.ranges = index.reshape(2, -1), counts
        quartiles = self.family.quantile(np.array([0.25, 0.75]), *self.truth, *self.extra)
        self.axes = []
        for i, (name, domain) in enumerate(self.family.parameters.items()):
            if name not in self.family.defaults:
                unit = (
                    self.truth[list(self.family.parameters).index(domain.unit)]
                    if isinstance(domain.unit, str)
                    else domain.unit
                )
                is_end = name in (self.family.lower_end, self.family.upper_end) and domain.is_real_line
                self.axes.append((i, domain, quartiles[1] - quartiles[0] if is_end else unit))

    def at(self, values):
        total = log_density_at(self.family, self.exact[0], *values, *self.extra) @ self.exact[1]
        (low, high), counts = self.ranges
        if len(counts):
            cdf, survival = log_tails_at(self.family, self.marks, *values, *self.extra)
            by_cdf = cdf[high] + np.log(-np.expm1(cdf[low] - cdf[high]))
            by_survival = survival[low] + np.log(-np.expm1(survival[high] - survival[low]))
            total += np.where(cdf[high] < survival[low], by_cdf, by_survival) @ counts
        return total if np.isfinite(total) else -np.inf

    def values(self, z):
        values = list(self.truth)
        for (i, domain, unit), step in zip(self.axes, z, strict=True):
            values[i] = domain.natural(domain.free(values[i]) + unit * step)
        return values

    def coordinates(self, values):
        return np.array([(domain.free(values[i]) - domain.free(self.truth[i])) / unit for i, domain, unit in self.axes])

    def loss(self, z):
        return -self.at(self.values(z)) if abs(z).max() < 40 else np.inf

    def climb(self, z, step):
        simplex = np.vstack([z, z + step * np.eye(len(z))])
        options = {"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-8, "maxfev": 250 * len(z)}
        result = optimize.minimize(self.loss, z, method="Nelder-Mead", options=options)
        return result.x, -result.fun, result.success

    def is_plateau(self, z):
        """Whether `z` is far from the truth, and going further out costs nothing."""
        outward = np.where(abs(z) > 0.7 * abs(z).max(), np.sign(z), 0)
        return 12 < abs(z).max() < 35 and self.loss(z + 2 * outward) < self.loss(z) + 1e-9

    def is_proper(self, z):
        """Whether the surface falls away on every side by clearly more than rounding, and a fresh climb stays put."""
        again, height, settled = self.climb(z, 0.02)
        if not settled or abs(again - z).max() > 1e-2 or abs(z).max() > 25 or self.is_plateau(z):
            return False
        steps = 1e-3 * np.eye(len(z))
        signs = list(itertools.product((1, -1), repeat=2))
        corners = [[sum(a * b * self.loss(z + a * u + b * v) for a, b in signs) for u in steps] for v in steps]
        bend = np.array(corners) / 4e-6
        rounding = 1e-3 + 1e-8 * abs(height) + 1e-5 * abs(bend).max()
        return bool(np.isfinite(bend).all() and np.linalg.eigvalsh(bend)[0] > rounding)


def _last_climb(case):
    """The parameters at which the library gave up."""
    solved = solve(*build_model(case.family, read_sample(case.x, "numbers", case.fields), case.fields))
    failures = search(solved.likelihood, np.array([0])).failures
    return failures and list(solved.likelihood.natural(failures[0].point.theta, np.array([0]))[:, 0])


def judge(seed, method="auto"):
    """What happened on one problem, and a line that describes it."""
    with np.errstate(all="ignore"):
        case = problem(seed)
        try:
            fit = thetahat.fit(case.family.name, case.x, **case.fields, interval_method=method)
        except thetahat.ThetahatError as error:
            fit, code, detail = None, error.code, error.detail
        except Exception as error:
            return "crash", f"{case}: {error!r}"
        if fit is None and code != "no_mle":
            return code, f"{case}: {detail}"

        rival = Rival(case)
        climbs = [rival.climb(np.zeros(len(rival.axes)), 0.3)]
        if fit is None:
            z, height, _ = climbs[0]
            if not rival.is_proper(z):
                return "no_mle", str(case)
            # A local maximum is no MLE where the likelihood rises higher on its way to an edge.
            last = _last_climb(case)
            if last and rival.at(last) > height - 1e-6 and not (case.family.unbounded and "without limit" in detail):
                return "no_mle", str(case)
            return "missed maximum", f"{case}: {height:.8g} at {np.array(rival.values(z))}; {detail}"

        if fit.limit is None:
            ours = list(map(np.float64, fit.estimate.values()))
            if not abs(rival.at(ours) - fit.log_likelihood) <= 1e-6 + 1e-9 * abs(fit.log_likelihood):
                return "wrong value", f"{case}: {fit.log_likelihood!r} is {rival.at(ours)!r} at {fit.estimate}"
            if np.isfinite(start := rival.coordinates(ours)).all():
                climbs.append(rival.climb(start, 0.05))
                if fit.status == "maximum" and rival.is_plateau(start):
                    return "false maximum", f"{case}: {fit.estimate}"
        for z, height, _ in climbs:
            if height > fit.log_likelihood + 1e-6:
                theirs = f"{height:.9g} at {np.array(rival.values(z))}"
                if not case.family.unbounded or rival.is_proper(z):
                    return "beaten", f"{case}: {fit.status} {fit.log_likelihood:.9g} at {fit.estimate}, but {theirs}"
        return fit.status, str(case)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--family")
    parser.add_argument("--interval-method", default="auto")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    seeds = [seed for seed in seeds if options.family in (None, FAMILIES[seed % len(FAMILIES)].name)]
    tally = Counter()
    with ProcessPoolExecutor(options.workers) as pool:
        for outcome, line in pool.map(partial(judge, method=options.interval_method), seeds, chunksize=10):
            tally[outcome] += 1
            if outcome not in ("maximum", "boundary", "non_unique", "no_mle"):
                print(f"{outcome}: {line}", flush=True)
    print(f"{len(seeds):,} problems: " + ", ".join(f"{outcome} {count:,}" for outcome, count in tally.most_common()))
    return any(tally[fault] for fault in FAULTS) or tally["not_converged"] > 0.001 * len(seeds)


if __name__ == "__main__":
    raise SystemExit(main())
