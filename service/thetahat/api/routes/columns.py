"""A table's columns, for a client that lets its user choose among them."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from starlette.types import Scope

from thetahat.api.jobs import JSON, MULTIPART, JobRoute
from thetahat.api.middleware import header
from thetahat.api.schemas.base import SHORT_LIST
from thetahat.api.schemas.columns import ColumnsRequest, TableColumn, TableColumns
from thetahat.api.uploads import READING_FIELDS, parse_form
from thetahat.core.errors import InvalidRequest

_CELLS, _CELL_LENGTH = 5, 100
_EXAMPLES: dict[str, Any] = {
    "csv": {"summary": "Made-up lifetimes", "value": {"text": "hours,running\n412,no\n1500,yes\n"}}
}
_FORM = {
    "type": "object",
    "properties": {
        "file": {"type": "string", "format": "binary", "description": "CSV, TSV, xlsx, Parquet or Arrow."},
        "sheet": READING_FIELDS["sheet"] | {"examples": [""]},
    },
    "required": ["file"],
    "additionalProperties": False,
}


def _columns_of(content: bytes, sheet: str | None = None) -> TableColumns:
    from thetahat import tables

    table = tables.read_table(content, sheet=sheet)
    uses = Counter(table.columns)
    return TableColumns(
        [
            # A name that stands twice chooses nothing, but a position does.
            TableColumn(
                name if uses[name] == 1 else f"column_{index + 1}",
                [cell[:_CELL_LENGTH] for cell in table.sample(index)[:_CELLS]],
            )
            for index, name in enumerate(table.columns[:SHORT_LIST])
        ]
    )


class _TableRoute(JobRoute):
    """Its form holds a table whose columns nobody has named yet, so it is no `DataRequest`."""

    def _media_type(self, scope: Scope) -> str:
        is_form = header(scope, b"content-type").lower().startswith(MULTIPART.encode())
        return MULTIPART if is_form else super()._media_type(scope)

    def _answer_upload(self, scope: Scope, content: Callable[[], bytes]) -> Response:
        form = parse_form(content(), header(scope, b"content-type"))
        for name, values in form.fields.items():
            if name != "sheet" or len(values) > 1:
                raise InvalidRequest("This form takes `file`, and at most one `sheet`.", name)
        return Response(self._to_json(_columns_of(form.file, *form.fields.get("sheet", ()))), media_type=JSON)


router = APIRouter(route_class=_TableRoute, tags=["Files"])


@router.post(
    "/v1/columns",
    operation_id="listColumns",
    summary="List a table's columns",
    response_description="The columns.",
    openapi_extra={"requestBody": {"content": {MULTIPART: {"schema": _FORM}}}},
)
def list_columns(request: Annotated[ColumnsRequest, Body(openapi_examples=_EXAMPLES)]) -> TableColumns:
    """The names that the data fields of an upload can give, with each column's first cells."""
    return _columns_of(request.text.encode())
