"""Covariates as a design matrix that the solver can trust: centred, scaled, and of full rank."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.data.columns import label_text, number
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Sample
from thetahat.core.errors import InvalidRequest, quoted, suggestion

_PROBE_ROWS = 4_000
_DEPENDENT = 1e-9
"""A column counts as dependent when the others leave less than this share of it."""


@dataclass
class Design:
    names: list[str]
    """`intercept`, then a name for each numeric covariate and for each level but the baseline."""
    levels: dict[str, list[str] | None]
    """Each covariate's levels, baseline first, or None if it holds numbers."""
    centres: Array
    """What is taken from each named column before `basis` applies. It is 0 for the intercept."""
    spans: Array
    """How far each named column reaches from its centre."""
    basis: Array
    """(working columns, named columns): the solver's columns are this times the centred ones."""
    dependent: dict[str, list[str]]
    """Columns that are combinations of others, and those others. Their coefficients are set to 0."""

    @property
    def width(self) -> int:
        return len(self.basis)

    @property
    def confounded(self) -> set[str]:
        """The coefficients that the data do not determine."""
        return {name for column, others in self.dependent.items() for name in (column, *others)}

    def forms(self) -> Array:
        """Row j: coefficient j as a linear form in the working coefficients."""
        forms = self.basis.T.copy()
        forms[0] -= self.basis @ self.centres
        return forms

    def form_at(self, point: Any, *place: str | int) -> Array:
        """The linear predictor at these covariates, as a linear form in the working coefficients."""
        if not isinstance(point, Mapping):
            raise InvalidRequest("Expected a map from covariates to values.", *place)
        for name in point:
            if name not in self.levels:
                raise InvalidRequest(f"{quoted(name)} is no covariate. {suggestion(name, self.levels)}", *place, name)
        row = [1.0]
        for name, levels in self.levels.items():
            if (value := point.get(name)) is None:
                raise InvalidRequest(f"Give a value for the covariate {quoted(name)}.", *place)
            if levels is None:
                row.append(float(value) if isinstance(value, bool) else number(value, *place, name))
            else:
                level = _level(value, levels, *place, name)
                row += [float(level == other) for other in levels[1:]]
        return np.asarray(self.basis @ (np.array(row) - self.centres))


def _level(value: Any, levels: list[str], *place: str | int) -> str:
    if (level := label_text(value)) not in levels:
        raise InvalidRequest(f"The data have no level {quoted(level)}. {suggestion(level, levels)}", *place)
    return level


def _ordered_levels(sample: Sample, baselines: Mapping[str, Any]) -> dict[str, dict[str, int] | None]:
    """For each covariate of labels: its levels that occur, baseline first, and their codes."""
    labelled = [name for name, levels in sample.covariates.items() if levels is not None]
    for name in baselines:
        if name not in labelled:
            detail = f"{quoted(name)} is no covariate of labels. {suggestion(name, labelled)}"
            raise InvalidRequest(detail, "baselines", name)
    ordered: dict[str, dict[str, int] | None] = {}
    for name, levels in sample.covariates.items():
        ordered[name] = None
        if levels is not None:
            present = np.flatnonzero(np.bincount(sample.rows.columns[f"covariate {name}"]))
            check_size("covariate_columns", len(present) - 1, "covariates", name)
            codes = dict(sorted((label_text(levels[code]), code) for code in present.tolist()))
            first = _level(baselines[name], list(codes), "baselines", name) if name in baselines else next(iter(codes))
            ordered[name] = {first: codes[first]} | codes
    return ordered


def _is_well_conditioned(matrix: Array) -> bool:
    gram = matrix @ matrix.T
    size = np.sqrt(np.diag(gram))
    return bool(size.min() > 0 and np.linalg.eigvalsh(gram / np.outer(size, size))[0] > 1e-3)


