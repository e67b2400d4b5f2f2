import json
import math

import numpy as np
import pytest
from scipy import stats

from tests.api.expect import pointers, problem

JSON = {"content-type": "application/json"}


def test_coin_on_a_real_server(server):
    with server.client() as client:
        fit = client.post("/v1/fit", json={"model": "bernoulli", "observations": "TTHTHTTH"}).json()
    assert fit["estimate"] == {"p": pytest.approx(3 / 8)}
    assert fit["log_likelihood"] == pytest.approx(3 * math.log(3 / 8) + 5 * math.log(5 / 8))
    assert fit["parameter_count"]["by_assumption"]["general"]["count"] == 255
    assert fit["solver"]["global"] is True
    assert fit["n"] == 8


@pytest.mark.parametrize("rows", [30, 30_000])
def test_censored_exponential_is_events_over_time(client, rows):
    hours = np.random.default_rng(1).exponential(50, rows)
    running = hours > 80
    hours = np.minimum(hours, 80)
    request = {"model": "exponential", "observations": hours.tolist(), "right_censored": running.tolist()}
    fit = client.post("/v1/fit", json=request).json()
    assert fit["estimate"]["rate"] == pytest.approx((~running).sum() / hours.sum(), rel=1e-8)


def test_gamma_matches_scipy(client):
    data = np.random.default_rng(2).gamma(3, 2, 200)
    shape, _, scale = stats.gamma.fit(data, floc=0)
    fit = client.post("/v1/fit", json={"model": "gamma", "observations": data.tolist()}).json()
    assert fit["estimate"] == pytest.approx({"shape": shape, "scale": scale}, rel=1e-7)


def test_null_means_left_out(client):
    request = {"model": "normal", "observations": [1, 2, 6]}
    with_nulls = request | {"weights": None, "confidence": None, "fixed": None}
    assert client.post("/v1/fit", json=with_nulls).content == client.post("/v1/fit", json=request).content


@pytest.mark.parametrize(
    ("fields", "code", "pointer", "cure"),
    [
        ({"observations": [1.5, math.nan]}, "invalid_request", "/observations/1", "null"),
        ({"observations": [1, 2, -math.inf]}, "invalid_request", "/observations/2", "finite"),
        ({"observations": [1, None, 3]}, "invalid_request", "/observations/1", "drop"),
        ({"observations": [1, True, 3]}, "invalid_request", "/observations/1", "number"),
        ({"observations": [1, 2, "3"]}, "invalid_request", "/observations/2", "number"),
        ({"observations": [1, {}, 3]}, "invalid_request", "/observations/1", "number"),
        ({"observations": [[1, 2], [3, math.nan]]}, "invalid_request", "/observations/1/1", "finite"),
        ({"observations": []}, "invalid_request", "/observations", ""),
        ({"observations": 3}, "invalid_request", "/observations", "list"),
        ({"model": "bernoulli", "observations": [0, 1, 2]}, "outside_support", "/observations/2", ""),
        ({"model": "weibul"}, "unknown_model", "/model", "weibull"),
        ({"model": None}, "invalid_request", "/model", "family"),
        ({"model": {"mixture": "normal", "components": "2"}}, "invalid_request", "/model/components", "integer"),
        (
            {"model": {"density": "1", "parameters": {"a": {"low": 0}}}},
            "invalid_request",
            "/model/parameters/a/low",
            "lower",
        ),
        ({"weight": [1, 1, 1]}, "invalid_request", "/weight", "weights"),
        ({"weights": [1, 1]}, "invalid_request", "/weights", "3"),
        ({"right_censored": [True, "no", False]}, "invalid_request", "/right_censored/1", "true or false"),
        ({"covariates": {"a/b": [1, [], 2]}}, "invalid_request", "/covariates/a~1b/1", "number"),
        ({"confidence": 95}, "invalid_request", "/confidence", "less than 1"),
        ({"fixed": {"mean": 10**400}}, "invalid_request", "/fixed/mean", "number"),
    ],
)
def test_bad_input_names_the_place_and_the_cure(client, fields, code, pointer, cure):
    text = json.dumps({"model": "normal", "observations": [1, 2, 6]} | fields)
    body = problem(client.post("/v1/fit", content=text, headers=JSON), 422, code)
    assert pointers(body) == [pointer]
    assert cure in body["detail"]


def test_no_maximum(client):
    problem(client.post("/v1/fit", json={"model": "normal", "observations": [2, 2, 2]}), 422, "no_mle")


@pytest.mark.parametrize("text", [b"", b'{"model": "normal",', b"\xff\xfe", b"[" * 100_000, b'{"a":' * 100_000])
def test_broken_json(client, text):
    problem(client.post("/v1/fit", content=text, headers=JSON), 400, "malformed_body")


@pytest.mark.parametrize(
    "fields",
    [
        {"weights": ["secret"] * 50_000},
        {"quantiles": ["secret"] * 1000},
        {"fixed": dict.fromkeys(map(str, range(1000)), "secret")},
        dict.fromkeys(map(str, range(50_000)), "secret"),
        {"x" * 100_000: "secret"},
    ],
)
def test_many_faults_get_a_short_answer_that_echoes_no_value(client, fields):
    response = client.post("/v1/fit", json={"model": "normal", "observations": [1, 2]} | fields)
    problem(response, 422, "invalid_request")
    assert len(response.content) < 2000
    assert "secret" not in response.text


@pytest.mark.parametrize(
    "headers", [{}, {"content-type": "application/x-www-form-urlencoded"}, JSON | {"content-encoding": "gzip"}]
)
def test_other_media_are_refused(client, headers):
    problem(client.post("/v1/fit", content=b"{}", headers=headers), 415, "unsupported_media_type")


def test_a_field_in_the_query_is_not_ignored(client):
    response = client.post("/v1/fit?confidence=0.9", json={"model": "normal", "observations": [1, 2]})
    problem(response, 422, "invalid_request")


def test_wrong_route_and_method(client):
    problem(client.get("/v1/fits"), 404, "not_found")
    response = client.get("/v1/fit")
    problem(response, 405, "method_not_allowed")
    assert response.headers["allow"] == "POST"


def test_catalogue(client):
    models = {model["name"]: model for model in client.get("/v1/models").json()["models"]}
    assert [parameter["name"] for parameter in models["weibull"]["parameters"]] == ["shape", "scale"]
    assert client.get("/v1/models/weibull").json() == models["weibull"]
    assert "weibull" in problem(client.get("/v1/models/weibul"), 404, "not_found")["detail"]
