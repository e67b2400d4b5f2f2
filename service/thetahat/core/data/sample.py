"""A request's data, checked once against everything but the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere
from thetahat.core.budget import check_size
from thetahat.core.caching import cached_property
from thetahat.core.data import columns as read
from thetahat.core.data.columns import Labels
from thetahat.core.data.rows import Rows, is_constant
from thetahat.core.data.sketch import collapsed
from thetahat.core.errors import InvalidRequest

Kind = Literal["numbers", "tosses", "labels", "vectors"]
Place = tuple[str, ...]

EXACT, RIGHT, LEFT, INTERVAL = range(4)
"""The codes in the column `censoring`."""

_FLAGS = ("right_censored", "left_censored")
_BOUNDS = {"interval_upper": np.inf, "truncated_below": -np.inf, "truncated_above": np.inf}
"""Columns in which null means no bound, and the number that stands for it."""
_ONE_FOR_ALL = ("truncated_below", "truncated_above", "trials", "exposure")
_PER_ROW = ("weights", *_FLAGS, "interval_upper", *_ONE_FOR_ALL)
_X: Place = ("observations",)


@dataclass
class Sample:
    rows: Rows
    """`x`, and any of `censoring`, the bounds, `trials`, `exposure` and `covariate <name>`. Labels are codes."""
    covariates: dict[str, list[Any] | None] = field(default_factory=dict)
    """Each covariate's levels, or None if it holds numbers."""
    outcomes: list[Any] | None = None
    """The levels of x, if it holds labels."""
    labels: list[Any] | None = None
    """The label of each group."""
    empty_labels: list[Any] = field(default_factory=list)
    """Groups that have no row left."""
    origin: Array | None = None
    """Each row's position in the request, if rows have moved."""
    dropped: int = 0
    readings: dict[Any, Any] = field(default_factory=dict, init=False)
    """What `observe` has made of it, so that several models can share the work."""

    def position(self, row: int) -> int:
        return row if self.origin is None else int(self.origin[row])

    def with_rows(self, rows: Rows) -> "Sample":
        return replace(self, rows=rows)

    @cached_property
    def compact(self) -> Rows:
        return collapsed(self.rows)


def _observations(values: Any, kind: Kind) -> Array | Labels:
    """A column, or a matrix with a row for each coordinate."""
    if kind == "labels":
        return read.labels(values, *_X)
    if kind == "numbers":
        return read.numbers(values, *_X)
    return (read.tosses(values, *_X) if kind == "tosses" else read.vectors(values, *_X)).T


def _length(column: Array | Labels) -> int:
    return len(column) if isinstance(column, Labels) else int(column.shape[-1])


def _read_columns(x: Array | Labels, fields: Mapping[str, Any], groups: Any) -> dict[Place, Array | Labels]:
    size = _length(x)
    table = {_X: x}
    for name in _PER_ROW:
        if (values := fields.get(name)) is None:
            continue
        if name in _ONE_FOR_ALL and not hasattr(values, "__len__"):
            table[name,] = np.broadcast_to(read.number(values, name), size)
        else:
            table[name,] = (read.flags if name in _FLAGS else read.numbers)(values, name)
    if (covariates := fields.get("covariates")) is not None:
        if not isinstance(covariates, Mapping):
            raise InvalidRequest("Expected a map from names to columns.", "covariates")
        check_size("covariate_columns", len(covariates), "covariates")
        for name, values in covariates.items():
            table["covariates", str(name)] = read.numbers_or_labels(values, "covariates", str(name))
    if groups is not None:
        table["groups",] = read.labels(groups, "groups")
    for place, column in table.items():
        if _length(column) != size:
            raise InvalidRequest(
                f"This column has {_length(column)} values, but `observations` has {size}. Give one for each row.",
                *place,
            )
    return table


def _refuse(bad: Array, detail: str, *place: str) -> None:
    if anywhere(bad):
        raise InvalidRequest(detail, *place, *(() if bad.strides == (0,) else (int(bad.argmax()),)))


def _missing(place: Place, column: Array | Labels) -> Array | None:
    """The rows that have no value, if any. An infinite value is refused."""
    if isinstance(column, Labels):
        return column.codes < 0 if column.codes.min() < 0 else None
    if column.dtype.kind == "b" or np.isfinite(column.sum()):
        return None
    table = np.atleast_2d(column)
    _refuse(np.isinf(table).any(axis=0), "Expected a finite number. Censor a value that has no bound.", *place)
    absent: Array = np.isnan(table).any(axis=0)
    return absent if anywhere(absent) else None


def _censoring(columns: dict[str, Array]) -> None:
    """Replace the flags by one column of codes."""
    kinds = {RIGHT: columns.pop("right_censored", None), LEFT: columns.pop("left_censored", None), INTERVAL: None}
    if (upper := columns.get("interval_upper")) is not None:
        kinds[INTERVAL] = upper < np.inf
        detail = "An interval must end above its observation. Use null for a value that was seen exactly."
        _refuse(upper <= columns["x"], detail, "interval_upper")
    for code, name in ((RIGHT, "right_censored"), (LEFT, "left_censored"), (INTERVAL, "interval_upper")):
        if (flags := kinds[code]) is None or not anywhere(flags := flags if flags.dtype == bool else flags == 1):
            continue
        codes = flags.view(np.int8) * np.int8(code)
        if "censoring" in columns:
            detail = "A row can be censored in only one way: right, left or interval."
            _refuse(flags & (columns["censoring"] > 0), detail, name)
            codes += columns["censoring"]
        columns["censoring"] = codes