def _whitening(matrix: Array, names: list[str], shifts: Array) -> tuple[Array, dict[str, list[str]]]:
    """A basis of orthogonal columns that span those of `matrix`, and the columns that add nothing to earlier ones.

    `shifts` is what centring took from each column.
    """
    rounding = np.spacing(abs(shifts))
    triangle = np.zeros((0, len(matrix)))
    for start in range(0, matrix.shape[1], 20_000):
        check_time()
        triangle = linalg.qr(np.vstack([triangle, matrix[:, start : start + 20_000].T]), mode="raw")[1]
    kept, dependent = [0], {}
    directions = triangle[:, :1] / np.linalg.norm(triangle[:, 0])
    for j in range(1, len(names)):
        rest = triangle[:, j] - directions @ (directions.T @ triangle[:, j])
        rest -= directions @ (directions.T @ rest)
        if np.linalg.norm(rest) > (_DEPENDENT + 10 * rounding[: j + 1].max()) * np.linalg.norm(triangle[:, j]):
            kept.append(j)
            directions = np.column_stack([directions, rest / np.linalg.norm(rest)])
        else:
            parts = np.linalg.lstsq(triangle[:, kept], triangle[:, j])[0]
            parts[0] += shifts[j] - parts @ shifts[kept]
            parts[0] *= abs(parts[0]) > 1e-9 * abs(shifts[j])
            dependent[names[j]] = [names[i] for i, part in zip(kept, parts, strict=True) if abs(part) > 1e-6]
    basis = np.zeros((len(kept), len(names)))
    basis[:, kept] = linalg.solve_triangular(directions.T @ triangle[:, kept], np.eye(len(kept))).T
    basis[0] = np.eye(len(names))[0]
    return basis, dependent


def with_design(sample: Sample, baselines: Mapping[str, Any]) -> tuple[Sample, Design]:
    """`sample` with a column `design` in place of its covariates."""
    rows, ordered = sample.rows, _ordered_levels(sample, baselines)
    sources: list[tuple[str, Array, int | None]] = []
    for name, codes in ordered.items():
        column = rows.columns[f"covariate {name}"]
        if codes is None:
            sources.append((name, column, None))
        else:
            sources += [(f"{name}={level}", column, code) for level, code in list(codes.items())[1:]]
    names = ["intercept", *(name for name, _, _ in sources)]
    check_size("covariate_columns", len(sources), "covariates")
    check_size("cells", len(names) * rows.size, "covariates")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InvalidRequest(f"Two coefficients would be named {quoted(twice)}. Rename that covariate.", "covariates")

    matrix = np.empty((len(names), rows.size))
    matrix[0] = 1
    centres, spans, stride = np.zeros(len(names)), np.ones(len(names)), max(rows.size // _PROBE_ROWS, 1)
    for j, (name, column, code) in enumerate(sources, start=1):
        values = column if code is None else np.equal(column, code, out=matrix[j], casting="unsafe")
        low, high = values.min(), values.max()
        if max(-low, high) > 1e150:
            raise InvalidRequest("This covariate passes 1e150. Rescale it.", "covariates", name)
        centres[j] = np.clip(values[::stride].mean(), low, high)
        spans[j] = max(high - centres[j], centres[j] - low) or 1.0
        np.multiply(np.subtract(values, centres[j], out=matrix[j]), 1 / spans[j], out=matrix[j])

    basis, dependent = np.eye(len(names)), dict[str, list[str]]()
    if not _is_well_conditioned(matrix[:, ::stride].copy()) and not (stride > 1 and _is_well_conditioned(matrix)):
        basis, dependent = _whitening(matrix, names, centres / spans)
        matrix = basis @ matrix
        largest = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))[:, None]
        matrix /= largest
        basis /= largest
    levels = {name: None if codes is None else list(codes) for name, codes in ordered.items()}
    columns = {name: column for name, column in rows.columns.items() if not name.startswith("covariate ")}
    design = Design(names, levels, centres, spans, basis / spans, dependent)
    return sample.with_rows(Rows(columns | {"design": matrix}, rows.weights, rows.offsets)), design
