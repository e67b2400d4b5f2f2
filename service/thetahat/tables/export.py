"""Group fits as a CSV file that a spreadsheet opens safely."""

import io
from collections.abc import Iterator
from typing import Any

import polars as pl

from thetahat.core.arrays import Array
from thetahat.core.data.columns import label_text
from thetahat.core.results.groups import GroupFits, PredictionColumns

_RETYPED = r"^\s*[=+\-@'\uff1d\uff0b\uff0d\uff20]|^[\t\r\n]|^0\d|^\d{16,}$|^\d+[eE][-+]?\d+$"
"""What a spreadsheet would run as a formula, or damage by reading it as a number."""
_EMBEDDED_FORMULA = r"([;\t\r\n]\s*)([=+\-@])"
"""Where semicolons separate cells, a spreadsheet may ignore the quotes around a label and split it."""


def _as_text(cells: pl.Series) -> pl.Series:
    """A leading apostrophe makes a spreadsheet keep a cell as text."""
    return cells.str.replace_all(_EMBEDDED_FORMULA, "${1}'${2}").str.replace(_RETYPED, "'${0}")


def _estimates(name: str, columns: Any, main: str) -> Iterator[tuple[str, Array]]:
    """An estimated quantity's `main` field under its own name, and then its uncertainty."""
    yield name, getattr(columns, main)
    for part in ("standard_error", "lower", "upper", "method"):
        if hasattr(columns, part):
            yield f"{name}_{part}", getattr(columns, part)


def _distribution(prefix: str, source: GroupFits | PredictionColumns) -> Iterator[tuple[str, Array]]:
    for quantile in source.quantiles:
        yield from _estimates(f"{prefix}quantile[{label_text(quantile.probability)}]", quantile, "value")
    for point in source.probabilities_at:
        yield from _estimates(f"{prefix}probability_at[{label_text(point.value)}]", point, "probability")


def _results(fits: GroupFits) -> Iterator[tuple[str, Array]]:
    yield "status", fits.status
    yield "n", fits.n
    for name, estimate in fits.estimate.items():
        yield name, estimate
        if name in fits.standard_errors:
            yield f"{name}_standard_error", fits.standard_errors[name]
        if name in fits.intervals:
            yield from (
                (f"{name}_{part}", getattr(fits.intervals[name], part)) for part in ("lower", "upper", "method")
            )
    yield from _distribution("", fits)
    for name, derived in fits.derived.items():
        yield from _estimates(name, derived, "value")
    for number, prediction in enumerate(fits.predictions, 1):
        for name, parameter in prediction.parameters.items():
            yield from _estimates(f"prediction[{number}].{name}", parameter, "value")
        yield from _distribution(f"prediction[{number}].", prediction)
    yield from ((name, getattr(fits, name)) for name in ("log_likelihood", "aic", "aicc", "bic", "limit"))


def _series(values: Array) -> pl.Series:
    if values.dtype.kind in "fiu":
        numbers = pl.Series(values, dtype=pl.Float64)
        is_whole = bool(((numbers == numbers.round()) & (numbers.abs() < 2**53)).all())
        return numbers.cast(pl.Int64) if is_whole else numbers.set(~numbers.is_finite(), None)
    return pl.Series(values.tolist(), dtype=pl.String)


def groups_csv(fits: GroupFits) -> bytes:
    """A row for each group: first those fitted, then the others with their error's code as the status."""
    failures = fits.errors.values()
    results = [(name, _series(values)) for name, values in _results(fits)]
    columns = [
        ("group", _as_text(pl.Series([*map(label_text, fits.groups), *fits.errors], dtype=pl.String))),
        ("status", results[0][1].append(pl.Series([error.code for error in failures], dtype=pl.String))),
        *((name, values.extend_constant(None, len(failures))) for name, values in results[1:]),
        ("error", _as_text(pl.Series([None] * len(fits.groups) + [e.detail for e in failures], dtype=pl.String))),
    ]
    # The header is written as a row, because a user's names may repeat ours.
    header = _as_text(pl.Series([name for name, _ in columns]))
    output = io.BytesIO()
    pl.DataFrame([header.to_list()], orient="row").write_csv(output, include_header=False, include_bom=True)
    body = pl.DataFrame({str(index): values for index, (_, values) in enumerate(columns)})
    body.write_csv(output, include_header=False)
    return output.getvalue()
