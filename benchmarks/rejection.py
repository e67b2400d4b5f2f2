"""How often the bootstrap p-values of `compare` reject a true model at the 5% level. The promise is 3-7%.

python -m benchmarks.rejection [samples]
"""

import sys

import numpy as np

import thetahat

N, REPLICATES = 50, 59
"""With 59 replicates a p-value is a multiple of 1/60, so a test at 5% is exact."""


def weibull(generator):
    return 100 * generator.weibull(1.5, N)


def censored_at_random(generator):
    x, limit = weibull(generator), generator.uniform(0, 250, N)
    return np.minimum(x, limit), {"right_censored": x > limit}


def entering_late(generator):
    entry = generator.uniform(0, 80, N)
    x = 100 * ((entry / 100) ** 1.5 + generator.exponential(size=N)) ** (1 / 1.5)
    return np.minimum(x, 180), {"truncated_below": entry, "right_censored": x > 180}


def below_two_limits(generator):
    x, limit = generator.lognormal(0, 1, N), generator.choice([0.4, 0.8], N)
    return np.maximum(x, limit), {"left_censored": x <= limit}


def binned(generator):
    low = weibull(generator) // 40 * 40
    return low, {"interval_upper": low + 40}


def inspected(generator):
    x, phase = weibull(generator), generator.uniform(0, 60, N)
    low = (x - phase) // 60 * 60 + phase
    return np.maximum(low, 0), {"interval_upper": low + 60}


def inspected_once(generator):
    x, age = weibull(generator), generator.uniform(10, 200, N)
    return age, {"left_censored": x <= age, "right_censored": x > age}


def visited(generator):
    x, visits = weibull(generator), np.cumsum(generator.integers(20, 80, (N, 4)), axis=1)
    low = np.max(visits * (visits < x[:, None]), axis=1)
    high = np.min(np.where(visits >= x[:, None], visits, np.inf), axis=1)
    return low, {"interval_upper": np.where(high < np.inf, high, np.nan), "right_censored": high == np.inf}


def exposed(generator):
    exposure = generator.uniform(0.5, 2, N)
    return generator.poisson(3 * exposure), {"exposure": exposure}


def regressed(generator):
    age = generator.normal(size=N)
    return weibull(generator) * np.exp(age / 2), {"covariates": {"age": age}}


CASES = [
    ("normal", "complete", lambda generator: (generator.normal(size=N), {})),
    ("gamma", "complete", lambda generator: (generator.gamma(2, size=N), {})),
    ("weibull", "censored at random", censored_at_random),
    ("weibull", "late entry, censored", entering_late),
    ("lognormal", "two detection limits", below_two_limits),
    ("weibull", "binned", binned),
    ("weibull", "inspected at intervals", inspected),
    ("weibull", "inspected once", inspected_once),
    ("weibull", "four irregular visits", visited),
    ("weibull", "regression", regressed),
    ("poisson", "exposure", exposed),
    ("negative_binomial", "complete", lambda generator: (generator.negative_binomial(2, 0.3, N), {})),
]


def p_values(model, x, fields, seed):
    found = thetahat.compare(x, models=[model], replicates=REPLICATES, seed=seed, **fields).ranking[0].goodness_of_fit
    tests = found.kolmogorov_smirnov, found.anderson_darling, found.cramer_von_mises, found.chi_square
    return [test.p_value if test else np.nan for test in tests]


def main(samples=2_000):
    print(f"{samples:,} samples of {N}; each rate has a standard error of {100 * (0.0475 / samples) ** 0.5:.1f}\n")
    print("| model | data | KS | AD | CvM | chi-square |\n| --- | --- | --- | --- | --- | --- |")
    kept = True
    for number, (model, name, draw) in enumerate(CASES):
        generator = np.random.default_rng([1, number])
        table = np.array([p_values(model, *draw(generator), seed) for seed in range(samples)])
        rates = [None if np.isnan(column).all() else 100 * np.mean(column <= 0.05) for column in table.T]
        kept &= all(rate is None or 3 <= rate <= 7 for rate in rates)
        print(f"| `{model}` | {name} |", *("|" if rate is None else f"{rate:.1f} |" for rate in rates), flush=True)
    return kept


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
