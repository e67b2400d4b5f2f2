"""A multipart body to a request: `file` is the table, and the data fields name its columns."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

import pydantic_core
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from thetahat.api.problems import Refusal
from thetahat.api.schemas.base import SHORT_LIST, Schema
from thetahat.api.schemas.fit import COLUMN_FIELDS
from thetahat.core.errors import InvalidRequest, ThetahatError

Locate = Callable[[ThetahatError], tuple[int | None, str | None]]
"""Finds the row and column of a file that an error is about."""

_MAX_FIELD_BYTES = 2**20


@dataclass
class Form:
    file: bytes
    fields: dict[str, list[str]]


def parse_form(body: bytes, content_type: bytes) -> Form:
    parts: dict[str, list[bytes]] = {}
    count, ended = 0, []

    def keep(part: Field | File) -> None:
        nonlocal count
        if (count := count + 1) > SHORT_LIST:
            raise InvalidRequest(f"A form may have at most {SHORT_LIST:,} fields.")
        content = part.file_object.getvalue() if isinstance(part, File) else part.value  # type: ignore[union-attr]
        # A browser sends the fields that were left empty too.
        if content or part.field_name == b"file":
            parts.setdefault(_text(part.field_name or b""), []).append(content or b"")

    try:
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        in_memory = {"MAX_MEMORY_FILE_SIZE": sys.maxsize}
        FormParser("multipart/form-data", keep, keep, lambda: ended.append(True), boundary, config=in_memory).write(
            body
        )
    except FormParserError:
        ended.clear()
    if not ended:
        raise Refusal("malformed_body", "The body is not complete multipart/form-data with the declared boundary.")
    files = parts.pop("file", [])
    if len(files) != 1:
        raise InvalidRequest("Send one table as `file`, as in `curl -F file=@data.csv`.", "file")
    return Form(files[0], {name: [_text(value, name) for value in values] for name, values in parts.items()})


def _text(content: bytes, *place: str) -> str:
    if len(content) > _MAX_FIELD_BYTES:
        raise InvalidRequest(f"A form field may hold at most {_MAX_FIELD_BYTES:,} bytes. Send data as `file`.", *place)
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise Refusal("malformed_body", "Form fields other than `file` must be UTF-8 text.") from None


@cache
def text_fields(schema: type[Schema]) -> frozenset[str]:
    """The fields that a form gives as they stand. The others are JSON text."""

    def is_text(kind: Any) -> bool:
        return kind is str or (get_origin(kind) is Literal and isinstance(get_args(kind)[0], str))

    return frozenset(
        name
        for name, field in schema.model_fields.items()
        if is_text(field.annotation) or (type(None) in (kinds := get_args(field.annotation)) and is_text(kinds[0]))
    )


def _only(values: list[str], name: str) -> str:
    if len(values) > 1:
        raise InvalidRequest("This field may be given only once.", name)
    return values[0]


def _option(schema: type[Schema], name: str, text: str) -> Any:
    is_family = name == "model" and not text.lstrip().startswith(("{", '"'))
    if is_family or name in text_fields(schema) or name not in schema.model_fields:
        return text
    try:
        return pydantic_core.from_json(text)
    except ValueError as error:
        raise InvalidRequest(f"In a form, this field is JSON text; but: {error}.", name) from None


def read_upload(schema: type[Schema], form: Form) -> tuple[Schema, Locate]:
    # Imported here, because polars takes longer to load than the rest of the service.
    from thetahat import tables

    fields = dict(form.fields)
    sheet = _only(fields.pop("sheet"), "sheet") if "sheet" in fields else None
    names: dict[str, Any] = {}
    options: dict[str, Any] = {"observations": []}
    for name, values in fields.items():
        if name == "covariates":
            names[name], options[name] = values, {}
        elif name in COLUMN_FIELDS:
            names[name], options[name] = _only(values, name), []
        else:
            options[name] = _option(schema, name, _only(values, name))
    # With empty columns, so that a mistake in the form is found before the file is read.
    request = schema.model_validate(options)
    context = {name: value for name, value in request.arguments().items() if name in ("model", "missing")}
    table = tables.read_table(form.file, sheet=sheet)
    columns = tables.data_fields(table, names | context)
    request = request.model_copy(update={name: columns[name] for name in COLUMN_FIELDS.intersection(columns)})
    return request, lambda error: table.locate(error.place) or (None, None)