def _check_ranges(columns: dict[str, Array]) -> None:
    if "weights" in columns:
        _refuse(columns["weights"] < 0, "A weight says how often the row occurred, so it is 0 or more.", "weights")
        if np.nansum(columns["weights"]) > 1e100:
            raise InvalidRequest("The weights add up to more than 1e100. Scale them down.", "weights")
    if "trials" in columns:
        trials = columns["trials"]
        _refuse((trials < 1) | (trials > np.floor(trials)), "`trials` is a whole number from 1 up.", "trials")
    if "exposure" in columns:
        _refuse(columns["exposure"] <= 0, "An exposure is above 0. Leave out a row that had none.", "exposure")
    if "truncated_below" in columns and "truncated_above" in columns:
        below, above = columns["truncated_below"], columns["truncated_above"]
        is_shared = is_constant(below) and is_constant(above)
        empty = np.broadcast_to(below[0] >= above[0], 1) if is_shared else below >= above
        _refuse(empty, "`truncated_above` must be above `truncated_below`.", "truncated_above")


def _arranged(sample: Sample, keep: Array | None, groups: Labels | None) -> Sample:
    """`sample` with only the rows to keep, sorted by group."""
    index = None if keep is None else np.flatnonzero(keep)
    if index is not None and not len(index):
        raise InvalidRequest("No row is left: each has a missing value or a weight of 0.", *_X)
    offsets = np.array([0, sample.rows.size if index is None else len(index)])
    if groups is not None:
        check_size("groups", len(groups.levels), "groups")
        codes = groups.codes if index is None else groups.codes[index]
        if not everywhere(codes[1:] >= codes[:-1]):
            order = np.argsort(codes.astype(np.min_scalar_type(len(groups.levels))), kind="stable")
            index = order if index is None else index[order]
        counts = np.bincount(codes, minlength=len(groups.levels))
        offsets, sample.labels = np.append(0, np.cumsum(counts[counts > 0])), groups.levels
        if not everywhere(counts > 0):
            sample.labels = [groups.levels[i] for i in np.flatnonzero(counts)]
            sample.empty_labels = [groups.levels[i] for i in np.flatnonzero(counts == 0)]
    rows = sample.rows
    sample.rows = Rows(rows.columns, rows.weights, offsets) if index is None else rows.take(index, offsets)
    sample.origin = index
    return sample


def read_sample(observations: Any, kind: Kind, fields: Mapping[str, Any], groups: Any = None) -> Sample:
    """`fields` holds the data fields that were given, and may hold others."""
    x = _observations(observations, kind)
    size = _length(x)
    if not size:
        raise InvalidRequest("There are no observations. Send at least one.", *_X)
    check_size("rows", size if isinstance(x, Labels) else x.size, *_X)
    if (policy := fields.get("missing", "error")) not in ("error", "drop"):
        raise InvalidRequest("`missing` is 'error' or 'drop'.", "missing")
    table = _read_columns(x, fields, groups)
    if len(table) == 1 and not isinstance(x, Labels) and x.ndim == 1:
        rows = Rows({"x": x}, None, np.array([0, size]))
        # Every fit needs the mean, and a finite mean shows that every value is finite.
        if np.isfinite(rows.mean):
            return Sample(rows)

    columns: dict[str, Array] = {}
    lost = None
    for place, column in table.items():
        absent = _missing(place, column)
        values = column.codes if isinstance(column, Labels) else column
        if absent is not None and place[0] in _BOUNDS:
            values = np.where(absent, _BOUNDS[place[0]], values)
        elif absent is not None:
            if policy == "error":
                _refuse(absent, 'This value is missing. Fill it in, or set `missing` to "drop".', *place)
            lost = absent if lost is None else lost | absent
        columns["x" if place == _X else f"covariate {place[1]}" if len(place) > 1 else place[0]] = values
    _check_ranges(columns)
    if columns["x"].ndim == 1:
        _censoring(columns)
    elif unusable := [name for name in (*_FLAGS, *_BOUNDS) if name in columns]:
        raise InvalidRequest("Rows of several values cannot be censored or truncated.", unusable[0])

    weights, keep = columns.pop("weights", None), None if lost is None else ~lost
    if weights is not None and not everywhere(counted := weights > 0):
        keep = counted if keep is None else keep & counted
    columns.pop("groups", None)
    levels = {place: column.levels if isinstance(column, Labels) else None for place, column in table.items()}
    sample = Sample(
        Rows(columns, weights, np.array([0, size])),
        covariates={place[1]: names for place, names in levels.items() if len(place) > 1},
        outcomes=levels[_X],
        dropped=0 if lost is None else int(np.count_nonzero(lost)),
    )
    by_group = table.get(("groups",))
    return _arranged(sample, keep, by_group if isinstance(by_group, Labels) else None)


def flattened(sample: Sample) -> Sample:
    """M rows of N tosses as M N rows of one."""
    rows = sample.rows
    if rows.x.ndim == 1:
        return sample
    width = len(rows.x)
    index = np.arange(rows.size).repeat(width)
    single = rows.with_x(rows.x[0]).take(index, rows.offsets * width).with_x(rows.x.T.ravel())
    origin = index if sample.origin is None else sample.origin[index]
    return replace(sample, rows=single, origin=origin)
