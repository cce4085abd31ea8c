"""A chart as PNG, SVG and PDF, at a journal's page width."""

import re
import textwrap
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from claimloop.report.charts import Chart
from claimloop.report.results import NOT_FINDINGS
from claimloop.report.styles import STYLES, Style

_WIDTH, _PLOT_HEIGHT, _LEFT, _RIGHT = 7.0, 2.7, 0.75, 0.3  # inches
_GREY, _WARNING = "#555555", "#a32014"
_DAYS = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}
_OTHER_SCRIPTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
]
_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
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


def draw(chart: Chart, paths: Mapping[str, Path]) -> None:
    """Write the figure to each path, in the format that its key names."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["sans-serif", *(name for name in _OTHER_SCRIPTS if name in installed)]
    with mpl.rc_context(_SETTINGS | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(chart)
        for kind, path in paths.items():
            figure.savefig(path, format=kind, dpi=300, metadata=_UNDATED[kind])


def _figure(chart: Chart) -> Figure:
    data = chart.data if "group" in chart.data else chart.data.with_columns(group=pl.lit(""))
    lines = {_printable(key[0], 28): rows for key, rows in data.group_by("group", maintain_order=True)}
    lines = lines if len(lines) == data["group"].n_unique() else _numbered(data)
    title = textwrap.wrap(_printable(chart.title), 82)
    notes = textwrap.wrap(_printable(" ".join([*chart.notes, *_key(chart)])), 128)
    legend_rows = -(-len(lines) // 3) if chart.period and "group" in chart.data else 0
    above = 0.25 + 0.18 * len(title) + 0.2 * bool(chart.caution) + 0.19 * legend_rows
    below = 0.6 + 0.125 * len(notes)
    plot_height = _PLOT_HEIGHT if chart.period else 0.4 * len(lines) + 0.3
    height, left = above + plot_height + below, _LEFT if chart.period or len(lines) < 2 else 1.9
    # Fixed margins: a layout engine would draw everything twice.
    figure = Figure(figsize=(_WIDTH, height))
    axes = figure.add_axes(
        (left / _WIDTH, below / height, 1 - (left + _RIGHT) / _WIDTH, plot_height / height)
    )
    inches: dict[str, Any] = {"transform": figure.dpi_scale_trans}
    figure.text(0.1, height - 0.1, "\n".join(title), size=10, va="top", **inches)
    figure.text(0.1, 0.08, "\n".join(notes), size=6.8, color=_GREY, va="bottom", linespacing=1.3, **inches)
    if chart.caution:
        figure.text(
            0.1, height - 0.14 - 0.18 * len(title), chart.caution, size=9, color=_WARNING, va="top", **inches
        )
    if data.height and (state := data["state"][0]) in NOT_FINDINGS:
        # Across the plot itself, where cropping cannot remove it.
        axes.text(
            0.5,
            0.5,
            state.upper(),
            size=30,
            color=_WARNING,
            alpha=0.22,
            ha="center",
            va="center",
            transform=axes.transAxes,
        )
    (_over_time if chart.period else _in_total)(axes, chart, lines)
    if legend_rows:
        keys = [Line2D([], [], **_look(style)) for style in STYLES[: len(lines)]]
        axes.legend(
            keys,
            [f" {name}" for name in lines],
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=3,
            frameon=False,
            handlelength=3.2,
            borderaxespad=0.2,
        )
    highest = np.nanmax([0.0, *_numbers(data, "value"), *_numbers(data, "high")])
    top = 1.06 * (highest or (0.01 if chart.quantity.denominator else 1))
    (axes.set_ylim if chart.period else axes.set_xlim)(0, top)
    scale = axes.yaxis if chart.period else axes.xaxis
    scale.set_label_text(
        _printable(chart.quantity.label, 44) + (f", by {chart.period}" if chart.period else "")
    )
    scale.set_major_locator(
        ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=not chart.quantity.denominator)
    )
    scale.set_major_formatter((lambda y, _: f"{100 * y:g}%") if chart.quantity.denominator else "{x:,.0f}")
    scale.grid(True)
    return figure


def _numbered(data: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Names that differ only beyond the cut."""
    groups = data.partition_by("group")
    return {f"{n}. {_printable(rows['group'][0], 25)}": rows for n, rows in enumerate(groups, 1)}


def _key(chart: Chart) -> list[str]:
    if not chart.period:
        return []
    coverage, counted = chart.data["coverage"], chart.data["matches"].is_not_null()
    found = {
        f"Hollow: a partial {chart.period}.": (coverage == "partial").any(),
        "Hatched: no data.": (coverage == "no data").any(),
        "Dotted: not run.": (coverage == "not run").any(),
        "A break in a line: nothing to divide by.": (counted & chart.data["value"].is_null()).any(),
    }
    return [note for note, applies in found.items() if applies]


