"""How much work one call may do. The library has no limits unless its caller sets a budget."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from thetahat.core.errors import DeadlineExceeded, TooLarge

Quantity = Literal["rows", "groups", "covariate_columns", "replicates", "cells", "simulated_rows", "formula_length"]
"""`cells` is rows x columns; `simulated_rows` is rows x replicates."""


@dataclass
class Budget:
    seconds: float = math.inf
    limits: Mapping[Quantity, int] = field(default_factory=dict)
    setting: Callable[[str], str] = str
    """Names the setting behind a limit (a `Quantity`, or "seconds"), for error messages."""
    cancelled: bool = False
    """Set from any thread to stop the work at its next check."""
    started: float = field(default_factory=time.monotonic)

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def check_time() -> None:
    """Stop if the deadline has passed or the caller has left. Every long loop calls this."""
    budget = _current.get()
    if budget is not None and (budget.cancelled or time.monotonic() - budget.started > budget.seconds):
        raise DeadlineExceeded(
            f"The computation passed its limit of {budget.seconds:g} s ({budget.setting('seconds')}). "
            "Send fewer rows or replicates, or ask for Wald intervals."
        )


def check_size(quantity: Quantity, amount: float, *place: str | int) -> None:
    """Refuse a job that is too large, before it starts."""
    budget = _current.get()
    if budget is not None and amount > (limit := budget.limits.get(quantity, math.inf)):
        raise TooLarge(
            f"This request needs {amount:,.0f} {quantity.replace('_', ' ')}; "
            f"the limit is {limit:,} ({budget.setting(quantity)}).",
            *place,
        )
