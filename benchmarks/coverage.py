"""How often 95% `auto` intervals hold the truth. The promise: 92% or more at n = 20, and 94-96% from n = 100.

    python benchmarks/coverage.py [--samples 4000] [--sizes 10 20 100 1000] [--method auto] [case ...]

Samples and true quantiles come from SciPy. The samples of a cell are the groups of one `fit_groups` call.
"""

import argparse
import time

import numpy as np
from scipy import stats

import thetahat

QUANTILES = [0.1, 0.99]
CASES = {
    "normal": (stats.norm(10, 2), {"mean": 10, "sd": 2}),
    "exponential": (stats.expon(scale=4), {"rate": 0.25}),
    "weibull": (stats.weibull_min(1.7, scale=300), {"shape": 1.7, "scale": 300}),
    "weibull,censored": (stats.weibull_min(1.7, scale=300), {"shape": 1.7, "scale": 300}),
    "lognormal,censored": (stats.lognorm(0.8, scale=np.e), {"meanlog": 1, "sdlog": 0.8}),
    "gamma": (stats.gamma(2.5, scale=40), {"shape": 2.5, "scale": 40}),
    "loglogistic": (stats.fisk(3, scale=5), {"shape": 3, "scale": 5}),
    "gumbel": (stats.gumbel_r(10, 2), {"location": 10, "scale": 2}),
    "gev": (stats.genextreme(-0.15, 30, 8), {"location": 30, "scale": 8, "shape": 0.15}),
    "beta": (stats.beta(2, 5), {"alpha": 2, "beta": 5}),
}
OTHERS = {
    "cauchy": (stats.cauchy(10, 2), {"location": 10, "scale": 2}),
    "generalized_pareto": (stats.genpareto(0.2, scale=5), {"scale": 5, "shape": 0.2}),
    "half_normal": (stats.halfnorm(scale=2), {"scale": 2}),
    "inverse_gamma": (stats.invgamma(3, scale=2), {"shape": 3, "scale": 2}),
    "inverse_gaussian": (stats.invgauss(0.5, scale=4), {"mean": 2, "shape": 4}),
    "laplace": (stats.laplace(10, 2), {"location": 10, "scale": 2}),
    "logistic": (stats.logistic(10, 2), {"location": 10, "scale": 2}),
    "lomax": (stats.lomax(3, scale=10), {"shape": 3, "scale": 10}),
    "pareto": (stats.pareto(2.5, scale=3), {"shape": 2.5, "minimum": 3}),
    "rayleigh": (stats.rayleigh(scale=2), {"scale": 2}),
    "skew_normal": (stats.skewnorm(3, 10, 2), {"location": 10, "scale": 2, "shape": 3}),
    "student_t": (stats.t(4, 10, 2), {"df": 4, "location": 10, "scale": 2}),
    "uniform": (stats.uniform(2, 5), {"lower": 2, "upper": 7}),
    "von_mises": (stats.vonmises(2), {"mean": 0, "concentration": 2}),
    "weibull3": (stats.weibull_min(2.5, 100, 30), {"shape": 2.5, "scale": 30, "location": 100}),
    "geometric": (stats.geom(0.3), {"p": 0.3}),
    "negative_binomial": (stats.nbinom(3, 0.25), {"mean": 9, "size": 3}),
    "poisson": (stats.poisson(3.7), {"rate": 3.7}),
    "zipf": (stats.zipf(2.5), {"exponent": 2.5}),
}
"""Run by name, or all with `others`."""


def covered(interval, truth):
    """A null end is unbounded."""
    return 100 * np.mean(~(interval.lower > truth) & ~(interval.upper < truth))


def cell(case, n, samples, method):
    """Each target's coverage and usual method, and the share of samples that have a fit."""
    (law, truth), (model, _, censored) = (CASES | OTHERS)[case], case.partition(",")
    x, fields = law.rvs(samples * n, random_state=np.random.default_rng([n, *case.encode()])).astype(float), {}
    if censored:
        x, fields = np.minimum(x, law.ppf(0.7)), {"right_censored": x > law.ppf(0.7)}
    groups = np.arange(samples).repeat(n)
    fits = thetahat.fit_groups(model, x, groups, quantiles=QUANTILES, interval_method=method, **fields)
    targets = [(name, fits.intervals[name], value) for name, value in truth.items()]
    targets += [(f"q{found.probability}", found, law.ppf(found.probability)) for found in fits.quantiles]
    usual = {name: max(set(found.method), key=list(found.method).count) for name, found, _ in targets}
    return {name: (covered(found, value), usual[name]) for name, found, value in targets}, len(fits.groups) / samples


def written(n, coverage, method):
    missed = coverage < 92 if 20 <= n < 100 else n >= 100 and not 94 <= round(coverage, 1) <= 96
    return f"{'**' * int(missed)}{coverage:.1f}{'**' * int(missed)} {method[0]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--samples", type=int, default=4_000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 20, 100, 1_000])
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    print(f"Standard error {100 * (0.0475 / options.samples) ** 0.5:.2f}. Bold: a miss. e exact, w Wald, p profile.\n")
    print("| model | target |", *(f"n = {n:,} |" for n in options.sizes))
    print("|", *["--- |"] * (len(options.sizes) + 2))
    started = time.process_time()
    for case in OTHERS if options.cases == ["others"] else options.cases:
        cells, shares = zip(*(cell(case, n, options.samples, options.method) for n in options.sizes), strict=True)
        label = case.replace(",", ", ")
        for target in cells[0]:
            row = (f"{written(n, *found[target])} |" for n, found in zip(options.sizes, cells, strict=True))
            print(f"| {label} | {target} |", *row, flush=True)
            label = ""
        if min(shares) < 0.995:
            print("| | samples with a fit |", *(f"{share:.0%} |" for share in shares))
    print(f"\n{time.process_time() - started:.0f} s")


if __name__ == "__main__":
    main()
