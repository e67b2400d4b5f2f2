"""The base of every request, and the types of its fields."""

import math
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator
from typing_extensions import TypeAliasType

from thetahat.core.errors import InvalidRequest, quoted, suggestion

UNION_TAG = "\0"
"""Starts the tag of each member of a discriminated union, so that error pointers can leave the tag out."""


class Schema(BaseModel):
    """Nothing is retyped, numbers are finite, and an unknown field is an error."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, value: Any) -> Any:
        # Pydantic would list every unknown field, however many, and suggest nothing.
        if not isinstance(value, dict):
            raise InvalidRequest("Expected a JSON object.")
        known = field_names(cls)
        if not known.issuperset(value):
            wrong = next(name for name in value if name not in known)
            raise InvalidRequest(f"There is no field {quoted(wrong)}. {suggestion(wrong, sorted(known))}", wrong)
        return value

    def arguments(self) -> dict[str, Any]:
        """The fields that were sent, as keyword arguments for the library."""
        sent = self.model_fields_set
        return {name: _plain(value) for name, value in self.__dict__.items() if value is not None and name in sent}


@cache
def field_names(schema: type[Schema]) -> frozenset[str]:
    return frozenset(schema.model_fields)


def _plain(value: Any) -> Any:
    if type(value) in (str, np.ndarray):
        # The usual case, which `isinstance` of a Pydantic model is slow to rule out.
        return value
    if isinstance(value, Schema):
        return value.arguments()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) and len(value) <= SHORT_LIST and not {str, float}.issuperset(map(type, value)):
        return [_plain(item) for item in value]
    return value


SHORT_LIST = 1000
"""The most entries in a list or map that is not a column of data."""
Short = Field(max_length=SHORT_LIST, fail_fast=True)

_NUMBER = frozenset({float, int})
_LABEL = _NUMBER | {bool, str}
_NULL = type(None)
_WORDS = {float: "a number", int: "a number", bool: "a boolean", str: "a string", list: "a list", dict: "an object"}


def _check_value(value: Any, kinds: frozenset[type], expected: str, *place: int) -> Any:
    if type(value) not in kinds:
        raise InvalidRequest(f"Expected {expected}, not {_WORDS.get(type(value), 'null')}.", *place)
    if type(value) is float and not math.isfinite(value):
        raise InvalidRequest("Expected a finite number. Write a missing value as null.", *place)
    return value


def _check_entries(entries: list[Any], kinds: frozenset[type], expected: str, *place: int) -> Any:
    """Checks in bulk, and walks the list only where something may be at fault."""
    present = set(map(type, entries))
    if present == {float}:
        array = np.fromiter(entries, float, len(entries))
        if np.count_nonzero(np.isfinite(array)) == len(array):
            return array
    elif present <= kinds and present.isdisjoint((float, list)):
        return entries
    row_kinds = kinds - {list}
    for index, entry in enumerate(entries):
        if type(entry) is list and list in kinds:
            for position, value in enumerate(entry):
                _check_value(value, row_kinds, "a single value", *place, index, position)
        else:
            _check_value(entry, kinds, expected, *place, index)
    return entries


def _column(kinds: frozenset[type], expected: str, or_one: frozenset[type] = frozenset()) -> Callable[[Any], Any]:
    """A validator for a list of `kinds` and nulls; or for one value, of a kind in `or_one`."""
    with_null = kinds | {_NULL}

    def validate(value: Any) -> Any:
        if type(value) is list:
            return _check_entries(value, with_null, expected)
        if isinstance(value, np.ndarray):
            # Long lists of numbers or of booleans are parsed straight to arrays.
            if value.dtype.kind == "b" and bool not in kinds:
                _check_value(True, kinds, expected, 0)
            return value
        return _check_value(value, or_one, "a list, with a value for each row")

    return validate


def _typed(validate: Callable[[Any], Any], documented_as: Any) -> PlainValidator:
    return PlainValidator(validate, json_schema_input_type=documented_as)


_Label = float | bool | str
_A_LABEL = "a number, a boolean or a string"

Label = TypeAliasType("Label", Annotated[Any, _typed(lambda value: _check_value(value, _LABEL, _A_LABEL), _Label)])
Numbers = TypeAliasType("Numbers", Annotated[Any, _typed(_column(_NUMBER, "a number"), list[float | None])])
NumberOrNumbers = TypeAliasType(
    "NumberOrNumbers", Annotated[Any, _typed(_column(_NUMBER, "a number", _NUMBER), float | list[float | None])]
)
Flags = TypeAliasType(
    "Flags", Annotated[Any, _typed(_column(_NUMBER | {bool}, "true or false"), list[bool | Literal[0, 1] | None])]
)
Labels = TypeAliasType("Labels", Annotated[Any, _typed(_column(_LABEL, _A_LABEL), list[_Label | None])])
Observations = TypeAliasType(
    "Observations",
    Annotated[
        Any,
        _typed(
            _column(_LABEL | {list}, "a number, a label or a row", frozenset({str})),
            list[_Label | list[_Label | None] | None] | str,
        ),
    ],
)
Seed = Annotated[int, Field(ge=0, le=2**53 - 1)]
