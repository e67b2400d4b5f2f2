"""The profile likelihood of one target, as points to draw."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from thetahat.core.arrays import Array
from thetahat.core.inference.crossings import crossings
from thetahat.core.inference.profile import Profiles, origins
from thetahat.core.inference.rivals import Rivals
from thetahat.core.inference.targets import Target
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.results.evaluation import LikelihoodCurve
from thetahat.core.solver.newton import MAXIMUM, RAN_OFF

_POINTS, _MOST_STEPS = 61, 100
_OPEN_REACH = 4.0
"""How many first steps to follow a side that never falls far enough."""


@dataclass
class Ridge:
    """A target on a likelihood, and where its profile starts. Arrays have an entry for each group."""

    likelihood: Likelihood
    target: Target
    inside: Array
    """Coordinates at the maximum, or near it if that is on an edge."""
    top: Array
    spread: Array
    """Roughly, the standard error of the working value. NaN if there is none."""
    on_edge: bool

    def __post_init__(self) -> None:
        groups, least = np.arange(len(self.top)), self.top - (0.5 if self.on_edge else np.inf)
        self.inside, centre, reach = origins(self.likelihood, [self.target], self.inside, groups, least, self.spread)
        self.centre, self.reach = centre[0], reach[0]
        if not self.target.domain.is_real_line:
            self.reach = np.minimum(self.reach, 1.0)

    def _profiles(self, groups: Array, signs: Array) -> Profiles:
        reach = np.copysign(self.reach[groups], signs)
        return Profiles(self.likelihood, [self.target], np.zeros_like(groups), groups, self.centre[groups], reach)

    def ends(self, groups: Array, roots: Array) -> Array:
        """The working values at which the signed root of the likelihood ratio is `roots`."""
        profiles = self._profiles(groups, roots)
        return crossings(profiles, self.inside[:, groups], self.top[groups], abs(roots))

    def _aims(self, ends: Array) -> Array:
        """Evenly spaced values where the range is short, and otherwise steps that grow away from the centre."""
        domain, centre, reach = self.target.domain, self.centre[0], self.reach[0]
        low, high = domain.natural(ends)
        is_short = domain.is_real_line or abs(ends[1] - ends[0]) < 2
        if np.isfinite(high - low) and (is_short or (self.on_edge and np.isinf(ends).any())):
            aims = np.arcsinh((domain.free(np.linspace(low, high, _POINTS)) - centre) / reach)
            return np.asarray(aims[np.isfinite(aims)])
        steps = np.where(np.isfinite(ends), (ends - centre) / reach, [-_OPEN_REACH, _OPEN_REACH])
        return np.linspace(np.arcsinh(steps[0]), np.arcsinh(steps[1]), _POINTS)

    def _heights(self, aims: Array) -> tuple[Array, Array]:
        """Points of the profile close to the `aims` that can be reached: u, and the log-likelihood."""
        groups, problems = np.zeros(len(aims), dtype=np.intp), np.arange(len(aims))
        profiles, theta = self._profiles(groups, np.ones(len(aims))), self.inside[:, groups]
        profiles.aim = aims
        climbs, u, _, _ = profiles.follow(theta, problems, _MOST_STEPS)
        theta, is_sound = np.where(climbs.outcome == MAXIMUM, climbs.point.theta, theta), climbs.outcome <= RAN_OFF
        if self.likelihood.model.family.multimodal:
            known = np.where(is_sound, climbs.point.value, -np.inf)
            beaten, better = Rivals(self.likelihood, groups).above(profiles, known)
            theta[:, beaten], u[beaten], is_sound[beaten] = better, profiles.position(better, beaten), True
        # Each climb stops short of its aim, so a second one aims further by as much.
        profiles.aim = aims + np.clip(aims - u, -1, 1)
        climbs, u, height, _ = profiles.follow(theta[:, is_sound], problems[is_sound], _MOST_STEPS)
        is_sound = climbs.outcome <= RAN_OFF
        return u[is_sound], height[is_sound]

    def curve(self, estimate: float, maximum: float, confidence: float) -> LikelihoodCurve:
        """For one group. `maximum` is `top` with any constant that the likelihood leaves out."""
        points = {estimate: maximum} if np.isfinite(estimate) else {}
        if self.reach[0] > 0:
            root = special.ndtri(0.5 + max(confidence, 0.95) / 2) + 1
            aims = self._aims(self.ends(np.zeros(2, dtype=np.intp), np.array([-root, root])))
            u, height = self._heights(aims)
            values = self.target.domain.natural(self.centre[0] + self.reach[0] * np.sinh(u))
            sound = np.isfinite(values + height)
            height += maximum - self.top[0]
            points = dict(zip(values[sound].tolist(), height[sound].tolist(), strict=True)) | points
        ordered = sorted(points)
        known = estimate if np.isfinite(estimate) else None
        return LikelihoodCurve(str(self.target.key), ordered, [points[value] for value in ordered], known, maximum)
