"""Each limit, set low, at its value and just past it. benchmarks/load_limits.py tries the defaults."""

import json

import pytest

from tests.api.expect import problem
from tests.api.servers import app_client


def numbers(rows):
    return [float(row * row % 17) for row in range(rows)]


def normal(rows, **fields):
    return {"model": "normal", "observations": numbers(rows), **fields}


def levels(count):
    return normal(60, covariates={"site": [f"s{row % count}" for row in range(60)]})


def formula(length):
    return normal(20, derived={"same": "mean".ljust(length)})


def bootstrap(rows, replicates):
    return normal(rows, interval_method="bootstrap", replicates=replicates)


def grouped(count):
    return normal(60, groups=[row % count for row in range(60)])


@pytest.mark.parametrize(
    ("setting", "limit", "within", "past"),
    [
        ("max_rows", 50, normal(50), normal(51)),
        ("max_rows", 30_000, normal(30_000), normal(30_001)),
        ("max_cells", 100_000, normal(30_000, weights=[1.0] * 30_000), normal(60_000, weights=[1.0] * 60_000)),
        ("max_groups", 5, grouped(5), grouped(6)),
        ("max_covariate_columns", 5, levels(5), levels(7)),
        ("max_replicates", 200, bootstrap(20, 200), bootstrap(20, 201)),
        ("max_simulated_rows", 4000, bootstrap(20, 200), bootstrap(21, 200)),
        ("max_formula_length", 40, formula(40), formula(41)),
        ("max_json_values", 100, normal(90), normal(101)),
    ],
)
def test_a_refusal_names_its_setting(setting, limit, within, past):
    route = "/v1/fit/groups" if "groups" in within else "/v1/fit"
    with app_client(**{setting: limit}) as client:
        assert client.post(route, json=within).status_code == 200
        assert f"THETAHAT_{setting.upper()}" in problem(client.post(route, json=past), 413, "too_large")["detail"]


def test_long_lists_of_numbers_are_not_counted_as_json_values():
    with app_client(max_json_values=100) as client:
        assert client.post("/v1/fit", json=normal(30_000)).status_code == 200


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("limit", [1000, 100_000])
def test_body_size(limit, chunked):
    def post(size):
        text = json.dumps(normal(9)).ljust(size).encode()
        content = iter([text[:500], text[500:]]) if chunked else text
        return client.post("/v1/fit", content=content, headers={"content-type": "application/json"})

    with app_client(max_body_bytes=limit) as client:
        assert post(limit).status_code == 200
        assert "THETAHAT_MAX_BODY_BYTES" in problem(post(limit + 1), 413, "too_large")["detail"]


def test_rows_of_a_file():
    with app_client(max_rows=4) as client:
        response = client.post("/v1/fit", data={"model": "normal"}, files={"file": b"x\n1\n2\n3\n4\n5\n"})
        assert "THETAHAT_MAX_ROWS" in problem(response, 413, "too_large")["detail"]


def test_deadline():
    with app_client(max_seconds=1e-6) as client:
        response = client.post("/v1/fit", json=bootstrap(200, 1000))
        assert "THETAHAT_MAX_SECONDS" in problem(response, 422, "deadline_exceeded")["detail"]
