"""The frame that every plot shares: its size, colours, words and file."""

import io
import threading
import unicodedata
import warnings
from bisect import bisect_right
from itertools import accumulate
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from thetahat.core.results.fit import Fit
from thetahat.plots.scales import Scale

Format = Literal["svg", "png"]

FITTED, BAND, DATA, BARS = "#1f5fa8", "#1f6fc833", "#c2571a", "#f1d5c2"
INK, MUTED, GRID = "#1c2733", "#5a6775", "#e8ecf0"

_PIXELS_PER_INCH = 96
_FONT_SIZE = 9
CHARACTER = 7.4
"""About how many pixels wide a character is. Laying out by this costs far less than measuring the text."""
_MARGINS = {"right": 18, "top": 68, "bottom": 46}
_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK, "fontsize": _FONT_SIZE}
_SVG_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "thetahat"}
_rendering = threading.Lock()
"""matplotlib takes those settings only from its global table."""

# The warning would put characters of a user's label in the log. In an SVG the viewer's own fonts draw them.
warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from font|Matplotlib currently does not support")


def _width(character: str) -> float:
    if character in "MWmw@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.65 * CHARACTER
    return CHARACTER * (
        1.25 if character.isupper() or character in "<>=+^~#&" else 0.6 if character in " .,il" else 1.03
    )


def fitting(text: str, pixels: float) -> str:
    """`text`, cut to that width, and without the control characters that XML cannot hold."""
    ends = list(accumulate(map(_width, text), initial=0.0))
    cut = text if ends[-1] <= pixels else text[: max(bisect_right(ends, pixels - _width("…")) - 1, 1)] + "…"
    return "".join(character if character.isprintable() else " " for character in cut)


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _name(fit: Fit) -> str:
    if isinstance(fit.model, str):
        return f"{fit.model}, at its {fit.limit.model} limit" if fit.limit else fit.model
    if isinstance(component := fit.model.get("mixture"), str):
        return f"{fit.model['components']}-component {component} mixture"
    return "your formula"


class Chart:
    def __init__(self, width: int | None, height: int | None, label: str | None) -> None:
        self.width, self.label = width or 720, label
        self.height = height or max(round(self.width * 0.58), 320)
        self.figure = Figure((self.width / _PIXELS_PER_INCH, self.height / _PIXELS_PER_INCH), facecolor="white")
        self.axes = self.figure.add_axes((0, 0, 1, 1), axisbelow=True)
        self.axes.spines[["top", "right"]].set_visible(False)
        self.axes.spines[["left", "bottom"]].set_color("#b4bec9")
        self.axes.tick_params(length=0, pad=5, labelsize=_FONT_SIZE, labelcolor=MUTED)
        self.axes.grid(color=GRID, linewidth=0.8)
        self.inner_height = self.height - _MARGINS["top"] - _MARGINS["bottom"]
        self._left, self._facts = 0.0, ""

    def title(self, what: str, fit: Fit, *remarks: str) -> None:
        text = fitting(f"{what}: {_name(fit)}", self.width * 0.8)
        self._write(4, 16, text, fontsize=_FONT_SIZE + 1, fontweight="bold")
        self._facts = "; ".join([f"n = {fit.n:,.10g}", *remarks])

    def remark(self, text: str) -> None:
        self._facts += f"; {text}"

    def x_axis(self, scale: Scale, name: str) -> None:
        self.axes.set_xscale("function", functions=(scale.forward, scale.inverse))
        self.axes.set_xlim(scale.low, scale.high)
        pixels = self.width - 90
        span = float(scale.forward(scale.high) - scale.forward(scale.low))
        ticks, labels = scale.ticks(10)
        for most in range(9, 0, -1):
            gap = np.diff(scale.forward(np.array(ticks))).min(initial=span) / span * pixels
            if gap >= CHARACTER * (2 + max([3, *map(len, labels)])):
                break
            # One label alone would not show the scale, so the outer two are the least.
            fewer = scale.ticks(most)
            ticks, labels = fewer if len(fewer[0]) > 1 else ([ticks[0], ticks[-1]], [labels[0], labels[-1]])
        self.axes.set_xticks(ticks, labels)
        self.axes.xaxis.set_minor_locator(NullLocator())
        self.axes.set_xlabel(fitting(name, pixels - CHARACTER * len(scale.note)) + scale.note, labelpad=6, **_TEXT)

    def y_axis(self, scale: Scale, name: str) -> None:
        self.axes.set_yscale("function", functions=(scale.forward, scale.inverse))
        self.axes.set_ylim(scale.low, scale.high)
        # The labels show a warp well enough, and a name has little room here.
        note = scale.note.removeprefix(scale.warp)
        name = fitting(name, self.inner_height + 40 - CHARACTER * len(note)) + note
        self.y_labels(*scale.ticks(max(min(self.inner_height // 26, 10), 2)), name)

    def y_labels(self, ticks: list[float], labels: list[str], name: str | None) -> None:
        self.axes.set_yticks(ticks, labels, parse_math=False)
        self.axes.yaxis.set_minor_locator(NullLocator())
        self._left = min(12 + max((sum(map(_width, label)) for label in labels), default=0), self.width / 2)
        if name:
            self.axes.set_ylabel(fitting(name, self.inner_height + 40), labelpad=6, **_TEXT)
            self._left += 22

    def _write(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x / self.width, 1 - y / self.height, text, **_TEXT | style)

    def finished(self) -> Figure:
        self._write(4, 34, fitting(self._facts, self.width), color=MUTED)
        longest = max((len(label.get_text()) for label in self.axes.get_xticklabels()), default=0)
        right = max(_MARGINS["right"], CHARACTER * longest / 2)
        inner = self.width - self._left - right, self.inner_height
        self.axes.set_position(
            (self._left / self.width, _MARGINS["bottom"] / self.height, inner[0] / self.width, inner[1] / self.height)
        )
        self.figure.legend(
            loc="upper left",
            bbox_to_anchor=(4 / self.width, 1 - 44 / self.height),
            ncols=4,
            frameon=False,
            fontsize=_FONT_SIZE,
            labelcolor=INK,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.2,
            handletextpad=0.5,
            columnspacing=1.2,
        )
        return self.figure


def rendered(figure: Figure, format: Format) -> bytes:
    """Equal figures give equal bytes. A PNG has twice the pixels each way, for sharp screens."""
    file = io.BytesIO()
    metadata = {"Date": None, "Creator": None} if format == "svg" else {"Software": None}
    with _rendering, matplotlib.rc_context(_SVG_SETTINGS), np.errstate(all="ignore"):
        figure.savefig(file, format=format, dpi=2 * _PIXELS_PER_INCH, metadata=metadata)
    return file.getvalue()
