"""The OpenAPI document: FastAPI's own, plus what `JobRoute` and the middleware do out of its sight."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from thetahat.api import problems
from thetahat.api.jobs import MULTIPART, JobRoute
from thetahat.api.middleware import needs_key
from thetahat.api.schemas.fit import COLUMN_FIELDS
from thetahat.api.schemas.problem import Problem
from thetahat.api.uploads import READING_FIELDS, text_fields

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_JOB_PROBLEMS = {
    400: "`malformed_body`: the body cannot be parsed.",
    408: "`request_timeout`: the upload stalled.",
    413: "`too_large`: past a limit, which `detail` names.",
    415: "`unsupported_media_type`.",
    422: "`invalid_request`, `unknown_model`, `outside_support`, `no_mle`, `not_converged` or `deadline_exceeded`.",
    503: "`overloaded`: send it again after `Retry-After`.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def complete(document: Json, app: FastAPI) -> None:
    schemas = document["components"]["schemas"]
    problem = TypeAdapter(Problem).json_schema(ref_template=_REFERENCE, mode="serialization")
    schemas.update(problem.pop("$defs"), Problem=problem)
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    document["components"]["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "Needed only if the operator has set keys."}
    }

    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            if "{" in path:
                _add_problem(operation, 404, "`not_found`.")
            if needs_key(path):
                operation["security"] = [{}, {"key": []}]
                _add_problem(operation, 401, "`unauthorized`: the operator has set keys, and none was sent.")
    for route in app.routes:
        if isinstance(route, JobRoute):
            _describe_job(route, document["paths"][route.path]["post"], schemas)
    document["components"]["schemas"] = dict(sorted(schemas.items()))


def _add_problem(operation: Json, status: int, description: str) -> None:
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}
    operation["responses"][str(status)] = {"description": description, "content": content}
    operation["responses"] = dict(sorted(operation["responses"].items()))


def _describe_job(route: JobRoute, operation: Json, schemas: Json) -> None:
    for status, description in _JOB_PROBLEMS.items():
        _add_problem(operation, status, description)
    operation["responses"]["503"]["headers"] = _RETRY_AFTER
    if MULTIPART in route.media_types:
        request_name = route.schema.__name__
        name = request_name.removesuffix("Request") + "Upload"
        schemas[name] = {"title": name, **_upload_schema(schemas[request_name], text_fields(route.schema))}
        operation["requestBody"]["content"][MULTIPART] = {"schema": {"$ref": _REFERENCE.format(model=name)}}


def _upload_schema(request: Json, text: frozenset[str]) -> Json:
    """The form that stands for a JSON request."""
    properties: Json = {
        "file": {
            "type": "string",
            "format": "binary",
            "contentMediaType": "application/octet-stream",
            "description": "The table: CSV, TSV, xlsx, Parquet or Arrow.",
        },
        **READING_FIELDS,
    }
    required = ["file", *(name for name in request["required"] if name != "observations")]
    properties |= {name: _form_field(name, field, name in text) for name, field in request["properties"].items()}
    for name, field in properties.items():
        if name not in required and "enum" not in field:
            # Swagger UI would otherwise fill each optional field with the word "string".
            properties[name] = {**field, "examples": [[] if field["type"] == "array" else ""]}
    return {
        "type": "object",
        "description": "The same request with its data in a file. An empty field counts as left out.",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _form_field(name: str, field: Json, is_text: bool) -> Json:
    meaning = field.get("description", "")
    if name == "covariates":
        return {"type": "array", "items": {"type": "string"}, "description": "The name of a column; repeat for each."}
    if name == "observations":
        meaning = "The name of a column; repeat for a multivariate model. A file with one usable column needs none."
        return {"type": "array", "items": {"type": "string"}, "description": meaning}
    if name in COLUMN_FIELDS:
        return {"type": "string", "description": f"The name of a column. {meaning}"}
    if name == "model":
        return {"type": "string", "description": f"{meaning} The last two are JSON text.", "examples": ["weibull"]}
    if is_text:
        return {**field.get("anyOf", [field])[0], "description": meaning}
    return {"type": "string", "description": f"JSON text. {meaning}"}
