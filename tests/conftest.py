"""Fixtures for any test of the service. For other settings, use `app_client` or `running_service` directly."""

import pytest

from tests.api.servers import app_client, running_service


@pytest.fixture(scope="session")
def client():
    """An httpx client on the app, in this process."""
    with app_client() as client:
        yield client


@pytest.fixture(scope="session")
def server():
    """A real uvicorn process on loopback: `server.url`, `server.client()`, `server.log`."""
    with running_service() as server:
        yield server
