"""The service, assembled."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware

from thetahat.api import openapi, page, problems
from thetahat.api.admission import Admission
from thetahat.api.jobs import Shortcut
from thetahat.api.metrics import Metrics
from thetahat.api.middleware import BearerKeys, Observer
from thetahat.api.routes import catalogue, columns, compare, evaluation, fit, groups, operations, plot
from thetahat.api.settings import Settings

ROUTERS = [
    fit.router,
    groups.router,
    compare.router,
    evaluation.router,
    plot.router,
    columns.router,
    catalogue.router,
    operations.router,
    page.router,
]


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    app = FastAPIOffline(
        title="thetahat",
        version=version("thetahat"),
        summary="Maximum likelihood estimation: a verified maximum, or a plain reason why there is none.",
        license_info={"name": "MIT", "identifier": "MIT"},
        # Listed flat: `include_router` would add a level of matching to every request.
        routes=[route for router in ROUTERS for route in router.routes],
        exception_handlers=problems.HANDLERS,
        redirect_slashes=False,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        # Its logs would hold exception messages, which may quote the data.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.settings = settings
    app.state.metrics = metrics = Metrics()
    app.state.admission = Admission(settings, metrics)

    # From the innermost outwards.
    app.add_middleware(Shortcut, routes=app.routes)
    if settings.api_keys:
        app.add_middleware(BearerKeys, keys=settings.api_keys)
    app.add_middleware(Observer, metrics=metrics, log_requests=settings.log_level == "info")
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )

    def document() -> dict[str, Any]:
        if not app.openapi_schema:
            openapi.complete(FastAPI.openapi(app), app)
        return FastAPI.openapi(app)

    app.openapi = document  # type: ignore[method-assign]
    return app
