"""From form fields that name columns to the library's arguments."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from thetahat.core import families
from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.data.columns import Labels
from thetahat.core.errors import quoted
from thetahat.tables.errors import CellError, TableError
from thetahat.tables.layout import HEAD_ROWS
from thetahat.tables.numbers import Notation, as_numbers
from thetahat.tables.spelling import FLAG_WORDS, MISSING, NUMBER, is_measurement, is_toss, is_value, marks_of
from thetahat.tables.table import Form, Table
from thetahat.tables.words import as_flags, as_labels, as_tosses

Kind = Literal["numbers", "flags", "labels", "tosses", "covariate"]

_KINDS: dict[str, Kind] = {
    "weights": "numbers",
    "right_censored": "flags",
    "left_censored": "flags",
    "interval_upper": "numbers",
    "truncated_below": "numbers",
    "truncated_above": "numbers",
    "trials": "numbers",
    "exposure": "numbers",
    "groups": "labels",
}
_MAY_BE_ONE_NUMBER = ("truncated_below", "truncated_above", "trials", "exposure")
_FORMS: dict[Kind, Form] = {
    "numbers": "numbers",
    "flags": "flags",
    "labels": "words",
    "tosses": "flags",
    "covariate": "numbers or words",
}
_MARKS = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}
_MAX_BANDS = 12
"""A covariate with no number and at most this many levels, such as 18-24 or <5, is taken as labels."""


class _Use(NamedTuple):
    place: tuple[str, *tuple[str | int, ...]]
    kind: Kind
    column: int


def data_fields(table: Table, names: Mapping[str, Any]) -> dict[str, Any]:
    """The library's `observations` and other data fields, from the columns that `names` gives for them.

    `model`, `missing`, `baselines` and `decimal` in `names` steer the reading and are not returned.
    Any other key is ignored, as is a value of None.
    """
    names = {field: value for field, value in names.items() if value is not None}
    if names.get("decimal") not in _MARKS:
        raise TableError("`decimal` is `point` or `comma`.", "decimal")
    kind = families.observation_kind(names["model"]) if "model" in names else "numbers"
    constants = {field: value for field in _MAY_BE_ONE_NUMBER if (value := _constant(names.get(field))) is not None}
    requests = list(_requests({field: value for field, value in names.items() if field not in constants}, kind))
    table.expect([name for _, _, name in requests])
    uses = [_Use(place, kind, _column(table, name, place[0])) for place, kind, name in requests]
    if not names.get("observations"):
        uses.insert(0, _only_usable(table, kind, {use.column for use in uses}))
    check_size("covariate_columns", len(names.get("covariates", ())), "covariates")

    forms: dict[int, Form] = {}
    for use in uses:
        form = _FORMS[use.kind]
        forms[use.column] = form if forms.get(use.column, form) == form else "words"
    notation = table.notation(_MARKS[names.get("decimal")])
    cells = table.read(forms, notation)
    columns = table.columns
    table.sources = {use.place: columns[use.column] for use in uses}

    values = {}
    for place, use_kind, column in uses:
        check_time()
        try:
            values[place] = _converted(cells[column], use_kind, notation, drop_na=names.get("missing") == "drop")
        except CellError as error:
            row = table.row_number(error.index)
            raise TableError(error.detail, place[0], row=row, column=columns[column]) from None

    arguments: dict[str, Any] = constants | {place[0]: value for place, value in values.items() if len(place) == 1}
    if covariates := {place[-1]: value for place, value in values.items() if place[0] == "covariates"}:
        arguments["covariates"] = covariates
    if kind == "vectors":
        table.sources["observations",] = table.sources["observations", 0]
        coordinates: list[Any] = [value for place, value in values.items() if place[0] == "observations"]
        arguments["observations"] = np.column_stack(coordinates)
    return arguments


def _constant(value: Any) -> float | None:
    if isinstance(value, str):
        text = value.strip()
        return float(text) if NUMBER["."].match(text) and set(text) <= set("0123456789+-.eE") else None
    return None if value is None else float(value)


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _requests(names: Mapping[str, Any], kind: Any) -> Iterator[tuple[Any, Kind, str]]:
    """The place, kind and column name of each argument that was asked for."""
    observations = _listed(names.get("observations") or [])
    if kind == "vectors":
        yield from ((("observations", index), "numbers", name) for index, name in enumerate(observations))
    elif len(observations) > 1:
        raise TableError(f"This model takes one column of observations, not {len(observations)}.", "observations")
    elif observations:
        yield ("observations",), kind, observations[0]
    yield from (((field,), _KINDS[field], names[field]) for field in _KINDS if field in names)
    for name in _listed(names.get("covariates", [])):
        yield ("covariates", name), "labels" if name in names.get("baselines", ()) else "covariate", name


def _column(table: Table, name: str, field: str) -> int:
    if (column := table.find(name, field)) is None:
        raise TableError(f"There is no column {quoted(name)} for `{field}`. {table.describe()}", field)
    return column


def _only_usable(table: Table, kind: Any, taken: set[int]) -> _Use:
    """The one column that can be the observations."""
    if kind == "vectors":
        detail = "Repeat `observations` to name a column for each coordinate."
        raise TableError(f"{detail} {table.describe()}", "observations")
    free = [column for column in range(len(table.names)) if column not in taken]
    # Under a header, a column with no name is an exported index or a margin.
    free = [column for column in free if table.names[column]] or free
    usable: list[int] = []
    for column in free:
        if len(usable) < 2 and (len(free) == 1 or _may_hold(kind, table.sample(column), table.names[column])):
            usable.append(column)
    if len(usable) != 1:
        raise TableError(f"Set `observations` to the name of the column to fit. {table.describe()}", "observations")
    return _Use(("observations",), kind, usable[0])


def _may_hold(kind: Kind, sample: list[str], name: str) -> bool:
    """Errs towards yes, so that a flawed column of data is never passed over for a neat column of IDs."""
    present = [cell for cell in sample if cell.lower() not in MISSING]
    if not present:
        return bool(name)
    if kind == "tosses":
        return 2 * sum(map(is_toss, present)) >= len(present)
    return kind == "labels" or any(map(is_measurement, present))


def _converted(cells: pl.Series, kind: Kind, notation: Notation, *, drop_na: bool) -> Array | Labels:
    match kind:
        case "numbers":
            return as_numbers(cells, notation)
        case "flags":
            return as_flags(cells)
        case "tosses":
            return as_tosses(cells)
        case "labels":
            return as_labels(cells, drop_na=drop_na)
        case "covariate":
            return _covariate(cells, notation, drop_na=drop_na)


def _covariate(cells: pl.Series, notation: Notation, *, drop_na: bool) -> Array | Labels:
    """Numbers, flags or labels. A column of numbers with a flaw is an error, and never becomes labels."""
    with suppress(CellError):
        # Labels fail here, before the whole column is parsed in vain.
        as_numbers(cells.head(HEAD_ROWS), notation)
        return as_numbers(cells, notation)
    labels = as_labels(cells, drop_na=drop_na)
    words = {level.lower() for level in labels.levels[:1000]} - MISSING
    if words <= FLAG_WORDS.keys() and any(len(word) > 1 for word in words):
        return as_flags(cells).astype(float)
    are_bands = len(words) <= _MAX_BANDS and not any(map(marks_of, words))
    if are_bands or 2 * sum(map(is_value, words)) < len(words):
        return labels
    try:
        return as_numbers(cells, notation)
    except CellError as error:
        hint = " To read the column as labels, give one of its levels in `baselines`."
        raise CellError(error.detail + hint, error.index) from None
