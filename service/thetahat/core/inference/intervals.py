"""One implementation of intervals, for every target and every method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, anywhere, everywhere
from thetahat.core.calculus.functions import wrap
from thetahat.core.calculus.graph import Expr
from thetahat.core.families.base import Bound
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.bootstrap import bootstrap
from thetahat.core.inference.crossings import crossings
from thetahat.core.inference.policy import critical_values, wald_suffices
from thetahat.core.inference.profile import Profiles
from thetahat.core.inference.targets import Target, targets_of
from thetahat.core.inference.wald import Linearised, linearised
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.likelihood.sums import of_groups
from thetahat.core.models.model import Model
from thetahat.core.results.fit import Method
from thetahat.core.solver.kinks import smoothing_width
from thetahat.core.solver.solution import Branch

METHODS: tuple[Method, ...] = ("wald", "profile", "exact", "wilson", "bootstrap")
_WALD, _PROFILE, _BOOTSTRAP = 0, 1, 4
_PROFILE_ROWS_AT_ONCE = 2_000_000


@dataclass(slots=True)
class Answers:
    """Tables with a row for each target and a column for each group of a branch. NaN or inf stands for null."""

    line: Linearised
    value: Array
    error: Array
    ends: Array
    """(2, targets, groups)."""
    method: Array
    """Indices into `METHODS`."""
    failed_replicates: int = 0


class _Inference:
    def __init__(self, likelihood: Likelihood, branch: Branch, asked: Asked, trials: float) -> None:
        self.likelihood, self.branch, self.asked = likelihood, branch, asked
        self.targets_in: Callable[[Model], list[Target]] = partial(
            targets_of, likelihood.model, asked=asked, trials=trials
        )
        self.targets = self.targets_in(branch.likelihood.model)
        self.on_edge = branch.likelihood.model is not likelihood.model
        self.events = of_groups([likelihood.observed.events], branch.groups)[0]
        self.line = linearised(branch, self.targets)
        self.sides = [(side, level) for side, level in enumerate(asked.levels) if level is not None]
        self.ends = np.empty((2, *self.line.value.shape))
        self.method = np.zeros(self.line.value.shape, dtype=np.int8)

    def errors(self) -> Array:
        """Standard errors, where their theory holds."""
        family, branch = self.branch.likelihood.model.family, self.branch
        error = self.line.spread * self.line.slope
        if family.unbounded and anywhere(irregular := family.is_irregular(*branch.values())):
            error[:, irregular] = np.nan
        for i, target in enumerate(self.targets):
            if target.is_confounded or (family.ends_reached and self._is_end(target)):
                error[i] = np.nan
        return np.asarray(error)

    def _is_end(self, target: Target) -> bool:
        family = self.likelihood.model.family
        return target.section == "parameters" and target.key in (family.lower_end, family.upper_end)

    def _bound(self, target: Target, pivots: dict[str, Bound], values: list[Real]) -> Bound | None:
        model, data = self.likelihood.model, self._data
        if target.section == "parameters":
            return pivots.get(str(target.key))
        if target.section == "quantiles" and model.size > 1:
            return model.family.quantile_pivot(data, model.fixed, target.key, *values)
        return None

    def exact(self, pending: list[int]) -> list[int]:
        """Fill in what a pivot gives, and return the targets that are left."""
        likelihood, model, groups = self.likelihood, self.likelihood.model, self.branch.groups
        if (
            self.branch.exact is None
            or self.branch.likelihood.model.family is not model.family
            or not likelihood.observed.complete
        ):
            return pending
        data = likelihood.observed.exact
        self._data = data if len(groups) == data.groups else data.chosen(groups)
        values = list(self.branch.exact[:, 0] if len(groups) == 1 else self.branch.exact)
        pivots, left = dict(model.family.pivots(self._data, model.fixed, *values)), []
        for i in pending:
            target = self.targets[i]
            if bound := self._bound(target, pivots, values):
                for side, level in self.sides:
                    self.ends[side, i] = bound(level)
                if self._is_end(target) and self.asked.bound == "both":
                    # The truth is never beyond the estimate, so the whole risk goes to the other side.
                    is_upper = target.key == model.family.upper_end
                    self.ends[:, i] = self.line.value[i]
                    self.ends[int(is_upper), i] = bound(
                        self.asked.confidence if is_upper else 1 - self.asked.confidence
                    )
            elif pivots and model.size == 1 and not self.on_edge and target.section != "derived":
                # A quantile or a probability rises or falls with the one parameter, so its bounds carry over.
                only = pivots[model.layout.scalars[0]]
                for side, level in self.sides:
                    at = [
                        likelihood.free(
                            [
                                only(q) if name not in model.fixed else v
                                for name, v in zip(model.family.parameters, values, strict=True)
                            ],
                            groups,
                        )
                        for q in (level, 1 - level)
                    ]
                    both = [target.evaluate(likelihood, theta, groups, order=0)[0] for theta in at]
                    self.ends[side, i] = np.maximum(*both) if level > 0.5 else np.minimum(*both)
            else:
                left.append(i)
                continue
            self.method[i] = METHODS.index(model.family.pivot_method)
        return left

    def _critical(self) -> list[tuple[Real, Real]]:
        if self.asked.method != "auto":
            return [(special.ndtri(level),) * 2 for _, level in self.sides]
        wald, root = critical_values(self.likelihood.model, self.events, self.sides[-1][1])
        return [(-wald, -root), (wald, root)][-len(self.sides) :]

    def asymptotic(self, pending: list[int], error: Array) -> None:
        """Wald intervals, and profile intervals where those are wanted or Wald has nothing to go on."""
        line, critical = self.line, self._critical()
        for (side, _), (wald, _) in zip(self.sides, critical, strict=True):
            working = line.working + wald * line.spread
            for i in pending:
                self.ends[side, i] = self.targets[i].domain.natural(working[i])
        by_wald = np.isfinite(error) & (self.asked.method != "profile")
        if self.asked.method != "wald":
            by_wald &= wald_suffices(self.branch.likelihood, self.targets, line, self.events, self.on_edge)
        if not everywhere(by_wald[pending]):
            wanted = np.zeros_like(by_wald)
            wanted[pending] = ~by_wald[pending]
            self._profile(wanted, [root for _, root in critical])

    def _origin(self, targets: list[Target], wanted: Array) -> tuple[Array, Array]:
        """Where each profile starts from, and how far its first step reaches."""
        centre, reach = self.line.working.copy(), self.line.spread.copy()
        if self.on_edge or anywhere(np.isnan(reach[wanted])):
            likelihood, inside, groups = self.likelihood, self.branch.inside, self.branch.groups
            units = likelihood.units(likelihood(inside, groups), groups)
            for i in np.flatnonzero(wanted.any(axis=1)):
                _, centre[i], gradient, _ = targets[i].evaluate(likelihood, inside, groups, order=1)
                reach[i] = np.where(np.isnan(reach[i]), np.linalg.norm(gradient * units, axis=0), reach[i])
        return centre, reach

    def _profile(self, wanted: Array, roots: list[Real]) -> None:
        likelihood, branch, targets = self.likelihood, self.branch, self.targets_in(self.likelihood.model)
        self.method[wanted] = _PROFILE
        self.ends[:, wanted] = np.nan
        centre, reach = self._origin(targets, wanted)
        which, column = np.nonzero(wanted & np.isfinite(centre + reach) & (reach > 0))
        root = np.array([np.broadcast_to(root, len(branch.groups))[column] for root in roots])
        if self.asked.method == "auto" and any(isinstance(end, Expr) for _, end in branch.likelihood.model.pins):
            # At an end of the support, twice the drop is chi-square with two degrees of freedom, not one.
            at_end = np.isnan(self.line.spread[which, column])
            root = np.where(at_end, np.sign(root) * np.sqrt(-2 * np.log1p(-self.asked.confidence)), root)
        side = np.tile([side for side, _ in self.sides], len(which))
        which, column, root = which.repeat(len(roots)), column.repeat(len(roots)), root.T.ravel()
        if likelihood.kinked:
            likelihood = likelihood.smoothed(smoothing_width(likelihood, 1e-4))
        rows = likelihood.observed.size / likelihood.observed.groups + 10 * likelihood.model.size**2
        at_once = max(int(_PROFILE_ROWS_AT_ONCE / rows), 2)
        for first in range(0, len(which), at_once):
            i, j, signed, own_side = (a[first : first + at_once] for a in (which, column, root, side))
            profiles = Profiles(
                likelihood, targets, i, branch.groups[j], centre[i, j], np.copysign(reach[i, j], signed)
            )
            working = crossings(
                profiles, branch.inside[:, j], branch.top.point.value[j], abs(signed), restart=self.on_edge
            )
            for index in np.unique(i).tolist():
                own = i == index
                self.ends[own_side[own], index, j[own]] = targets[index].domain.natural(working[own])

    def resampled(self, error: Array) -> tuple[Array, Array, int]:
        """Bootstrap intervals, which of them will do, and how many replicates failed."""
        ends, failures, inside = np.empty_like(self.ends), 0, self.branch.inside
        for column, group in enumerate(self.branch.groups.tolist()):
            ends[:, :, column], failed = bootstrap(
                self.likelihood, group, inside[:, column, None], self.targets_in, self.asked
            )
            failures += failed
        # Resampling cannot move an estimate off an edge, or past the end of the data.
        return ends, np.isfinite(error) & (ends[0] != ends[1]) & ~np.isnan(ends).all(axis=0), failures

    def tidy(self) -> None:
        """Keep each interval inside its range, and around its estimate."""
        value, ends = self.line.value, self.ends
        for i, target in enumerate(self.targets):
            domain = target.domain
            if target.is_fixed or target.is_confounded:
                ends[:, i] = value[i] if target.is_fixed else np.nan
            elif anywhere(unknown := np.isnan(ends[:, i])):
                ends[:, i] = np.where(unknown, [[domain.lower], [domain.upper]], ends[:, i])
            if self._is_end(target) and not target.is_fixed:
                is_upper = target.key == self.likelihood.model.family.upper_end
                limit = of_groups(list(self.likelihood.observed.ends), self.branch.groups)[is_upper]
                ends[:, i] = (np.maximum if is_upper else np.minimum)(ends[:, i], limit)
            if target.is_whole:
                value[i], ends[:, i] = (
                    np.ceil(value[i] - 1e-9),
                    np.maximum(np.ceil(ends[:, i] - 1e-9), domain.lower + 1),
                )
            if target.is_angle:
                whole_circle = ~(ends[1, i] - ends[0, i] < 2 * np.pi) & (self.asked.bound == "both")
                ends[:, i] = np.where(whole_circle, [[-np.pi], [np.pi]], wrap(ends[:, i]))
            elif self.on_edge and self.asked.bound == "both":
                ends[0, i], ends[1, i] = np.fmin(ends[0, i], value[i]), np.fmax(ends[1, i], value[i])
        if self.asked.bound != "both":
            ends[int(self.asked.bound == "lower")] = np.nan


def answers(likelihood: Likelihood, branch: Branch, asked: Asked, trials: float) -> Answers:
    """Every target's estimate, standard error and interval. `likelihood` is that of the model that was asked for."""
    work = _Inference(likelihood, branch, asked, trials)
    error, failed = work.errors(), 0
    pending = [i for i, target in enumerate(work.targets) if not (target.is_fixed or target.is_confounded)]
    if not likelihood.model.size:
        work.ends[:], pending = work.line.value, []
    resampled = None
    if asked.method == "bootstrap" and pending:
        resampled, usable, failed = work.resampled(error)
        pending = [i for i in pending if not everywhere(usable[i])]
    if asked.method in ("auto", "bootstrap") and pending:
        pending = work.exact(pending)
    if pending:
        work.asymptotic(pending, error)
    if resampled is not None:
        work.ends[:, usable], work.method[usable] = resampled[:, usable], _BOOTSTRAP
    work.tidy()
    return Answers(work.line, work.line.value, error, work.ends, work.method, failed)
