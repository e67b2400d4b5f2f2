"""Logs: one JSON object a line, on standard error. They never hold anything from a request's body."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson


def write_log(level: str, event: str, fields: dict[str, Any]) -> None:
    """Bypasses `logging`, whose records would cost a tenth of a small fit."""
    line = orjson.dumps({"time": datetime.now(UTC), "level": level, "event": event, **fields})
    sys.stderr.write(line.decode() + "\n")


def describe(error: BaseException) -> dict[str, Any]:
    """Its type and where it arose. Its message is left out, since that may quote the data."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"error": type(error).__name__, "traceback": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        fields = {"logger": record.name, "message": record.getMessage(), **(describe(error) if error else {})}
        write_log(record.levelname.lower(), "message", fields)


def logging_config(level: str) -> dict[str, Any]:
    """Sends the server's own messages to the same log. The readers of uploads are silenced: they quote their input."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"class": f"{__name__}.{_Handler.__name__}"}},
        "root": {"handlers": ["json"], "level": "ERROR"},
        "loggers": {"uvicorn": {"level": level.upper()}, "python_multipart": {"level": "CRITICAL"}},
    }
