"""A small share of the sweep in benchmarks/: random problems, judged by an independent optimiser."""

import pytest

from benchmarks.sweep import judge

HARD = 1261, 1536, 1997, 2465, 3970, 5326, 6363, 7361, 9647, 10356, 13396, 16145, 16499, 26180
"""Plateaus, an inflection, kinks under truncation, and an end of the support inside an interval."""
HARD += 50516, 57483, 57735, 95695
"""A maximum close to a censored extreme, low tops at the rim of a plateau, and noise in a plateau's curvature."""
HARD += 101151, 107379, 266859
"""Skew normals: two whose mode is cut off, and one that is level to the last digit."""
HARD += 304757, 306197, 334241, 387269
"""Laplaces with a higher kink: far away, next door, and a hair's breadth off."""


@pytest.mark.parametrize("seed", [*range(100, 180), *HARD])
def test_a_random_problem_is_answered_rightly(seed):
    outcome, description = judge(seed, "wald")
    assert outcome in ("maximum", "boundary", "non_unique", "no_mle"), description


@pytest.mark.parametrize("seed", [43676, 44540])
def test_a_maximum_on_a_cusp_is_not_said_to_be_absent(seed):
    outcome, description = judge(seed, "wald")
    assert outcome in ("maximum", "not_converged"), description
