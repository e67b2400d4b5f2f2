"""How often random starts find a higher maximum than the library's own, on lumpy data that no family fits well.

python -m benchmarks.restarts [--count 200]
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.http_tools import print_header, print_row
from thetahat.core.data.sample import read_sample
from thetahat.core.models.spec import build_model, family_of
from thetahat.core.solver.search import search
from thetahat.core.solver.starts import first_starts
from thetahat.core.tasks.solving import solve

MODELS = {name: name for name in ("cauchy", "student_t", "gev", "generalized_pareto", "weibull3", "lomax")} | {
    f"{count} normals": {"mixture": "normal", "components": count} for count in (2, 3)
}
RANDOM_STARTS = 40


def lumpy(random, is_positive):
    """One to four clusters, of any weights and widths."""
    rows, count = random.choice([30, 60, 150, 400]), random.integers(1, 5)
    cluster = random.choice(count, rows, p=random.dirichlet(np.full(count, 2)))
    x = random.normal(0, 3, count)[cluster] + random.lognormal(-0.5, 1, count)[cluster] * random.normal(size=rows)
    return np.exp(x / 4) if is_positive else x


@np.errstate(all="ignore")
def trial(model, seed):
    random, family, group = np.random.default_rng(seed), family_of(model), np.zeros(1, int)
    x = lumpy(random, family.support.lower == 0 or family.lower_end)
    solved = solve(*build_model(family, read_sample(x, "numbers", {}), {}))
    likelihood, problems = solved.likelihood, group.repeat(RANDOM_STARTS)
    theta = random.choice(first_starts(likelihood, group)[0], RANDOM_STARTS, axis=1)
    units = likelihood.units(likelihood(theta, problems), problems)
    theta += units * random.normal(size=theta.shape) * random.choice([0.3, 1, 2], RANDOM_STARTS)
    ours = solved.branches[0].top.point.value.item() if solved.branches else -np.inf
    if search(likelihood, group, (theta, problems)).heights(1).item() > ours + 1e-6:
        return "beaten"
    return "best" if solved.branches else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    count = parser.parse_args().count
    print_header("model", "ours is the best", "neither finds a maximum", "a random start does better")
    for name, model in MODELS.items():
        tally = Counter(trial(model, seed) for seed in range(count))
        print_row(name, *(str(tally[outcome]) for outcome in ("best", "none", "beaten")))


if __name__ == "__main__":
    main()