def _over_time(axes: Axes, chart: Chart, lines: dict[str, pl.DataFrame]) -> None:
    if not lines:
        return
    width, periods = _DAYS[chart.period or "day"], next(iter(lines.values()))
    days = dates.date2num(periods["period"].to_numpy())
    jumps = np.flatnonzero(np.diff(days) > 1.5 * width) + 1  # the calendar omits very long gaps
    x = np.insert(days, jumps, days[jumps] - width)
    for style, rows in zip(STYLES, lines.values(), strict=False):
        y, low, high, partial = (
            np.insert(
                _numbers(rows.with_columns(hollow=pl.col("coverage") == "partial"), name), jumps, np.nan
            )
            for name in ("value", "low", "high", "hollow")
        )
        alone = np.isnan(np.r_[np.nan, y[:-1]]) & np.isnan(np.r_[y[1:], np.nan])
        axes.fill_between(x, low, high, color=style.color, alpha=0.18, linewidth=0)
        if alone.any():
            axes.vlines(x[alone], low[alone], high[alone], color=style.color, alpha=0.25, linewidth=4)
        marked = (alone | (np.arange(len(x)) % -(-len(x) // 60) == 0) & (len(x) <= 60 or len(lines) > 1)) & (
            partial == 0
        )
        axes.plot(
            x,
            y,
            **_look(style, linewidth=1.2 if len(x) < 200 else 0.7),
            markevery=marked,
            clip_on=False,
        )
        hollow = _look(style, linestyle="", markerfacecolor="white", markersize=4.6)
        axes.plot(x[partial == 1], y[partial == 1], **hollow, clip_on=False)
    for coverage, hatch in {"no data": "/////", "not run": "...."}.items():
        empty = np.flatnonzero(periods["coverage"] == coverage)
        runs = [days[run] for run in np.split(empty, np.flatnonzero(np.diff(empty) > 1) + 1) if len(run)]
        runs += [days[[n - 1, n]] + [width, -width] for n in jumps if coverage == "no data"]
        spans = [(run[0] - width / 2, run[-1] - run[0] + width) for run in runs]
        look: dict[str, Any] = {
            "facecolor": "#f4f4f4",
            "edgecolor": "#aaaaaa",
            "linewidth": 0,
            "hatch": hatch,
            "zorder": 0,
        }
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), **look)
    axes.set_xlim(days[0] - 0.6 * width, days[-1] + 0.6 * width)
    if len(days) <= 16:
        form = {"year": "%Y", "month": "%b %Y"}.get(chart.period or "", "%d %b\n%Y")
        axes.xaxis.set_major_locator(ticker.FixedLocator(list(days[:: -(-len(days) // 8)])))
    else:
        span = days[-1] - days[0]
        form = "%Y" if span > 4 * 366 else "%b %Y" if span > 4 * 31 else "%d %b\n%Y"
        axes.xaxis.set_major_locator(
            dates.AutoDateLocator(minticks=4, maxticks=9, interval_multiples=span > 4 * 31)
        )
    axes.xaxis.set_major_formatter(dates.DateFormatter(form))


def _in_total(axes: Axes, chart: Chart, lines: dict[str, pl.DataFrame]) -> None:
    for place, rows in enumerate(lines.values()):
        y, low, high = (_numbers(rows, name)[0] for name in ("value", "low", "high"))
        axes.plot(
            [low, high], [place] * 2, color=STYLES[0].color, alpha=0.25, linewidth=9, solid_capstyle="butt"
        )
        axes.plot(y, place, "o", color=STYLES[0].color, clip_on=False)
        count = " of ".join(f"{n:,}" for n in rows.select("matches", "total").row(0) if n is not None)
        axes.annotate(count, (y, place), (0, 7), textcoords="offset points", ha="center", color=_GREY)
    axes.set_yticks(range(len(lines)), list(lines))
    axes.set_ylim(max(len(lines), 1) - 0.4, -0.6)


def _look(style: Style, **changes: Any) -> dict[str, Any]:
    dashes = (0, style.dashes) if style.dashes else "-"
    return {
        "color": style.color,
        "linestyle": dashes,
        "marker": style.marker,
        "markersize": 3.4,
        "linewidth": 1.2,
    } | changes


def _numbers(rows: pl.DataFrame, column: str) -> np.ndarray:
    return rows[column].cast(pl.Float64).to_numpy()


def _printable(text: str, most: int = 2_000) -> str:
    """Control characters would make an SVG unreadable."""
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text)
    return text if len(text) <= most else text[: most - 1] + "…"
