"""A multipart body to a request: `file` is the table, and the data fields name its columns."""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

import pydantic_core
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from thetahat.api.problems import Locate, Refusal
from thetahat.api.schemas.base import SHORT_LIST, Schema
from thetahat.api.schemas.fit import COLUMN_FIELDS
from thetahat.core.errors import InvalidRequest

REPEATABLE = ("observations", "covariates")
READING_FIELDS: dict[str, dict[str, Any]] = {
    "sheet": {"type": "string", "description": "The sheet of a workbook to read."},
    "decimal": {
        "type": "string",
        "enum": ["point", "comma"],
        "description": "The decimal mark. Needed only where the file leaves it in doubt, as in `1,234`.",
    },
}
"""The fields that only a form has, with their schemas."""

_MAX_FIELD_BYTES = 2**20
_PIECE_BYTES = 2**18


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
        parser = FormParser("multipart/form-data", keep, keep, lambda: ended.append(True), boundary, config=in_memory)
        # Given all at once, the parser would make one more copy of the whole file.
        for start in range(0, len(body), _PIECE_BYTES):
            parser.write(body[start : start + _PIECE_BYTES])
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
        if get_origin(kind) is Annotated:
            return is_text(get_args(kind)[0])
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

    reading: dict[str, Any] = {}
    options: dict[str, Any] = {"observations": []}
    for name, values in form.fields.items():
        reading[name] = values if name in REPEATABLE else _only(values, name)
        if name in COLUMN_FIELDS:
            options[name] = {} if name == "covariates" else []
        elif name not in READING_FIELDS:
            options[name] = _option(schema, name, reading.pop(name))
    # With empty columns, so that a mistake in the form is found before the file is read.
    request = schema.model_validate(options)
    reading |= {name: value for name, value in request.arguments().items() if name not in COLUMN_FIELDS}
    table = tables.read_table(form.file, sheet=reading.get("sheet"))
    return request.model_copy(update=tables.data_fields(table, reading)), table.locate
