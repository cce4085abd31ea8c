"""The statements' charts as figures."""

import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from claimloop.plurals import counted
from claimloop.report.figures import coverage_key, over_time
from claimloop.report.panels import Panels
from claimloop.report.sheets import GREY, WARNING, WIDTH, Sheet, in_percent, numbers, printable, watermark
from claimloop.report.styles import FILLS, STYLES

_LABELS, _RIGHT, _GAP, _BELOW, _LINE = 1.75, 0.25, 0.33, 0.45, 0.115  # inches
_CHARS_PER_INCH = 19


def figure(chart: Panels) -> Figure:
    return _balance(chart) if chart.kind == "balance" else _grid(chart)


def _grid(chart: Panels) -> Figure:
    parts, timed, top = chart.parts, chart.kind == "time", chart.top
    columns = 2 if len(parts) == 4 else min(len(parts), 3)
    rows, names = -(-len(parts) // columns), [] if timed else _names(parts[0])
    left = max([0.55, *(0.25 + len(name) / _CHARS_PER_INCH for name in names)])
    width = (WIDTH - left - _RIGHT + _GAP) / columns - _GAP
    height = 1.15 if timed else 0.19 * parts[0].height + 0.1
    chars = int(_CHARS_PER_INCH * width)
    abouts = [
        textwrap.wrap(printable(part["about"][0]), chars, max_lines=3, placeholder="…") for part in parts
    ]
    lines = max(map(len, abouts)) + bool(chart.cautions)
    pitch = height + _LINE * lines + 0.55
    notes = [*chart.notes, *(coverage_key(chart.period, chart.data) if timed else [])]
    sheet = Sheet(chart.title, chart.cautions, notes, rows * pitch + 0.12)
    for number, (part, about) in enumerate(zip(parts, abouts, strict=True)):
        row, column = divmod(number, columns)
        axes = sheet.axes(left + column * (width + _GAP), _BELOW + (rows - 1 - row) * pitch, width, height)
        state = part["state"][0]
        _above(axes, printable(part["panel"][0], int(0.75 * chars)), lines + 0.2, size=7.5, weight="bold")
        _above(axes, "\n".join(about), lines - len(about), size=6.5, color=GREY)
        if state not in (None, "calibrated"):
            _above(axes, state.upper(), 0, size=6.5, color=WARNING)
        watermark(axes, state, min(30, 8 * width))
        axes.tick_params(labelsize=7, labelleft=not column)
        if timed:
            over_time(axes, chart.period, {"": part}, ticks=8 // columns + 1)
            axes.set_ylim(0, top)
        else:
            _ranges(axes, part, "value", "low", "high")
            axes.set_xlim(0, top)
            axes.set_yticks(range(len(names) * (not column)), [] if column else names)
        scale = axes.yaxis if timed else axes.xaxis
        in_percent(scale, 4 if columns > 1 else 6)
        scale.grid(True)
    return sheet.figure


def _names(part: pl.DataFrame) -> list[str]:
    """Where the shares are of each group's own statements, with their number."""
    return [
        printable(name, 24) + (f" ({total:,})" if state else "")
        for name, total, state in part.select("group", "total", "state").iter_rows()
    ]


def _balance(chart: Panels) -> Figure:
    outlets = chart.data.unique("outlet", keep="first", maintain_order=True)
    sides, places = chart.data.partition_by("side"), np.arange(outlets.height)
    height, legend_rows = 0.36 * outlets.height + 0.1, -(-len(sides) // 3)
    sheet = Sheet(chart.title, chart.cautions, chart.notes, _BELOW + height + 0.22 + 0.18 * legend_rows)
    bars, done = sheet.axes(_LABELS, _BELOW, 2.45, height), np.zeros(outlets.height)
    for side, (fill, ink) in zip(sides, cycle(FILLS)):
        share = numbers(side, "value")
        drawn = bars.barh(places, share, 0.62, done, color=fill, edgecolor="white", linewidth=0.5)
        labels = [f"{part:.0%}" if part >= 0.12 else "" for part in share]
        bars.bar_label(drawn, labels, label_type="center", color=ink, size=6.5)
        done = done + share
    names = [f" {printable(side['side'][0], 24)}" for side in sides]
    look: dict[str, Any] = {"frameon": False, "handlelength": 1, "handletextpad": 0.2, "borderpad": 0}
    bars.legend(
        bars.containers,
        names,
        loc="lower left",
        bbox_to_anchor=(0, 1 + 0.24 / height),
        ncols=3,
        borderaxespad=0,
        **look,
    )
    bars.set(xlim=(0, 1), ylim=(outlets.height - 0.5, -0.5), yticks=[])
    in_percent(bars.xaxis, 2)
    for place, outlet in enumerate(outlets.iter_rows(named=True)):
        size = f"{counted(outlet['statements'], 'statement')}, {counted(outlet['articles'], 'article')}"
        at: dict[str, Any] = {"xy": (0, place), "textcoords": "offset points", "ha": "right"}
        bars.annotate(printable(outlet["outlet"], 24), xytext=(-6, 1), **at)
        bars.annotate(size, xytext=(-6, -7.5), size=6.3, color=GREY, **at)
    _above(bars, "What it quotes", 0, size=7.5, weight="bold")
    watermark(bars, outlets["state"][0], 20)
    most = max([2, *outlets["diversity_high"].drop_nulls().ceil()])
    for left, name, ends in [(4.55, "balance", (0, 1)), (5.8, "diversity", (1, most))]:
        axes = sheet.axes(left, _BELOW, 0.98, height)
        _ranges(axes, outlets, name, f"{name}_low", f"{name}_high")
        for place, value in enumerate(outlets[name]):
            words = "too few articles" if value is None else f"{value:.2f}"
            at = {"xy": (sum(ends) / 2 if value is None else value, place), "textcoords": "offset points"}
            axes.annotate(
                words, xytext=(0, -2 if value is None else 5), ha="center", size=6.3, color=GREY, **at
            )
        axes.set(xlim=ends, yticks=[])
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator(2 if name == "balance" else 4, integer=name != "balance")
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.grid(True)
        _above(axes, name.capitalize(), 0, size=7.5, weight="bold")
        watermark(axes, outlets["state"][0], 8.5)
    return sheet.figure


def _ranges(axes: Axes, rows: pl.DataFrame, *columns: str) -> None:
    """A row from the top down for each estimate, with its interval."""
    (value, low, high), places = (numbers(rows, name) for name in columns), np.arange(rows.height)
    axes.hlines(places, low, high, color=STYLES[0].color, alpha=0.25, linewidth=5.5)
    axes.plot(value, places, "o", color=STYLES[0].color, markersize=4, clip_on=False)
    axes.set_ylim(rows.height - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=5)


def _above(axes: Axes, text: str, lines: float, **look: Any) -> None:
    offset = (0, 3 + 72 * _LINE * lines)
    axes.annotate(text, (0, 1), offset, "axes fraction", "offset points", va="bottom", **look)
