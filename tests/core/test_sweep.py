"""A small share of the sweep in benchmarks/: random problems, judged by an independent optimiser."""

import pytest

from benchmarks.sweep import judge


@pytest.mark.parametrize("seed", [*range(100, 180), 1261])
def test_a_random_problem_is_answered_rightly(seed):
    outcome, description = judge(seed, "wald")
    assert outcome in ("maximum", "boundary", "non_unique", "no_mle"), description
