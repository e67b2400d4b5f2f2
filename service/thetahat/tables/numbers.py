"""Cells as numbers, with a point or a comma as the decimal mark."""

from dataclasses import dataclass

import polars as pl

from thetahat.core.arrays import Array
from thetahat.core.errors import quoted
from thetahat.tables.errors import CellError
from thetahat.tables.spelling import MINUS, MISSING, NUMBER, OTHER_MARK, SPACING

_CELL = pl.col("cell")
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Notation:
    """What is known of a file's decimal mark."""

    stated: str | None
    """By the user."""
    usual: str | None
    """In files of this kind."""
    shown: frozenset[str] = frozenset()
    """By cells in the first rows that can be read in only one way."""

    def resolve(self, mark: str) -> str | None:
        """The decimal mark of a column in which `mark` always has three digits after it; None if nothing settles it."""
        other = OTHER_MARK[mark]
        if self.stated:
            return self.stated
        if self.shown == {mark}:
            return mark
        # A point is taken to set thousands apart only on the strongest evidence.
        if self.shown == {other} and (self.usual or ".") == other:
            return other
        return mark if mark == "." and (self.usual == "." or (self.usual is None and not self.shown)) else None


def _plain(mark: str) -> pl.Expr:
    """The quick reading: digits and the decimal mark alone."""
    if mark == ".":
        return _CELL.cast(pl.Float64, strict=False)
    swapped = _CELL.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return swapped.cast(pl.Float64, strict=False)


def _grouped(mark: str) -> pl.Expr:
    digits = _CELL.str.replace_many({**dict.fromkeys(OTHER_MARK[mark] + SPACING, ""), mark: ".", MINUS: "-"})
    return pl.when(_CELL.str.contains(NUMBER[mark].pattern)).then(digits.cast(pl.Float64, strict=False))


def _reading(cells: pl.DataFrame, mark: str) -> pl.Series:
    """Each cell's value under this decimal mark: NaN if it is missing, and null if it is no number."""
    values = cells.lazy().select(_plain(mark)).collect().to_series()
    if values.has_nulls():
        rest = values.is_null().arg_true()
        missing = pl.when(_CELL.is_null() | _CELL.str.to_lowercase().is_in(MISSING)).then(float("nan"))
        stripped = cells[rest].lazy().select(_CELL.str.strip_chars())
        values.scatter(rest, stripped.select(pl.coalesce(_plain(mark), missing, _grouped(mark))).collect().to_series())
    return values


def as_numbers(column: pl.Series, notation: Notation) -> Array:
    """Floats, with NaN for an empty or NA cell. One decimal mark holds for the whole column."""
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return column.cast(pl.Float64).to_numpy()
    cells = column.cast(pl.String).to_frame("cell")
    mark = notation.stated or ("," if notation.shown == {","} else ".")
    values = _reading(cells, mark)
    if notation.stated:
        readings = {mark: values}
    elif not values.has_nulls() and _is_settled(cells, mark, notation):
        return values.to_numpy()
    else:
        readings = {mark: values, OTHER_MARK[mark]: _reading(cells, OTHER_MARK[mark])}

    mark = min(readings, key=lambda mark: readings[mark].null_count())
    values = readings[mark]
    if values.has_nulls():
        index = values.is_null().arg_true()[0]
        raise CellError(_complaint(cells.item(index, 0).strip(), mark), index)
    other = readings.get(OTHER_MARK[mark])
    if other is None or other.has_nulls() or not (differing := (values != other).arg_true()).len():
        return values.to_numpy()
    index = differing[0]
    cell = cells.item(index, 0).strip()
    if (settled := notation.resolve("," if "," in cell else ".")) is None:
        raise CellError(
            f"{quoted(cell)} can be read as {readings['.'][index]:g} or as {readings[','][index]:g}, and no other cell "
            "shows which. Set `decimal` to `point` or `comma`, or save the file without thousands separators.",
            index,
        )
    return readings[settled].to_numpy()


def _is_settled(cells: pl.DataFrame, mark: str, notation: Notation) -> bool:
    """Whether a column that reads well under `mark` can be seen, at little cost, to need no second reading."""
    if _reading(cells.head(100), OTHER_MARK[mark]).has_nulls():
        return True
    return notation.resolve(mark) == mark and not cells["cell"].str.contains(OTHER_MARK[mark], literal=True).any()


def _complaint(cell: str, mark: str) -> str:
    if NUMBER[OTHER_MARK[mark]].match(cell):
        return f"{quoted(cell)} does not fit this column, whose decimal mark is a {_MARK_NAMES[mark]}."
    if cell.startswith(("<", ">", "\u2264", "\u2265")):
        field = "left_censored" if cell[0] in "<\u2264" else "right_censored"
        return f"{quoted(cell)} is not a number. Give the limit alone, and flag the row in a `{field}` column."
    return f"{quoted(cell)} is not a number. Give a number with no unit, or empty the cell and set `missing` to `drop`."
