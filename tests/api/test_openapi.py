import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from thetahat import cli
from thetahat.api.schemas.fit import FitRequest
from thetahat.core.tasks.fields import FitFields

FILE = Path(__file__).parents[2] / "openapi" / "openapi.json"
DOCUMENT = json.loads(FILE.read_text())
EXAMPLES = [
    pytest.param(path, example["value"], id=f"{path} {name}")
    for path, operations in DOCUMENT["paths"].items()
    if "post" in operations
    for name, example in operations["post"]["requestBody"]["content"]["application/json"].get("examples", {}).items()
]


def test_the_file_is_current(tmp_path, client):
    cli.main(["openapi", str(tmp_path / "openapi.json")])
    assert (tmp_path / "openapi.json").read_text() == FILE.read_text(), "Run: thetahat openapi openapi/openapi.json"
    assert client.get("/openapi.json").json() == DOCUMENT


def test_every_field_is_described():
    schemas = DOCUMENT["components"]["schemas"]
    fields = {(name, key): field for name in schemas for key, field in schemas[name].get("properties", {}).items()}
    # A field that is a named type may take that type's description.
    described = {f"#/components/schemas/{name}" for name in schemas if "description" in schemas[name]}
    assert [
        at for at, field in fields.items() if "description" not in field and field.get("$ref") not in described
    ] == []


def test_every_operation_has_a_chosen_id_and_every_post_an_example():
    operations = [operation for methods in DOCUMENT["paths"].values() for operation in methods.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names)
    assert all(name.isalpha() for name in names)
    posts = {path for path, methods in DOCUMENT["paths"].items() if "post" in methods}
    assert posts == {example.values[0] for example in EXAMPLES}


@pytest.mark.parametrize(("path", "example"), EXAMPLES)
def test_examples_run_and_their_answers_fit_the_schema(client, path, example):
    response = client.post(path, json=example)
    assert response.status_code == 200, response.text
    media_type = response.headers["content-type"].partition(";")[0]
    documented = DOCUMENT["paths"][path]["post"]["responses"]["200"]["content"][media_type]
    if media_type == "application/json":
        jsonschema_rs.validate(documented["schema"] | {"components": DOCUMENT["components"]}, response.json())


def test_a_request_has_the_fields_of_the_library():
    assert set(FitRequest.model_fields) == {"model", "observations", *FitFields.__optional_keys__}


def test_the_docs_load_nothing_from_elsewhere(client):
    page = client.get("/docs").text
    assert "//" not in page
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert links
    assert all(client.get(link).status_code == 200 for link in links)


def test_heavy_libraries_load_only_on_first_use():
    script = """
import sys, thetahat
assert not {"fastapi", "starlette", "pydantic"} & set(sys.modules)
import thetahat.cli
assert not {"polars", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
