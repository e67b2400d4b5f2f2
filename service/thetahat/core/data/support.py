"""Whether the data could have come from a support at all."""

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere
from thetahat.core.calculus.domain import Support
from thetahat.core.data.observed import censoring_range, is_complete
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT, Sample
from thetahat.core.errors import InvalidRequest, OutsideSupport, ThetahatError


def _outside(rows: Rows, support: Support) -> Array:
    x = rows.x
    bad: Array = np.zeros(rows.size, dtype=bool) if support.circular else ~support.contains(x)
    if support.discrete:
        bad |= (x != np.floor(x)) | (x > rows.columns.get("trials", np.inf))
    return bad


def _unseen(rows: Rows, support: Support) -> Array:
    below, above = rows.columns.get("truncated_below", -np.inf), rows.columns.get("truncated_above", np.inf)
    bad: Array = (rows.x <= below if support.discrete else rows.x < below) | (rows.x > above)
    return bad


def _impossible(rows: Rows, support: Support) -> Array:
    if "censoring" not in rows.columns:
        return _outside(rows, support) | _unseen(rows, support)
    low, high = censoring_range(rows, support)
    too_low = high < support.lower if support.discrete else high <= support.lower
    empty = (low >= high) | too_low | (low >= rows.columns.get("trials", support.upper))
    return np.where(rows.columns["censoring"] == EXACT, _outside(rows, support) | _unseen(rows, support), empty)


def _plainly_inside(rows: Rows, support: Support) -> bool:
    """A test that costs two passes, and that most data pass."""
    if support.discrete or "truncated_below" in rows.columns or "truncated_above" in rows.columns:
        return False
    above_floor = support.lower == -np.inf or everywhere(rows.minimum > support.lower)
    return above_floor and (support.upper == np.inf or everywhere(rows.maximum < support.upper))


def _explained(row: Rows, support: Support, model: str, position: int) -> ThetahatError:
    x, place = row.x.item(), ("observations", position)
    allowed = "whole numbers from 0 to `trials`" if "trials" in row.columns else str(support)
    if not is_complete(row) and "censoring" in row.columns and row.columns["censoring"].item() != EXACT:
        detail = f"This censored row leaves no possible value: {model} takes {allowed}, inside any truncation window."
        return OutsideSupport(detail, *place)
    if not anywhere(_outside(row, support)):
        detail = (
            f"{x:g} is outside its truncation window (X > truncated_below, X <= truncated_above), so it was not seen."
        )
        return InvalidRequest(detail + " Correct the value or the window.", *place)
    cure = "Correct it, or choose another model."
    if not support.discrete and x == support.lower:
        cure = "If it means 'too small to measure', censor it: send the detection limit, with `left_censored`."
    elif not support.discrete and x == support.upper:
        cure = "If it was rounded, censor it: send the last value that can be told from it, with `right_censored`."
    return OutsideSupport(f"{x:.15g} is outside the support of {model}, which takes {allowed}. {cure}", *place)


def support_errors(sample: Sample, support: Support, model: str) -> dict[int, ThetahatError]:
    """For each group that holds an impossible row, an error that names its first."""
    if _plainly_inside(sample.compact, support) or not anywhere(_impossible(sample.compact, support)):
        return {}
    rows = sample.rows
    bad = np.flatnonzero(_impossible(rows, support))
    groups, first = np.unique(np.searchsorted(rows.offsets, bad, side="right") - 1, return_index=True)
    return {
        group: _explained(rows.take(np.array([row]), np.array([0, 1])), support, model, sample.position(row))
        for group, row in zip(groups.tolist(), bad[first].tolist(), strict=True)
    }
