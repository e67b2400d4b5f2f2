"""Long columns take another path than short ones. It must read what the standard library reads."""

import json
import math

import numpy as np
import pytest

from thetahat.api.json_body import parse_json
from thetahat.api.problems import Refusal

ROWS = 40_000
RANDOM = np.random.default_rng(3)
FLOATS = (RANDOM.normal(size=ROWS) * 10.0 ** RANDOM.integers(-300, 300, ROWS)).tolist()
WHOLE = RANDOM.integers(-(2**62), 2**62, ROWS).tolist()


def parsed(column, **layout):
    text = json.dumps({"observations": column, "covariates": {"a": column, "b": [1]}, "seed": 1}, **layout)
    body = parse_json(text.encode(), max_values=10**7)
    assert body["seed"] == 1
    assert body["covariates"]["b"] == [1]
    return body["observations"], body["covariates"]["a"]


@pytest.mark.parametrize("layout", [{}, {"separators": (",", ":")}, {"indent": 1}])
@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (FLOATS, "f"),
        (WHOLE, "i"),
        ([1] * ROWS + [0.5], "f"),
        ([1] * ROWS + [1e22], "f"),
        ([None] * ROWS + [2.5], "f"),
        ([True, False] * ROWS, "b"),
    ],
)
def test_plain_columns_become_exact_arrays(column, kind, layout):
    for array in parsed(column, **layout):
        assert array.dtype.kind == kind
        np.testing.assert_array_equal(array, [math.nan if value is None else value for value in column])


@pytest.mark.parametrize(
    "column",
    [
        *([1.5] * ROWS + [last] for last in (True, "2", [2], [], {}, "a,b" * ROWS, 2**53 + 1)),
        [1] * ROWS + [2**63],
        [1] * ROWS + [10**30],
        [1] * ROWS + [False],
        [True] * ROWS + [None],
        [2**53 + 1] * ROWS + [None],
        *([[1.5, 2]] * ROWS + [last] for last in ([1], [1, True], [1, "2"], [1, [2]], 1, None)),
        [[1.5, 2]] * ROWS + [[1.5]] * ROWS,
        [[[1.5]]] * ROWS,
        [[]] * ROWS,
        "HT" * ROWS,
    ],
)
def test_nothing_is_retyped_or_rounded(column):
    for values in parsed(column):
        assert json.dumps(values) == json.dumps(column)


@pytest.mark.parametrize("layout", [{}, {"indent": 1}])
def test_rows_of_numbers_become_a_matrix(layout):
    matrix = np.reshape(FLOATS, (-1, 4))
    observations, covariate = parsed(matrix.tolist(), **layout)
    assert isinstance(observations, np.ndarray)
    np.testing.assert_array_equal(observations, matrix)
    assert covariate == matrix.tolist()


@pytest.mark.parametrize("last", ["NaN", "1e999", "-Infinity"])
def test_a_late_non_finite_number_is_placed(client, last):
    text = f'{{"model": "normal", "observations": [{"1.5, " * ROWS}{last}]}}'
    response = client.post("/v1/fit", content=text, headers={"content-type": "application/json"})
    assert response.json()["errors"][0]["pointer"] == f"/observations/{ROWS}"


@pytest.mark.parametrize("ending", ["]}", ",1]}", "1 2]}", "01]}", "1]", "1]}x", "1.]}"])
def test_a_late_syntax_error_is_refused(ending):
    with pytest.raises(Refusal, match="malformed_body"):
        parse_json(f'{{"observations": [{"1.5," * ROWS}{ending}'.encode(), max_values=10**7)


@pytest.mark.parametrize(
    "template",
    [
        '{"covariates": {"weights": LIST}, "observations": LIST}',
        '{"observations": LIST, "observations": [1]}',
        '{"observations": [1], "weights": LIST, "observations": LIST}',
        '{"a\\"weights": LIST}',
        '{"fixed": {"trials": LIST}}',
        '[{"observations": LIST}]',
    ],
)
def test_a_long_list_keeps_its_place(template):
    text = template.replace("LIST", json.dumps(FLOATS))
    assert json.dumps(parse_json(text.encode(), 10**7), default=np.ndarray.tolist) == json.dumps(json.loads(text))


def test_a_syntax_error_in_a_long_list_is_placed_in_the_whole_body():
    with pytest.raises(Refusal) as refusal:
        parse_json(f'{{\n"model": "normal",\n"observations": [{"1.5," * ROWS}?]}}'.encode(), max_values=10**7)
    assert "line 3" in refusal.value.problem.detail


def test_a_byte_order_mark_is_passed_over():
    assert parse_json('{"seed": 1}'.encode("utf-8-sig"), max_values=10) == {"seed": 1}
