"""What can go wrong. Each error has a stable `code` and a `detail` that says what to change."""

import difflib
from collections.abc import Iterable
from typing import ClassVar


class ThetahatError(ValueError):
    """`place` is the path to the value at fault, such as `("observations", 17)`; it may be empty."""

    code: ClassVar[str]

    def __init__(self, detail: str, *place: str | int) -> None:
        super().__init__(detail, *place)
        self.detail = detail
        self.place = place

    def __str__(self) -> str:
        return f"{'/'.join(map(str, self.place))}: {self.detail}" if self.place else self.detail


class InvalidRequest(ThetahatError):
    code = "invalid_request"


class UnknownModel(ThetahatError):
    code = "unknown_model"


class OutsideSupport(ThetahatError):
    code = "outside_support"


class NoMLE(ThetahatError):
    code = "no_mle"


class NotConverged(ThetahatError):
    code = "not_converged"


class DeadlineExceeded(ThetahatError):
    code = "deadline_exceeded"


class TooLarge(ThetahatError):
    code = "too_large"


def quoted(text: object, limit: int = 60) -> str:
    """A user's text, cut short and escaped, for use in a message."""
    whole = str(text)
    return repr(whole if len(whole) <= limit else whole[:limit] + "...")


def suggestion(wrong: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` names, or else lists them."""
    names = list(known)
    if nearest := difflib.get_close_matches(str(wrong)[:60].lower(), names[:1000], n=3, cutoff=0.6):
        return f"Did you mean {' or '.join(map(quoted, nearest))}?"
    return f"Choose from: {', '.join(name[:60] for name in names[:50])}." if names else "There are none to choose from."
