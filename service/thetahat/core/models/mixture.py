"""A mixture of several components of one family. It is a family too, and is fitted like any other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from itertools import combinations
from typing import Any

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import PROPORTION, Domain
from thetahat.core.calculus.functions import log, logsumexp
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values
from thetahat.core.families.pointwise import guarded, log_density_or_zero

MOST_COMPONENTS = 10
_SPIKE_OBSERVATIONS, _SPIKE_SPREAD = 10, 0.1


def _left_over(weights: Sequence[Real]) -> Real:
    return reduce(lambda rest, weight: rest - weight, weights, 1.0)


class Mixture(Family):
    """The parameters are `weight[1]` and those of component 1, and so on. The last weight is what the others leave."""

    multimodal = True
    wald_from = 1_000
    no_maximum = "The data do not hold this many distinct components. Ask for fewer, or try another family."

    def __init__(self, component: Family, count: int) -> None:
        self.component, self.count = component, count
        self.name = f"a mixture of {count} {component.name} components"
        self.support, self.needs_trials, self.observes = component.support, component.needs_trials, component.observes
        self.unbounded, self.collapses = not component.support.discrete, component.collapses
        self.flat_top = component.flat_in_mixtures
        self.parameters = {}
        for i in range(1, count + 1):
            if i < count:
                self.parameters[f"weight[{i}]"] = PROPORTION
            for name, domain in component.parameters.items():
                unit = f"{domain.unit}[{i}]" if isinstance(domain.unit, str) else domain.unit
                # A component may sit on an edge, such as a rate of 0, only as a limit.
                self.parameters[f"{name}[{i}]"] = replace(domain, unit=unit, edges=())
        self.exposed = tuple(f"{name}[{i + 1}]" for i in range(count) for name in component.exposed)
        self.defaults = {f"{name}[{i + 1}]": v for i in range(count) for name, v in component.defaults.items()}

    def split(self, args: Sequence[Real]) -> tuple[list[Real], list[Values]]:
        """The weights, and each component's arguments."""
        size, own = len(self.component.parameters), len(self.parameters)
        weights = [args[i * (size + 1)] for i in range(self.count - 1)]
        firsts = [i * (size + 1) + (i < self.count - 1) for i in range(self.count)]
        return [*weights, _left_over(weights)], [(*args[first : first + size], *args[own:]) for first in firsts]

    def _joined(self, weights: Sequence[Real], parts: Sequence[Sequence[Real]]) -> Values:
        return tuple(v for i, part in enumerate(parts) for v in ((weights[i], *part) if i < self.count - 1 else part))

    def _mixed(self, function: Callable[..., Real], x: Real, *args: Real) -> Real:
        weights, parts = self.split(args)
        return logsumexp(*(log(weight) + function(x, *part) for weight, part in zip(weights, parts, strict=True)))

    def log_density(self, x: Real, *args: Real) -> Real:
        component = self.component
        can_vanish = component.unbounded or component.lower_end or component.guesses or component.thin_tailed
        return self._mixed(partial(log_density_or_zero, component) if can_vanish else component.log_density, x, *args)

    def log_cdf(self, x: Real, *args: Real) -> Real:
        return self._mixed(lambda *at: guarded(self.component.log_cdf(*at)), x, *args)

    def log_survival(self, x: Real, *args: Real) -> Real:
        return self._mixed(lambda *at: guarded(self.component.log_survival(*at)), x, *args)

    def quantile_guess(self, p: Real, *args: Real) -> Real:
        return sum(weight * self.component.quantile(p, *part) for weight, part in zip(*self.split(args), strict=True))

    def moments(self, *args: Real) -> tuple[Real, Real]:
        weights, parts = self.split(args)
        means, variances = np.array([self.component.moments(*part) for part in parts], dtype=float).T
        mean = np.dot(weights, means)
        return mean, np.inf if np.isinf(variances).any() else np.dot(weights, variances + (means - mean) ** 2)

    def draw(self, generator: np.random.Generator, size: int, *args: Real) -> Array:
        weights, parts = self.split(args)
        chance = generator.random(size)
        chosen = sum(chance > below for below in np.cumsum(weights[:-1], axis=0))
        return self.component.draw(generator, size, *(np.choose(chosen, values) for values in zip(*parts, strict=True)))

    def search_domain(self, name: str, earlier: Known) -> Domain:
        own, index = name[:-1].rsplit("[", 1)
        if own == "weight":
            return Domain(0.0, _left_over([value for other, value in earlier.items() if other.startswith("weight[")]))
        suffix = f"[{index}]"
        siblings = {other.removesuffix(suffix): value for other, value in earlier.items() if other.endswith(suffix)}
        return replace(self.component.search_domain(own, siblings), unit=self.parameters[name].unit)

    def reported(self, *values: Real) -> dict[str, tuple[Real, Domain]]:
        entries = list(super().reported(*values).items())
        last = f"weight[{self.count}]", (self.split(values)[0][-1], PROPORTION)
        entries.insert(len(entries) - len(self.component.parameters), last)
        return dict(entries)

    def _memberships(self, data: Rows) -> Iterator[Array]:
        """Ways to deal the rows out to the components: by rank, by value, and by distance from the middle."""
        count, rank = self.count, data.ranks
        marks = np.array([0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98])
        cuts = [np.arange(1, count) / count] if count > 2 else []
        if count <= 3:
            cuts += map(np.array, combinations(marks[:: count - 1], count - 1))
        generator = np.random.default_rng(0)
        cuts += [np.cumsum(generator.dirichlet(np.full(count, 1.5)))[:-1] for _ in range(8 * (count - 2))]
        yield from (np.searchsorted(cut, rank) for cut in cuts)
        for values in (data, data.logs) if self.support.lower >= 0 and np.min(data.minimum) > 0 else (data,):
            yield values.clusters(count)
        # A narrow component inside a wide one, which takes the rest.
        for centre, reach in ((0.5, 0.25), (0.5, 0.42), (0.2, 0.12), (0.4, 0.1), (0.6, 0.1), (0.8, 0.12)):
            inner = np.minimum((rank * (count - 1)).astype(int), count - 2)
            yield np.where(abs(rank * (count - 1) - inner - centre) < reach, inner, count - 1)
        # Likewise for the most crowded stretch, wherever that is.
        others = [(rank * (count - 1)).astype(int), data.clusters(count - 1)][: count - 1]
        for share in (0.15, np.clip(_SPIKE_OBSERVATIONS / data.total, 0.03, 0.3)):
            yield from (np.where(data.crowd(share), count - 1, rest) for rest in others)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        members = np.array(list(self._memberships(data)))
        # Every share of every deal is a group of one batch. The small weight outside keeps each spread above 0.
        shares = np.where(members[:, None] == np.arange(self.count)[:, None], 1, 1e-4).reshape(-1, data.size)
        starts = []
        for chunk in np.array_split(shares, min(len(shares), shares.size // 500_000 + 1)):
            copies = data.chosen(np.tile(np.arange(data.groups), len(chunk)))
            copies = copies.with_weights(chunk.ravel() * (1 if copies.weights is None else copies.weights))
            own = {name: known[f"{name}[1]"] for name in self.component.defaults}
            fitted = np.broadcast_arrays(copies.total, *self.component.starts(copies, own)[0])
            starts.append(np.reshape(fitted, (len(fitted), len(chunk), data.groups)))
        totals, *values = np.concatenate(starts, axis=1).reshape(-1, len(members), self.count, data.groups)
        weights = totals / totals.sum(axis=1, keepdims=True)
        parts = np.transpose(values, (1, 2, 0, 3))
        return [self._joined(weights[deal], parts[deal]) for deal in range(len(members))]

    def _spreads(self, parts: Sequence[Values]) -> Array:
        low, high = (np.array([self.component.quantile(np.float64(p), *part) for part in parts]) for p in (0.25, 0.75))
        return np.asarray(high - low)

    def _coincide(self, one: Values, other: Values) -> Real:
        """Two equal components can share their weight in any way, though rounding may hide that flat direction."""
        domains = self.component.parameters
        named = dict(zip(domains, one, strict=False))
        units = [named[d.unit] if isinstance(d.unit, str) else abs(named[name]) for name, d in domains.items()]
        return np.all([abs(a - b) <= 1e-4 * unit for a, b, unit in zip(one, other, units, strict=False)], axis=0)

    def is_degenerate(self, data: Rows, *values: Real) -> Real:
        weights, parts = self.split(values)
        gone = reduce(np.logical_or, [weight * data.total < 1e-3 for weight in weights])
        for part in parts:
            gone = gone | self.component.is_degenerate(data, *part)
        return gone

    def is_spurious(self, data: Rows, *values: Real) -> Real:
        weights, parts = self.split(values)
        repeats = reduce(np.logical_or, [self._coincide(*pair) for pair in combinations(parts, 2)])
        if self.support.discrete:
            return repeats
        spreads = self._spreads(parts)
        is_small = np.array(weights) * data.total < _SPIKE_OBSERVATIONS
        return repeats | (is_small & (spreads < _SPIKE_SPREAD * spreads.max(axis=0))).any(axis=0)

    def is_irregular(self, *values: Real) -> Real:
        return reduce(np.logical_or, [self.component.is_irregular(*part) for part in self.split(values)[1]])

    def canonical(self, values: Array) -> Array:
        weights, parts = self.split(list(values))
        trials = (np.float64(1_000),) if self.needs_trials else ()
        medians = np.array([self.component.quantile(np.float64(0.5), *part, *trials) for part in parts])
        # Counts often share a median, and then the chance of exceeding it decides.
        above = [self.component.log_survival(m, *part, *trials) for m, part in zip(medians, parts, strict=True)]
        order = np.lexsort((above, medians), axis=0) if self.support.discrete else medians.argsort(0, stable=True)
        ordered_parts: Array = np.take_along_axis(np.array(parts), order[:, None], axis=0)
        return np.array(self._joined(list(np.take_along_axis(np.array(weights), order, axis=0)), list(ordered_parts)))

    def verify(self, *values: Any) -> None:
        for part in self.split(values)[1]:
            self.component.verify(*part)


mixture_of = lru_cache(maxsize=64)(Mixture)
