"""Time each kind of plot on a million simulated rows: the fit, the figure and its file.

python -m benchmarks.plots [FILTER ...]
"""

import sys
import time
import timeit
from functools import partial
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import figure, is_chosen, machine
from thetahat import plots

ROWS = 1_000_000
KINDS = get_args(plots.Kind)


def requests(generator):
    lives, ends, entries = 1000 * generator.weibull(1.5, ROWS), *generator.uniform(0, 3000, (2, ROWS))
    censored = {"observations": np.minimum(lives, ends), "right_censored": lives > ends}
    early, late = lives * generator.uniform(0.5, 1, ROWS), lives * generator.uniform(1, 1.5, ROWS)
    entries = np.minimum(entries / 10, censored["observations"] / 2)
    mixed = generator.normal(5 * (generator.random(ROWS) < 0.3))
    loads = generator.random(ROWS)
    return {
        "Weibull": {"model": "weibull", "observations": lives},
        "Weibull, weighted": {"model": "weibull", "observations": lives, "weights": generator.uniform(1, 3, ROWS)},
        "Weibull, censored": {"model": "weibull", **censored},
        "Weibull, censored, late entry": {"model": "weibull", **censored, "truncated_below": entries},
        "Weibull, an interval for each row": {"model": "weibull", "observations": early, "interval_upper": late},
        "Weibull regression": {"model": "weibull", "observations": lives / (1 + loads), "covariates": {"load": loads}},
        "Student t": {"model": "student_t", "observations": generator.standard_t(4, ROWS)},
        "negative binomial": {"model": "negative_binomial", "observations": generator.negative_binomial(3, 0.1, ROWS)},
        "2 normals mixed": {"model": {"mixture": "normal", "components": 2}, "observations": mixed},
    }


def main(filters):
    print(machine("matplotlib"), end="\n\n")
    print("| CPU ms |", " | ".join(f"`{kind}`" for kind in KINDS), "| largest SVG | largest PNG |")
    print("| --- " * (len(KINDS) + 3) + "|")
    for name, request in requests(np.random.default_rng()).items():
        if is_chosen(name, filters):
            draws = [partial(plots.plot, kind=kind, **request) for kind in KINDS]
            with threadpool_limits(1):
                svgs, pngs = ([draw(format=format) for draw in draws] for format in ("svg", "png"))
                seconds = [min(timeit.repeat(draw, timer=time.process_time, repeat=2, number=1)) for draw in draws]
            sizes = [f"{max(map(len, files)) / 1000:.0f} KB" for files in (svgs, pngs)]
            print("|", " | ".join([name, *(figure(1000 * spent) for spent in seconds), *sizes]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
