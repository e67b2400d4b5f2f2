"""Each target's estimate and standard error, from the curvature at the maximum."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere, vecdot
from thetahat.core.inference.targets import Target, evaluated
from thetahat.core.solver.solution import Branch
from thetahat.core.solver.steps import eigensystem, solve_definite


@dataclass(slots=True)
class Linearised:
    """Tables with a row for each target and a column for each group of a branch."""

    value: Array
    working: Array
    spread: Array
    """The standard error of the working value. NaN where the curvature gives none."""
    slope: Array
    """Of the value in the working value."""
    gradient: Array
    """(targets, coordinates, groups), of the working value."""
    covariance: Array
    """(coordinates, coordinates, groups)."""


def _variance(gradient: Array, covariance: Array) -> Array:
    if gradient.shape[2] == 1:
        return vecdot(gradient[:, :, 0] @ covariance[:, :, 0], gradient[:, :, 0])[:, None]
    return np.asarray(np.einsum("tip,tip->tp", np.einsum("tjp,ijp->tip", gradient, covariance), gradient))


def linearised(branch: Branch, targets: list[Target]) -> Linearised:
    likelihood, point, groups = branch.likelihood, branch.top.point, branch.groups
    size, count = point.theta.shape
    value, working, gradient = evaluated(targets, likelihood, point.theta, groups)
    slope = np.empty_like(value)
    for i, target in enumerate(targets):
        slope[i] = target.domain.slope(working[i, 0] if count == 1 else working[i])
    if branch.exact is not None and likelihood.model.renamed is None:
        # A closed form is given as it came, without the rounding of a trip to the real line and back.
        value[: len(branch.exact)] = branch.exact

    identity = np.eye(size)[:, :, None]
    covariance, definite = solve_definite(-point.hessian, identity if count == 1 else identity.repeat(count, axis=2))
    variance = _variance(gradient, covariance)
    if not everywhere(definite):
        # On a flat top, what does not change along the flat directions still has a standard error.
        flat = np.flatnonzero(~definite)
        units = np.broadcast_to(likelihood.units(point, groups), point.theta.shape)[:, flat]
        curvatures, directions = eigensystem(point.hessian[:, :, flat], units, 1e-6)
        inverse = np.where(curvatures > 1e-9, 1 / curvatures, 0)
        covariance[:, :, flat] = np.einsum("pia,pa,pja->ijp", directions, inverse, directions)
        variance[:, flat] = _variance(gradient[:, :, flat], covariance[:, :, flat])
        along_flat = np.einsum("tip,pia,pa->tpa", gradient[:, :, flat], directions, inverse == 0)
        variance[:, flat] = np.where(
            1e9 * np.square(along_flat).sum(axis=2) > variance[:, flat], np.nan, variance[:, flat]
        )
    spread = np.sqrt(variance)
    if anywhere(useless := ~((spread > 0) & np.isfinite(spread + working))):
        spread[useless] = np.nan
    return Linearised(value, working, spread, slope, gradient, covariance)
