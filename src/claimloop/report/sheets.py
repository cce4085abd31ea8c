"""What all figures share: a journal's page width, the words above and below the plot, and three formats."""

import re
import textwrap
import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text

from claimloop.report.results import NOT_FINDINGS

WIDTH = 7.0  # inches, like every length here
GREY, WARNING = "#555555", "#a32014"
_OTHER_SCRIPTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
]
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "claimloop",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "savefig.bbox": None,
}


def pictures(make: Callable[[], Figure]) -> dict[str, bytes]:
    """A figure as PNG, SVG and PDF."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["sans-serif", *(name for name in _OTHER_SCRIPTS if name in installed)]
    with mpl.rc_context(_SETTINGS | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, files = make(), {kind: BytesIO() for kind in _FORMATS}
        for text in figure.findobj(Text):
            text.set_fontfeatures(["-liga"])  # for one "fi", a PDF would embed the font a second time
        for kind, file in files.items():
            figure.savefig(file, format=kind, dpi=300, **_FORMATS[kind])
    return {kind: file.getvalue() for kind, file in files.items()}


class Sheet:
    """A figure with its words, and `room` between them. A layout engine would draw everything twice."""

    def __init__(self, title: str, cautions: Sequence[str], notes: Sequence[str], room: float) -> None:
        head = textwrap.wrap(printable(title), 82)
        foot = textwrap.wrap(printable(" ".join(notes)), 128)
        self._floor = 0.125 * len(foot)
        self._height = height = 0.25 + 0.18 * len(head) + 0.2 * len(cautions) + room + self._floor
        self.figure = figure = Figure(figsize=(WIDTH, height))
        inches: dict[str, Any] = {"transform": figure.dpi_scale_trans}
        figure.text(0.1, height - 0.1, "\n".join(head), size=10, va="top", **inches)
        figure.text(0.1, 0.08, "\n".join(foot), size=6.8, color=GREY, va="bottom", linespacing=1.3, **inches)
        for line, caution in enumerate(cautions):
            top = height - 0.14 - 0.18 * len(head) - 0.2 * line
            figure.text(0.1, top, caution, size=9, color=WARNING, va="top", **inches)

    def axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """`bottom` is measured from the foot of the room."""
        box = left / WIDTH, (self._floor + bottom) / self._height, width / WIDTH, height / self._height
        return self.figure.add_axes(box)


def watermark(axes: Axes, state: str | None, size: float = 30) -> None:
    """Across the plot itself, where cropping cannot remove it."""
    if state in NOT_FINDINGS:
        look: dict[str, Any] = {"color": WARNING, "alpha": 0.22, "ha": "center", "va": "center"}
        axes.text(0.5, 0.5, state.upper(), size=size, transform=axes.transAxes, **look)


def in_percent(scale: Axis, steps: int) -> None:
    scale.set_major_locator(ticker.MaxNLocator(steps, steps=[1, 2, 5, 10]))
    scale.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def numbers(rows: pl.DataFrame, column: str) -> np.ndarray:
    return rows[column].cast(pl.Float64).to_numpy()


def printable(text: str, most: int = 2_000) -> str:
    """Control characters would make an SVG unreadable."""
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text)
    return text if len(text) <= most else text[: most - 1] + "…"
