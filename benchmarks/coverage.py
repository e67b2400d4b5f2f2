"""How often 95% `auto` intervals hold the truth. The promise: 92% or more at n = 20, and 94-96% from n = 100.

    python -m benchmarks.coverage                    the main table
    python -m benchmarks.coverage harder --seed 1    the same families at other parameters, on other samples
    python -m benchmarks.coverage others             more families
    python -m benchmarks.coverage mixtures           two normals
    python -m benchmarks.coverage gev --method wald  the cases of one name

Samples and true quantiles come from SciPy. The samples of a cell are the groups of a few `fit_groups` calls.
"""

import argparse
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import stats

import thetahat

ROWS_AT_ONCE = 1_000_000


@dataclass
class Case:
    model: str | dict
    law: Any
    truth: dict[str, float]
    censored: float = 0.0
    """The share of rows that outlast the study."""
    truncated: float = 0.0
    """The share of the distribution that is too low to be seen."""
    has_slow_quantiles: bool = False
    """If so, they are left out."""

    @property
    def name(self):
        return self.model if isinstance(self.model, str) else "mixture"

    def __str__(self):
        shares = {"censored": self.censored, "truncated": self.truncated}
        return ", ".join([self.name, *(f"{share:.0%} {name}" for name, share in shares.items() if share)])

    def draw(self, size, generator):
        if self.truncated:
            x = self.law.ppf(generator.uniform(self.truncated, 1, size))
            return x, {"truncated_below": self.law.ppf(self.truncated)}
        x = self.law.rvs(size, random_state=generator).astype(float)
        if not self.censored:
            return x, {}
        limit = self.law.isf(self.censored)
        return np.minimum(x, limit), {"right_censored": x > limit}


def two_normals(weight, mean, sd):
    """The first is the standard normal."""
    mixed = stats.Mixture([stats.Normal(mu=0, sigma=1), stats.Normal(mu=mean, sigma=sd)], weights=[weight, 1 - weight])
    law = SimpleNamespace(rvs=lambda size, random_state: mixed.sample(size, rng=random_state))
    truth = {"weight[1]": weight, "mean[1]": 0, "sd[1]": 1, "mean[2]": mean, "sd[2]": sd}
    return Case({"mixture": "normal", "components": 2}, law, truth, has_slow_quantiles=True)


def weibull(shape, **options):
    return Case("weibull", stats.weibull_min(shape, scale=300), {"shape": shape, "scale": 300}, **options)


def lognormal(sdlog, **options):
    return Case("lognormal", stats.lognorm(sdlog, scale=np.e), {"meanlog": 1, "sdlog": sdlog}, **options)


def shaped(model, law, shape):
    return Case(model, law(shape, scale=40), {"shape": shape, "scale": 40})


def located(model, law):
    return Case(model, law(10, 2), {"location": 10, "scale": 2})


def gev(shape):
    return Case("gev", stats.genextreme(-shape, 30, 8), {"location": 30, "scale": 8, "shape": shape})


def beta(alpha, beta):
    return Case("beta", stats.beta(alpha, beta), {"alpha": alpha, "beta": beta})


TABLES = {
    "main": [
        Case("normal", stats.norm(10, 2), {"mean": 10, "sd": 2}),
        Case("exponential", stats.expon(scale=4), {"rate": 0.25}),
        weibull(1.7),
        weibull(1.7, censored=0.3),
        lognormal(0.8, censored=0.3),
        shaped("gamma", stats.gamma, 2.5),
        shaped("loglogistic", stats.fisk, 3),
        located("gumbel", stats.gumbel_r),
        gev(0.15),
        beta(2, 5),
    ],
    "harder": [
        weibull(0.6, censored=0.7),
        weibull(3, truncated=0.3),
        lognormal(2, censored=0.7),
        Case("exponential", stats.expon(scale=4), {"rate": 0.25}, censored=0.7),
        shaped("gamma", stats.gamma, 0.4),
        gev(-0.25),
        gev(0.5),
        beta(0.5, 0.7),
    ],
    "others": [
        shaped("birnbaum_saunders", stats.fatiguelife, 0.7),
        located("cauchy", stats.cauchy),
        shaped("generalized_pareto", stats.genpareto, 0.2),
        shaped("inverse_gamma", stats.invgamma, 3),
        Case("inverse_gaussian", stats.invgauss(0.5, scale=4), {"mean": 2, "shape": 4}),
        located("laplace", stats.laplace),
        located("logistic", stats.logistic),
        shaped("lomax", stats.lomax, 3),
        Case("pareto", stats.pareto(2.5, scale=3), {"shape": 2.5, "minimum": 3}),
        Case("skew_normal", stats.skewnorm(3, 10, 2), {"location": 10, "scale": 2, "shape": 3}),
        Case("student_t", stats.t(4, 10, 2), {"df": 4, "location": 10, "scale": 2}),
        Case("uniform", stats.uniform(2, 5), {"lower": 2, "upper": 7}),
        Case("von_mises", stats.vonmises(2), {"mean": 0, "concentration": 2}, has_slow_quantiles=True),
        Case("weibull3", stats.weibull_min(2.5, 100, 30), {"shape": 2.5, "scale": 30, "location": 100}),
        Case("geometric", stats.geom(0.3), {"p": 0.3}),
        Case("negative_binomial", stats.nbinom(3, 0.25), {"mean": 9, "size": 3}),
        Case("poisson", stats.poisson(3.7), {"rate": 3.7}),
        Case("zipf", stats.zipf(2.5), {"exponent": 2.5}),
    ],
    "mixtures": [two_normals(0.3, 8, 2), two_normals(0.4, 4, 1.3), two_normals(0.5, 3, 1)],
}


