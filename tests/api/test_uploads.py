import io
import json
import tempfile

import polars as pl
import pytest

from tests.api.expect import pointers, problem

FANS = b"hours,running,plant,load\n410,no,A,1\n620,no,B,2\n900,yes,A,1\n350,no,B,4\n770,no,A,2\n900,yes,B,1\n"
HOURS, RUNNING = [410, 620, 900, 350, 770, 900], [False, False, True, False, False, True]
FORM = {"model": "weibull", "observations": "hours", "right_censored": "running"}
REQUEST = {"model": "weibull", "observations": HOURS, "right_censored": RUNNING}


def upload(client, fields, content=FANS, route="/v1/fit"):
    return client.post(route, data=fields, files={"file": ("fans.csv", content)})


def same(uploaded, posted):
    assert uploaded.status_code == posted.status_code == 200, (uploaded.text, posted.text)
    assert uploaded.json() == posted.json()


def test_a_file_gives_the_same_answer_as_json(server):
    options = {"quantiles": [0.1], "confidence": 0.9, "fixed": {"shape": 2}}
    form = FORM | {name: json.dumps(value) for name, value in options.items()} | {"bound": "lower", "weights": ""}
    with server.client() as client:
        same(upload(client, form), client.post("/v1/fit", json=REQUEST | options | {"bound": "lower"}))


def test_covariates_repeat(client):
    covariates = {"plant": list("ABABAB"), "load": [1, 2, 1, 4, 2, 1]}
    form = {"model": "normal", "observations": "hours", "covariates": list(covariates), "baselines": '{"plant": "B"}'}
    request = {"model": "normal", "observations": HOURS, "covariates": covariates, "baselines": {"plant": "B"}}
    same(upload(client, form), client.post("/v1/fit", json=request))


def test_observations_repeat_for_a_multivariate_model(client):
    fit = upload(client, {"model": "multivariate_normal", "observations": ["hours", "load"]}).json()
    assert fit["estimate"]["mean[2]"] == pytest.approx(11 / 6)


def test_a_model_as_json_text(client):
    model = {"log_density": "log(r) - r * x", "parameters": {"r": {"lower": 0}}, "support": {"lower": 0}}
    fit = upload(client, {"model": json.dumps(model), "observations": "hours"}).json()
    assert fit["estimate"]["r"] == pytest.approx(6 / sum(HOURS))
    assert fit["model"] == model


def test_groups_from_parquet(client):
    parquet = io.BytesIO()
    pl.read_csv(FANS).write_parquet(parquet)
    same(
        upload(client, FORM | {"groups": "plant"}, parquet.getvalue(), "/v1/fit/groups"),
        client.post("/v1/fit/groups", json=REQUEST | {"groups": list("ABABAB")}),
    )


def test_decimal_settles_a_doubt(client):
    content = b'x\n"1,234"\n"3,234"\n'
    assert upload(client, {"model": "normal", "decimal": "comma"}, content).json()["estimate"]["mean"] == pytest.approx(
        2.234
    )


def test_a_large_file_stays_off_the_disk(client, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/directory")
    fit = upload(client, {"model": "normal"}, b"x\n" + b"1.25\n3.75\n" * 200_000).json()
    assert (fit["n"], fit["estimate"]["mean"]) == (400_000, 2.5)


@pytest.mark.parametrize(
    ("cell", "code"), [(b"<5", "invalid_request"), (b"-5", "outside_support"), (b"", "invalid_request")]
)
def test_a_bad_cell_has_its_row_and_column(client, cell, code):
    body = problem(upload(client, FORM, FANS.replace(b"350", cell)), 422, code)
    assert [(fault["row"], fault["column"]) for fault in body["errors"]] == [(5, "hours")]
    assert "Row 5" in body["detail"]


def test_a_bad_cell_of_one_group_has_its_row_and_column(client):
    fits = upload(client, FORM | {"groups": "plant"}, FANS.replace(b"350", b"-5"), "/v1/fit/groups").json()
    assert fits["groups"] == ["A"]
    assert fits["errors"]["B"]["errors"][0]["row"] == 5


@pytest.mark.parametrize(
    "fields",
    [
        {"weight": "load"},
        {"groups": "plant"},
        {"quantiles": "0.1,0.9"},
        {"model": ["normal", "gamma"]},
        {"weights": "nope"},
    ],
)
def test_a_bad_field_is_named(client, fields):
    assert pointers(problem(upload(client, FORM | fields), 422, "invalid_request")) == [f"/{next(iter(fields))}"]


@pytest.mark.parametrize("files", [[("table", FANS)], [("file", FANS), ("file", FANS)]])
def test_there_must_be_one_file(client, files):
    assert pointers(problem(client.post("/v1/fit", data=FORM, files=files), 422, "invalid_request")) == ["/file"]


@pytest.mark.parametrize("damage", ["cut short", "no boundary", "another boundary"])
def test_a_broken_form_is_never_half_read(client, damage):
    request = client.build_request("POST", "/v1/fit", data=FORM, files={"file": FANS})
    content, media_type = request.read(), request.headers["content-type"]
    if damage == "cut short":
        content = content[: content.index(b"770")]
    else:
        media_type = "multipart/form-data" + ("" if damage == "no boundary" else "; boundary=x")
    problem(client.post("/v1/fit", content=content, headers={"content-type": media_type}), 400, "malformed_body")
