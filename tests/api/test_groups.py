import csv
import io

import jsonschema_rs
import pytest

from tests.api.expect import problem
from thetahat.api.jobs import preferred

REQUEST = {
    "model": "normal",
    "observations": [1, 10, 2, 14, 6, 7, 7],
    "groups": ["=b", "a", "=b", "a", "=b", "same", "same"],
    "quantiles": [0.9],
    "probabilities_at": [5],
    "derived": {"twice": "2 * mean"},
    "bound": "lower",
}


def test_columns_and_errors(client):
    fits = client.post("/v1/fit/groups", json=REQUEST).json()
    assert fits["groups"] == ["=b", "a"]
    assert fits["n"] == [3, 2]
    assert fits["status"] == ["maximum"] * 2
    assert fits["estimate"]["mean"] == pytest.approx([3, 12])
    assert fits["derived"]["twice"]["value"] == pytest.approx([6, 24])
    assert fits["intervals"]["mean"]["upper"] == [None, None]
    assert {label: error["code"] for label, error in fits["errors"].items()} == {"same": "no_mle"}


def test_the_answer_has_exactly_the_documented_fields(client):
    components = client.get("/openapi.json").json()["components"]
    for schema in components["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False
    schema = {"$ref": "#/components/schemas/GroupFits", "components": components}
    jsonschema_rs.validate(schema, client.post("/v1/fit/groups", json=REQUEST).json())


@pytest.mark.parametrize("labels", [[1, 2], [True, False], [0.5, 1.5], [10**30, 10**30 + 1], ["é", '"']])
def test_labels_come_back_as_sent(client, labels):
    request = {"model": "poisson", "observations": [1, 2, 3, 4], "groups": labels * 2}
    assert client.post("/v1/fit/groups", json=request).json()["groups"] == labels


def test_csv(client):
    response = client.post("/v1/fit/groups", json=REQUEST, headers={"accept": "text/csv"})
    assert response.headers["content-type"].startswith("text/csv")
    rows = list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert len(rows) == 4
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_groups_are_required(client):
    problem(client.post("/v1/fit/groups", json={"model": "normal", "observations": [1, 2]}), 422, "invalid_request")


@pytest.mark.parametrize(
    ("accept", "wanted"),
    [
        ("", "application/json"),
        ("*/*", "application/json"),
        ("text/html", "application/json"),
        ("text/csv, */*", "text/csv"),
        ("TEXT/*", "text/csv"),
        ("text/csv;q=0.5, application/json", "application/json"),
        ("text/csv;q=0, */*", "application/json"),
        ("text/csv;q=x", "application/json"),
    ],
)
def test_accept_header(accept, wanted):
    assert preferred(accept, "application/json", "text/csv") == wanted
