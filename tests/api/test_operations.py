import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import thetahat
from tests.api.expect import problem
from tests.api.servers import app_client, running_service, wait_until
from thetahat import cli
from thetahat.api.settings import Settings, variable

COIN = {"model": "bernoulli", "observations": "HTT"}


def requests_counted(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == "thetahat_requests_total"]
    return {
        (sample.labels["route"], sample.labels["status"], sample.labels["code"]): sample.value for sample in samples
    }


def test_settings_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("THETAHAT_API_KEYS", "one, two,")
    monkeypatch.setenv("THETAHAT_MAX_ROWS", "7")
    monkeypatch.setenv("THETAHAT_PORT", "tcp://service:80")
    settings = Settings()
    assert (settings.api_keys, settings.limits["rows"]) == (("one", "two"), 7)
    assert (settings.host, settings.port) == ("127.0.0.1", 8000)


def test_a_bad_setting_is_named(monkeypatch, capsys):
    monkeypatch.setenv("THETAHAT_FIT_SLOTS", "0")
    with pytest.raises(SystemExit):
        cli.main(["serve", "--port", "70000"])
    assert re.search("--port: .*THETAHAT_FIT_SLOTS: ", capsys.readouterr().err)


def test_the_manual_lists_every_setting_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    listed = dict(re.findall(r"^\| `(THETAHAT_\w+)` \| (.*?) \|", manual, re.MULTILINE))
    defaults = {variable(name): field.default for name, field in Settings.model_fields.items()}
    assert listed == {name: "none" if value == () else f"`{value}`" for name, value in defaults.items()}


def test_keys():
    with app_client(api_keys="one,two") as client:
        for wrong in ("", "Bearer", "Bearer on", "Bearer one,two", "Basic one", "one", "Bearer é"):
            refused = client.post("/v1/fit", json=COIN, headers={"authorization": wrong.encode()})
            problem(refused, 401, "unauthorized")
            assert refused.headers["www-authenticate"] == "Bearer"
        for right in ("Bearer one", "bearer two"):
            assert client.post("/v1/fit", json=COIN, headers={"authorization": right}).status_code == 200
        open_paths = {
            path for path in client.get("/openapi.json").json()["paths"] if client.get(path).status_code != 401
        }
        assert open_paths == {"/healthz"}
        assert client.get("/docs").status_code == 200


def test_cors_is_off_unless_origins_are_set(client):
    origin = {"origin": "https://app.example"}
    assert "access-control-allow-origin" not in client.post("/v1/fit", json=COIN, headers=origin).headers
    with app_client(cors_origins="https://app.example", api_keys="one") as keyed:
        asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
        assert keyed.options("/v1/fit", headers=origin | asking).status_code == 200
        assert keyed.post("/v1/fit", headers=origin).headers["access-control-allow-origin"] == origin["origin"]
        assert (
            "access-control-allow-origin" not in keyed.get("/healthz", headers={"origin": "https://b.example"}).headers
        )


def test_request_ids(client):
    def answered(sent):
        return client.get("/nowhere", headers={"x-request-id": sent}).headers["x-request-id"]

    assert answered("trace-1.a") == "trace-1.a"
    made = {answered(unsafe) for unsafe in ("", '"} <b>', "x" * 200)}
    assert len(made) == 3
    assert all(re.fullmatch("[0-9a-f]{16}", each) for each in made)


def test_logs_are_json_and_hold_no_data(server):
    with server.client(headers={"x-request-id": "logged"}) as client:
        client.post("/v1/fit", json={"model": "normal", "observations": [987654.25, 987655.25]})
        client.post("/v1/fit", json={"model": "gamma", "observations": [-987654.25, 1]})
        client.post("/v1/fit", content=b"987654", headers={"content-type": "multipart/form-data; boundary=x"})
        client.get("/987654?x=987654")
    wait_until(lambda: server.log.read_text().count('"logged"') == 4)
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert [line["status"] for line in lines if line.get("request_id") == "logged"] == [200, 422, 400, 404]
    assert "987654" not in str([{**line, "time": "", "seconds": "", "request_id": ""} for line in lines])


def test_a_bug_is_logged_without_its_message(client, monkeypatch, capsys):
    def fail(**request):
        raise KeyError(request["observations"])

    monkeypatch.setattr(thetahat, "fit", fail)
    response = client.post("/v1/fit", json=COIN)
    assert response.headers["x-request-id"] in problem(response, 500, "internal_error")["detail"]
    log = capsys.readouterr().err
    assert "KeyError" in log
    assert "HTT" not in log + response.text


def test_metric_labels_are_bounded():
    with app_client() as client:
        for index in range(3):
            client.get(f"/nowhere/{index}")
            client.get(f"/v1/models/unknown{index}")
        assert requests_counted(client) == {
            ("other", "404", "not_found"): 3,
            ("/v1/models/{name}", "404", "not_found"): 3,
        }


def test_fits_side_by_side_equal_fits_alone(server):
    random = np.random.default_rng(4)
    requests = [
        {"model": model, "observations": random.gamma(3, 2, rows).tolist(), "quantiles": [0.9]}
        for model in ("weibull", "gamma", "normal")
        for rows in (40, 20_000, 20_000)
    ]
    with server.client() as client, ThreadPoolExecutor(6) as threads:

        def answer(request):
            return client.post("/v1/fit", json=request).raise_for_status().content

        assert list(threads.map(answer, requests * 2)) == list(map(answer, requests)) * 2


def test_workers_share_their_metrics_and_drain_on_sigterm():
    body = json.dumps(COIN).encode()
    head = "POST /v1/fit HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    with running_service(workers=2, upload_idle_seconds=60) as server:
        wait_until(lambda: server.log.read_text().count("Application startup complete") == 2)
        with server.client(headers={"connection": "close"}) as client, ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda _: client.post("/v1/fit", json=COIN), range(40)))
            wait_until(lambda: server.log.read_text().count('"/v1/fit"') == 40)
            assert [requests_counted(client)["/v1/fit", "200", ""] for _ in range(5)] == [40] * 5

        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            wait_until(lambda: "Waiting for connections to close" in server.log.read_text())
            connection.sendall(body)
            assert connection.makefile("rb").read().startswith(b"HTTP/1.1 200")
        assert server.process.wait(30) == 0
