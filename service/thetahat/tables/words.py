"""Cells as labels, flags and tosses. Each distinct cell is looked at once."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from thetahat.core.arrays import Array
from thetahat.core.data.columns import Labels
from thetahat.core.errors import quoted
from thetahat.tables.errors import CellError
from thetahat.tables.spelling import COIN_WORDS, FLAGS, MISSING, MISSING_LABELS, is_toss

_RUN_SAMPLE = 1000


def _dense_codes(column: pl.Series) -> Array:
    """Small whole numbers that are equal where the cells are."""
    if column.dtype == pl.Boolean:
        column = column.cast(pl.UInt8)
    if column.dtype.is_integer():
        low, high = column.min(), column.max()
        if isinstance(low, int) and isinstance(high, int) and high - low <= len(column) and high < 2**63:
            return (column.cast(pl.Int64) - low).fill_null(high - low + 1).to_numpy()
    if column.dtype not in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    return (column.to_physical().cast(pl.UInt32) + 1).fill_null(0).to_numpy()


def _distinct(column: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct cells in order of first appearance, and each row's index into them."""
    head = column.head(_RUN_SAMPLE)
    if len(column) > _RUN_SAMPLE and 4 * head.rle().len() < _RUN_SAMPLE:
        # Data often come group by group, and then only the first cell of each run needs looking up.
        runs = column.rle().struct
        cells, codes = _looked_up(runs.field("value"))
        return cells, codes.repeat(runs.field("len").to_numpy())
    return _looked_up(column)


def _looked_up(column: pl.Series) -> tuple[pl.Series, Array]:
    codes = _dense_codes(column)
    first = np.full(int(codes.max()) + 1, len(codes), dtype=np.uint32)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.uint32))
    order = np.argsort(first)[: np.count_nonzero(first < len(codes))]
    rank = np.empty(len(first), np.intp)
    rank[order] = np.arange(len(order))
    return column.gather(first[order]), rank.take(codes)


def float_labels(numbers: pl.Series) -> pl.Series:
    """Every digit, and no point in a whole number."""
    return numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def as_labels(column: pl.Series, *, drop_na: bool = False) -> Labels:
    """Labels are text in every format, so 007 stays 007. NA may be a place, and is missing only under `drop_na`."""
    cells, codes = _distinct(column)
    text = float_labels(cells) if cells.dtype.is_float() else cells.cast(pl.String).str.strip_chars()
    text = text.set(text.str.to_lowercase().is_in(MISSING_LABELS if drop_na else {""}).fill_null(True), None)
    levels = text.drop_nulls().unique(maintain_order=True)
    if len(levels) < len(text):
        codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy().take(codes)
    return Labels(levels.to_list(), codes)


def _check_levels(labels: Labels, accepts: Callable[[str], bool], complaint: str) -> None:
    for code, level in enumerate(labels.levels):
        if level.lower() not in MISSING and not accepts(level.lower()):
            raise CellError(f"{quoted(level)} {complaint}", int((labels.codes == code).argmax()))


def _values(labels: Labels, meanings: Mapping[str, float]) -> Array:
    """Booleans; or 0, 1 and NaN if some cells are missing."""
    values = np.array([*(meanings.get(level.lower(), math.nan) for level in labels.levels), math.nan])
    is_complete = not np.isnan(values[:-1]).any() and labels.codes.min() >= 0
    return (values == 1 if is_complete else values).take(labels.codes)


def as_flags(column: pl.Series) -> Array:
    if column.dtype in (pl.Boolean, pl.UInt8) and not column.has_nulls() and column.max() in (0, 1):
        return column.cast(pl.Boolean).to_numpy()
    labels = as_labels(column)
    _check_levels(labels, FLAGS.__contains__, "is not a flag. Use true and false, yes and no, or 1 and 0.")
    return _values(labels, FLAGS)


def as_tosses(column: pl.Series) -> Array | Labels:
    """A toss for each row, or where cells hold several, their sequences."""
    labels = as_labels(column)
    _check_levels(labels, is_toss, "is not a toss. Use H and T, 1 and 0, true and false, or yes and no.")
    words = {level.lower() for level in labels.levels} - MISSING
    # T is tails, unless it stands beside F.
    meanings = COIN_WORDS | FLAGS if "f" in words else FLAGS | COIN_WORDS
    if words <= meanings.keys():
        return _values(labels, meanings).astype(float, copy=False)
    is_missing = np.array([*(level.lower() in MISSING for level in labels.levels), True])
    return Labels(labels.levels, np.where(is_missing[labels.codes], -1, labels.codes))
