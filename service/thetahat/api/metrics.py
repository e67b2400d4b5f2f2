"""Prometheus metrics. No label holds text from a request, so there are few series whatever is sent."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

SHARED_DIRECTORY = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that names where workers keep their counts. prometheus_client reads it on import."""
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 30)


class Metrics:
    """Counters and histograms only: unlike gauges, they stay right when a worker is killed."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "thetahat_requests", "Requests answered.", ["route", "status", "code"], registry=registry
        )
        self._seconds = Histogram(
            "thetahat_request_seconds", "From headers to answer.", ["route"], buckets=_BUCKETS, registry=registry
        )
        self.queue_seconds = Counter("thetahat_queue_seconds", "Time waited for a slot.", ["lane"], registry=registry)
        self.busy_seconds = Counter("thetahat_busy_seconds", "Time spent in a slot.", ["lane"], registry=registry)
        self._series: dict[tuple[str, int, str], tuple[Counter, Histogram]] = {}

    def count_request(self, route: str, status: int, code: str, seconds: float) -> None:
        key = route, status, code
        if key not in self._series:
            self._series[key] = self._requests.labels(*key), self._seconds.labels(route)
        requests, durations = self._series[key]
        requests.inc()
        durations.observe(seconds)

    def exposition(self) -> bytes:
        """The totals over all workers."""
        if SHARED_DIRECTORY not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
