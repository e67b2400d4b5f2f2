"""What the HTTP and load benchmarks share. They run on Linux, against servers that they start on loopback."""

import http.client
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import orjson

JSON = "application/json"


def as_json(**fields):
    """A request's body, with numpy arrays at full precision."""
    return orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY)


def as_form(file, **fields):
    """An upload's body and its content type."""
    request = httpx.Request("POST", "http://127.0.0.1", data=fields, files={"file": file})
    return request.read(), request.headers["content-type"]


@dataclass
class Answer:
    status: int
    content: bytes
    seconds: float

    def json(self):
        return json.loads(self.content)


class Connection:
    """A kept-alive client that costs far less than httpx, since it shares the cores with the server."""

    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def send(self, path, body=None, content_type=JSON):
        started = time.perf_counter()
        try:
            self._connection.request("GET" if body is None else "POST", path, body, {"Content-Type": content_type})
            response = self._connection.getresponse()
            return Answer(response.status, response.read(), time.perf_counter() - started)
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            return Answer(0, repr(error).encode(), time.perf_counter() - started)

    def succeed(self, path, body=None, content_type=JSON):
        answer = self.send(path, body, content_type)
        if answer.status != 200:
            raise RuntimeError(f"{answer.status}: {answer.content[:500]!r}")
        return answer


def megabytes(server, measure="VmRSS"):
    """The resident memory of a server with one worker: now, or with `VmHWM` at its peak."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) * 1024 / 1e6


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
