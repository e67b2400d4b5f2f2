"""What the library returns. The service sends these same objects, so their docstrings are its API docs."""

from typing import Any, ClassVar


class Result:
    """Base of every result. The settings are plain data, which lets Pydantic describe a result without an import."""

    __slots__ = ()
    __pydantic_config__: ClassVar[Any] = {
        "use_attribute_docstrings": True,
        "alias_generator": lambda name: name.rstrip("_"),
        "serialize_by_alias": True,
        "validate_by_name": True,
        "json_schema_serialization_defaults_required": True,
    }
