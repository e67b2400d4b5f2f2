"""The solver, for a model that computes its own derivatives."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.families.joint import Surface
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.newton import MAXIMUM, climb


@dataclass
class _Objective:
    surface: Surface

    def __call__(self, theta: Array, problems: Array) -> Point:
        point = Point.level(theta)
        point.value[:], point.gradient[:], point.hessian[:] = self.surface(theta, problems)
        return point

    def units(self, point: Point, problems: Array) -> Real:
        return 1.0

    def weight(self, problems: Array) -> Real:
        return 1.0


def ascend(surface: Surface, start: Array) -> tuple[Array, int]:
    """The maximum from each column of `start`, with NaN where none was verified; and the most steps taken."""
    size, count = start.shape
    # A large system is solved faster alone, by LAPACK.
    batches = np.array_split(np.arange(count), count if size > 40 else count * size**2 // 1_000_000 + 1)
    tops, steps = [], 0
    for batch in batches:
        climbs = climb(_Objective(surface), start[:, batch], batch)
        tops.append(np.where(climbs.outcome == MAXIMUM, climbs.point.theta, np.nan))
        steps = max(steps, int(climbs.iterations.max()))
    return np.hstack(tops), steps
