"""The page at `/`: static files that call the public API from the browser."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Response

from thetahat.api.problems import Refusal

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    # Plots arrive by POST, and are shown as images so that nothing in them can run.
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@cache
def _contents() -> dict[str, bytes]:
    folder = files(__name__) / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir() if PurePath(file.name).suffix in _MEDIA_TYPES}


def _served(name: str) -> Response:
    if name not in _contents():
        raise Refusal("not_found", "The page has no such file.")
    return Response(_contents()[name], media_type=_MEDIA_TYPES[PurePath(name).suffix], headers=_HEADERS)


@router.get("/")
async def page() -> Response:
    return _served("index.html")


@router.get("/page/{name}")
async def page_file(name: str) -> Response:
    return _served(name)
