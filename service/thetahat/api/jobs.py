"""The path of every request that computes: bytes -> schema -> the library -> response."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Any, get_type_hints

from fastapi import Header
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from thetahat.api import problems
from thetahat.api.admission import SMALL_BODY, Admission
from thetahat.api.body import Body
from thetahat.api.json_body import parse_json
from thetahat.api.middleware import header
from thetahat.api.problems import Refusal
from thetahat.api.schemas.base import Schema
from thetahat.api.schemas.fit import DataRequest
from thetahat.api.settings import Settings
from thetahat.api.uploads import parse_form, read_upload
from thetahat.core.caching import cached_property
from thetahat.core.errors import ThetahatError

JSON, MULTIPART = "application/json", "multipart/form-data"

Accept = Annotated[str, Header(include_in_schema=False)]
"""The type of an endpoint's optional `accept` parameter."""


class JobRoute(APIRoute):
    """A POST route with limits, admission, a deadline and problem responses. To add one:

        router = APIRouter(route_class=JobRoute)

        @router.post("/v1/thing", operation_id="thing")
        def thing(request: ThingRequest) -> Thing:
            return thetahat.thing(**request.arguments())

    The endpoint is a plain function of `request`, and of `accept: Accept = ""` if it wants that header. It may be run
    twice, so it has no side effects. It returns its response model, or a `Response`. If the request is a
    `DataRequest`, the route also takes a file.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        parameters = get_type_hints(endpoint)
        self.schema: type[Schema] = parameters["request"]
        self.media_types = (JSON, MULTIPART) if issubclass(self.schema, DataRequest) else (JSON,)
        self._wants_accept = "accept" in parameters
        self.app = self._serve

    def is_tiny(self, request: Any) -> bool:
        """Whether to try this small request on the event loop. True only for work that checks its budget often."""
        return False

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        state = scope["app"].state
        try:
            response = await self._respond(scope, receive, state.settings, state.admission)
        except (Refusal, ThetahatError) as error:
            response = problems.answer(error, scope)
        await response(scope, receive, send)

    async def _respond(self, scope: Scope, receive: Receive, settings: Settings, admission: Admission) -> Response:
        is_upload = self._media_type(scope) == MULTIPART
        declared_size = int(header(scope, b"content-length") or 0)
        body = Body(receive, declared_size, settings)
        while not body.complete and max(body.size, declared_size) <= SMALL_BODY:
            await body.read_chunk()

        if not body.complete or body.size > SMALL_BODY:
            if is_upload:
                return await admission.run_large(lambda: self._answer_upload(scope, body.take), body)
            return await admission.run_large(lambda: self._answer(scope, self._read_json(body, settings)), body)
        if is_upload:
            content = body.take()
            return await admission.run_small(lambda: self._answer_upload(scope, lambda: content), body)
        request = self._read_json(body, settings)
        if self.is_tiny(request) and (response := await admission.run_inline(lambda: self._answer(scope, request))):
            return response
        return await admission.run_small(lambda: self._answer(scope, request), body)

    def _media_type(self, scope: Scope) -> str:
        media_type = header(scope, b"content-type").partition(b";")[0].strip().lower().decode("latin-1")
        if media_type not in self.media_types:
            raise Refusal("unsupported_media_type", f"Set the Content-Type header to {' or '.join(self.media_types)}.")
        if header(scope, b"content-encoding").lower() not in (b"", b"identity"):
            raise Refusal("unsupported_media_type", "Send the body uncompressed, with no Content-Encoding.")
        if scope["query_string"]:
            raise Refusal("invalid_request", "This route takes no query parameters. Put every field in the body.")
        return media_type

    def _read_json(self, body: Body, settings: Settings) -> Schema:
        try:
            return self.schema.model_validate(parse_json(body.take(), settings.max_json_values))
        except ValidationError as error:
            raise problems.from_validation(error) from None

    def _answer_upload(self, scope: Scope, content: Callable[[], bytes]) -> Response:
        try:
            request, locate = read_upload(self.schema, parse_form(content(), header(scope, b"content-type")))
        except ValidationError as error:
            raise problems.from_validation(error) from None
        with problems.placed_in_file(locate):
            return self._answer(scope, request)

    def _answer(self, scope: Scope, request: Schema) -> Response:
        accept = {"accept": header(scope, b"accept").decode("latin-1")} if self._wants_accept else {}
        answer = self.endpoint(request=request, **accept)
        # A warning would quote the answer in the log.
        return (
            answer if isinstance(answer, Response) else Response(self._to_json(answer, warnings=False), 200, None, JSON)
        )

    @cached_property
    def _to_json(self) -> Callable[..., bytes]:
        return TypeAdapter(self.response_model).serializer.to_json


class Shortcut:
    """Hands a job straight to its route. The router's layers would be a sixth of what a small fit spends on HTTP."""

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self.app, self._jobs = app, {route.path: route for route in routes if isinstance(route, JobRoute)}

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope.get("method") == "POST" and (route := self._jobs.get(scope["path"])):
            scope["route"] = route
            return route.app(scope, receive, send)
        return self.app(scope, receive, send)


def preferred(accept: str, *offered: str) -> str:
    """The one of the `offered` media types that an Accept header ranks highest; the first, on a tie."""
    quality: dict[str, float] = {}
    for entry in accept.lower().split(","):
        media_range, *parameters = (part.strip() for part in entry.split(";"))
        weight = next((parameter[2:] for parameter in parameters if parameter.startswith("q=")), "1")
        try:
            quality[media_range] = float(weight)
        except ValueError:
            continue

    def rank(media_type: str) -> tuple[float, int]:
        ranges = (media_type, media_type.partition("/")[0] + "/*", "*/*")
        return next(((quality[name], -vagueness) for vagueness, name in enumerate(ranges) if name in quality), (0, 0))

    return max(offered, key=rank)
