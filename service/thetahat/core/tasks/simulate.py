"""Drawing from a model, and fitting it to its own draws."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.calculus.domain import Angle
from thetahat.core.calculus.functions import wrap
from thetahat.core.data.columns import Labels, as_array
from thetahat.core.errors import InvalidRequest, ThetahatError, TooLarge
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import one_of, read_asked, whole_number
from thetahat.core.models.parameters import as_estimate, parameter_map
from thetahat.core.models.spec import checked_values, family_of
from thetahat.core.results.evaluation import Consistency, Draws, SampleSizeResult
from thetahat.core.tasks.distribution import KnownFields, arguments_of, known_values
from thetahat.core.tasks.fields import ModelSpec, given
from thetahat.core.tasks.groups import fit_groups
from thetahat.core.tasks.preparing import assumed
from thetahat.core.tasks.report import finite

_DRAWS_AT_ONCE, _CELLS_IN_A_BATCH = 20_000, 4_000_000


class SampleFields(KnownFields, total=False):
    seed: int | None


class ConsistencyFields(SampleFields, total=False):
    fixed: Mapping[str, float] | None
    confidence: float | None
    interval_method: Literal["auto", "wald", "profile"] | None


@dataclass
class _Source:
    truth: dict[str, float]
    draw: Callable[[np.random.Generator, int], Array]
    width: int = 1
    is_whole: bool = False
    fixed: dict[str, float] = field(default_factory=dict)
    """What a fit must be told."""
    angles: Sequence[str] = ()

    def draws(self, generator: np.random.Generator, size: int) -> Array:
        parts = []
        for start in range(0, size, _DRAWS_AT_ONCE):
            check_time()
            parts.append(self.draw(generator, min(_DRAWS_AT_ONCE, size - start)))
        return np.concatenate(parts)


def _source(model: ModelSpec, parameters: Any, fields: Mapping[str, Any]) -> _Source:
    if not isinstance(family := assumed(family_of(model), fields), Family):
        joint, vector = family.at(parameter_map(parameters))
        named = dict(zip(joint.names, vector.tolist(), strict=True))
        return _Source(named, partial(joint.draw, values=vector), joint.width)
    values, support = known_values(family, parameters), family.support
    fixed = {name: values[name] for name in family.defaults}
    if "fixed" in fields:
        fixed |= {k: v for k, v in checked_values(family, fields["fixed"], "fixed").items() if k in fields["fixed"]}
    arguments = arguments_of(family, values, fields)
    # A draw that rounds to an open end would be refused by a fit.
    low, high = (
        end if support.contains(end) else np.nextafter(end, other)
        for end, other in ((support.lower, support.upper), (support.upper, support.lower))
    )

    def draw(generator: np.random.Generator, size: int) -> Array:
        try:
            x = family.draw(generator, size, *arguments)
        except ThetahatError:
            raise
        except (ValueError, OverflowError):
            # numpy refuses parameters whose counts could pass 64 bits.
            x = np.array([np.inf])
        if not np.isfinite(x).all():
            raise InvalidRequest("These parameters give values too large to draw. Choose milder ones.", "parameters")
        return np.asarray(np.clip(x, low, high))

    truth = family.canonical(np.array(list(values.values()))[:, None])[:, 0]
    angles = [name for name, domain in family.parameters.items() if isinstance(domain, Angle)]
    return _Source(as_estimate(family, truth), draw, is_whole=support.discrete, fixed=fixed, angles=angles)


@np.errstate(all="ignore")
def sample(model: ModelSpec, parameters: Mapping[str, float | None], n: int, **options: Unpack[SampleFields]) -> Draws:
    """`n` independent draws. Equal calls give equal draws: change `seed` for others."""
    fields = given(options, SampleFields)
    source, size = _source(model, parameters, fields), whole_number(n, 1, "n")
    check_size("rows", size * source.width, "n")
    x = source.draws(np.random.default_rng(read_asked(fields).seed), size)
    return Draws(x.astype(np.int64) if source.is_whole and abs(x).max() <= 2**53 else x)


def _batch_size(values: int, parameters: int, replicates: int) -> int:
    """How many samples to fit at once. The limits on one request's data hold for each batch."""
    cells = values + parameters * (parameters + 20)
    count = min(max(_CELLS_IN_A_BATCH // cells, 1), replicates)
    while count > 1:
        try:
            check_size("rows", count * values)
            check_size("groups", count)
            check_size("cells", count * cells)
            break
        except TooLarge:
            count //= 2
    return count


def _at_size(
    model: ModelSpec, source: _Source, n: int, replicates: int, seed: int, options: dict[str, Any]
) -> SampleSizeResult:
    names = [name for name in source.truth if name not in source.fixed]
    generator, sums, fitted, at_limit = np.random.default_rng([seed, n]), np.zeros((4, len(names))), 0, 0
    at_once = _batch_size(n * source.width, len(names), replicates)
    for done in range(0, replicates, at_once):
        count = min(at_once, replicates - done)
        groups = Labels(list(range(count)), np.arange(count).repeat(n))
        fits = fit_groups(model, source.draws(generator, n * count), groups, **options)
        fitted, at_limit = fitted + len(fits.groups), at_limit + sum(map(bool, fits.limit))
        for i, name in enumerate(names):
            truth, interval = source.truth[name], fits.intervals.get(name)
            # A label that was never drawn is estimated as 0, and has no interval.
            error = fits.estimate.get(name, np.zeros(len(fits.groups))) - truth
            error = (wrap(error) if name in source.angles else error)[np.isfinite(error)]
            sums[0, i] += len(error)
            sums[1, i] += error.sum()
            sums[2, i] = np.hypot.reduce(error, initial=sums[2, i])
            if interval is not None:
                truth = wrap(truth) if name in source.angles else truth
                too_high, too_low = interval.lower > truth, interval.upper < truth
                # An interval of angles may pass through pi, and then its ends are the other way round.
                missed = np.where(interval.lower > interval.upper, too_high & too_low, too_high | too_low)
                sums[3, i] += np.count_nonzero(~missed)
    columns = sums[1] / sums[0], sums[2] / np.sqrt(sums[0]), sums[3] / fitted
    bias, rmse, coverage = (dict(zip(names, finite(column.tolist()), strict=True)) for column in columns)
    return SampleSizeResult(n, bias, rmse, coverage, replicates - fitted, at_limit)


@np.errstate(all="ignore")
def consistency(
    model: ModelSpec,
    parameters: Mapping[str, float | None],
    sample_sizes: Sequence[int] = (10, 100, 1_000),
    replicates: int = 200,
    **options: Unpack[ConsistencyFields],
) -> Consistency:
    """The bias, error and coverage of the MLE at each size, from `replicates` samples that are fitted as one batch."""
    fields = given(options, ConsistencyFields)
    asked, source = read_asked(fields), _source(model, parameters, fields)
    one_of(fields, "interval_method", "auto", "wald", "profile")
    sizes = [
        whole_number(n, 1, "sample_sizes", i) for i, n in enumerate(as_array(sample_sizes, "sample_sizes").tolist())
    ]
    if not sizes:
        raise InvalidRequest("Give at least one size.", "sample_sizes")
    check_size("replicates", replicates := whole_number(replicates, 1, "replicates"), "replicates")
    check_size("rows", max(sizes) * source.width, "sample_sizes")
    check_size("simulated_rows", sum(sizes) * source.width * replicates, "replicates")
    fields["fixed"] = source.fixed or None
    results = [_at_size(model, source, n, replicates, asked.seed, fields) for n in sizes]
    return Consistency(source.truth, replicates, asked.confidence, results)