def cell(case, n, options):
    """Each target's coverage and usual method, and the share of samples that have a fit."""
    generator = np.random.default_rng([options.seed, n, *str(case).encode()])
    quantiles = [] if case.has_slow_quantiles else options.quantiles
    asked = {"interval_method": options.method, "bound": options.bound, "quantiles": quantiles}
    held, methods, fitted, at_once = Counter(), defaultdict(Counter), 0, max(ROWS_AT_ONCE // n, 1)
    for done in range(0, options.samples, at_once):
        groups = np.arange(min(at_once, options.samples - done)).repeat(n)
        x, fields = case.draw(len(groups), generator)
        fits = thetahat.fit_groups(case.model, x, groups, **asked, **fields)
        targets = [(name, fits.intervals[name], value) for name, value in case.truth.items()]
        targets += [(f"q{found.probability}", found, case.law.ppf(found.probability)) for found in fits.quantiles]
        for name, found, truth in targets:
            # A null end is unbounded.
            held[name] += np.count_nonzero(~(found.lower > truth) & ~(found.upper < truth))
            methods[name].update(found.method)
        fitted += len(fits.groups)
    usual = {name: counts.most_common(1)[0][0] for name, counts in methods.items()}
    return {name: (100 * held[name] / fitted, usual[name]) for name in usual}, fitted / options.samples


def written(n, coverage, method):
    coverage = round(coverage, 1)
    missed = coverage < 92 if 20 <= n < 100 else n >= 100 and not 94 <= coverage <= 96
    return f"{'**' * int(missed)}{coverage:.1f}{'**' * int(missed)} {method[0]}"


def print_rows(case, options):
    cells, shares = zip(*(cell(case, n, options) for n in options.sizes), strict=True)
    for index, target in enumerate(cells[0]):
        name = f"{target} = {case.truth[target]:g}" if target in case.truth else target
        row = (f"{written(n, *found[target])} |" for n, found in zip(options.sizes, cells, strict=True))
        print(f"| {case} |" if index == 0 else "| |", f"{name} |", *row, flush=True)
    if min(shares) < 0.995:
        print("| | samples with a fit |", *(f"{share:.0%} |" for share in shares))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["main"], help=f"families, or tables: {', '.join(TABLES)}")
    parser.add_argument("--samples", type=int, default=10_000, help="for each cell")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 20, 100, 1_000])
    parser.add_argument("--method", default="auto", choices=["auto", "wald", "profile", "bootstrap"])
    parser.add_argument("--bound", default="both", choices=["both", "lower", "upper"])
    parser.add_argument("--quantiles", type=float, nargs="*", default=[0.1, 0.99])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = [case for table, own in TABLES.items() for case in own if {table, case.name} & set(options.names)]
    if not cases:
        parser.error("no table or family has such a name")
    print(f"Standard error {100 * (0.0475 / options.samples) ** 0.5:.2f}. Bold: a miss. e exact, w Wald, p profile.\n")
    print("| model | target |", *(f"n = {n:,} |" for n in options.sizes))
    print("|", *["--- |"] * (len(options.sizes) + 2))
    started = time.process_time()
    for case in cases:
        print_rows(case, options)
    print(f"\n{time.process_time() - started:.0f} s")


if __name__ == "__main__":
    main()
