"""The `thetahat` command."""

import argparse
import json
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from thetahat.api.app import create_app
from thetahat.api.server import serve
from thetahat.api.settings import Settings, variable

_SERVE_OPTIONS = {
    "host": (str, "the address to listen on"),
    "port": (int, "the port to listen on"),
    "workers": (int, "how many processes serve requests"),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="thetahat", description="Maximum likelihood estimation as a REST service.")
    parser.add_argument("--version", action="version", version=f"thetahat {version('thetahat')}")
    commands = parser.add_subparsers(dest="command", required=True)
    serving = commands.add_parser("serve", help="run the service", epilog="THETAHAT_* variables set everything else.")
    for name, (kind, meaning) in _SERVE_OPTIONS.items():
        default = Settings.model_fields[name].default
        serving.add_argument(f"--{name}", type=kind, help=f"{meaning} (default: {variable(name)}, or {default})")
    writing = commands.add_parser("openapi", help="write the OpenAPI document")
    writing.add_argument("file", nargs="?", type=Path, help="where to write it (default: standard output)")
    return parser


def openapi_text() -> str:
    return json.dumps(create_app(Settings.model_construct()).openapi(), indent=2) + "\n"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.command == "openapi":
        write = options.file.write_text if options.file else sys.stdout.write
        write(openapi_text())
        return
    given = {name: value for name in _SERVE_OPTIONS if (value := getattr(options, name)) is not None}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        faults = ((str(fault["loc"][0]), fault["msg"]) for fault in error.errors())
        parser.error("; ".join(f"{f'--{name}' if name in given else variable(name)}: {why}" for name, why in faults))
    serve(settings)


if __name__ == "__main__":
    main()
