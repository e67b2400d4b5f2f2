from tests.api.expect import pointers, problem
from thetahat.api.schemas.compare import CompareRequest
from thetahat.core.tasks.compare import CompareFields

HOURS = [12.5, 30.1, 44.0, 58.2, 71.9, 90.3, 120.0, 120.0]
MODELS = ["exponential", "weibull", {"mixture": "lognormal", "components": 5}]


def test_a_file_gives_the_same_ranking_as_json(client):
    running = [hours == 120 for hours in HOURS]
    request = {"observations": HOURS, "right_censored": running, "models": MODELS[:2], "criterion": "bic"}
    by_json = client.post("/v1/compare", json=request | {"replicates": 49}).json()
    table = "hours,running\n" + "".join(f"{hours},{flag}\n" for hours, flag in zip(HOURS, running, strict=True))
    form = {"observations": "hours", "right_censored": "running", "models": '["exponential", "weibull"]'}
    by_file = client.post("/v1/compare", files={"file": table}, data=form | {"criterion": "bic", "replicates": "49"})
    assert by_file.json() == by_json
    assert 0 < by_json["ranking"][0]["goodness_of_fit"]["anderson_darling"]["p_value"] <= 1
    assert "global" in by_json["ranking"][0]["solver"]


def test_a_model_with_no_fit_is_skipped_with_its_reason(client):
    (skipped,) = client.post("/v1/compare", json={"observations": HOURS, "models": MODELS}).json()["skipped"]
    assert (skipped["model"], skipped["code"]) == (MODELS[2], "no_mle")


def test_masses_are_not_ranked_against_densities(client):
    response = client.post("/v1/compare", json={"observations": [1, 2, 4], "models": ["poisson", "gamma"]})
    assert pointers(problem(response, 422, "invalid_request")) == ["/models/1"]


def test_too_many_simulated_rows_are_refused(client):
    request = {"observations": [1.5, 2.5], "weights": [2e6, 2e6], "replicates": 10_000}
    problem(client.post("/v1/compare", json=request), 413, "too_large")


def test_the_request_has_the_fields_of_the_library():
    assert set(CompareRequest.model_fields) == {"observations", *CompareFields.__optional_keys__}
