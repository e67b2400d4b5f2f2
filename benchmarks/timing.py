"""How the library's benchmarks take a time, and say what they ran on."""

import os
import platform
import re
import time
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_limits

PATIENCE = 1.0
"""Seconds for which a call is repeated."""


def best_time(call, patience=PATIENCE):
    """The least seconds that `call` takes on one thread, and its answer.

    It is repeated for `patience` seconds, and three times unless that takes ten times as long.
    """
    times, spent = [], 0.0
    with threadpool_limits(1):
        while not times or spent < (patience if len(times) >= 3 else 10 * patience):
            started = time.perf_counter()
            answer = call()
            times.append(time.perf_counter() - started)
            spent += times[-1]
    return min(times), answer


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def is_chosen(name, filters):
    """A filter that starts with `=` is a whole name; any other is a part of one."""
    name = name.lower()
    return not filters or any(word.lower() in name or word.lower() == f"={name}" for word in filters)


def machine(*packages):
    """The hardware, and the versions of Python, of the library and of `packages`."""
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    names = dict.fromkeys(("thetahat", "numpy", "scipy", *packages))
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in names)
    hardware = f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {platform.system()}"
    return f"{hardware}; one thread. Python {platform.python_version()}, {versions}."
