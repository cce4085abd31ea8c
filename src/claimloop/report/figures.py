"""A claim's figure."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

MAKER = "claimloop"
_INK, _BAND, _GAP, _WARNING = "#17457a", "#b9cfe8", "#ececec", "#a32014"
_CAUTIONS = {
    "uncalibrated": "UNCALIBRATED: a preview, not a finding",
    "flagged": "FLAGGED: a calibration check asks for care",
    "failed": "FAILED its calibration checks: not a finding",
}


def figure_name(claim: str, state: str, partial: bool) -> str:
    """A figure that is no finding says so in its name."""
    marks = [state] * (state != "calibrated") + ["partial"] * partial
    return ".".join([claim, *marks, "png"])


def draw(
    path: Path, title: str, series: pl.DataFrame, total: dict[str, Any], period: str, scope: str
) -> None:
    """`series` and `total` are one claim's rows of the tables `series` and `prevalence`."""
    # One wrong sentence makes a long document match, so split documents lead with their passages.
    unit = "passages" if total["total_passages"] > 1.5 * total["total_documents"] else "documents"
    figure = Figure(figsize=(8, 4.8), dpi=150, layout="constrained")
    figure.suptitle(textwrap.fill(title, 76), x=0.01, ha="left", fontsize=12, weight="bold", parse_math=False)
    notes = [scope] if scope else []
    shown = series.filter(~pl.col("stray"))
    if shown[unit].is_not_null().any():
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        notes += _over_time(top, bottom, shown, unit, period)
        if shown.height < series.height:
            notes.append("Stray dates are left out.")
    else:
        top = figure.subplots()
        _in_total(top, total, unit)
    if total[f"{unit}_band_low"] is not None:
        notes.insert(0, "Band: where the threshold may lie (95%); it does not cover the model's errors.")
    if caution := _CAUTIONS.get(total["state"]):
        top.set_title(caution, loc="left", color=_WARNING, fontsize=10, weight="bold")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(textwrap.fill(" ".join(notes), 135), x=0.01, ha="left", fontsize=7.5, color="#444444")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, format="png", metadata={"Software": MAKER})


def _over_time(top: Axes, bottom: Axes, series: pl.DataFrame, unit: str, period: str) -> list[str]:
    run = (series["coverage"] != "not run").arg_true()
    series = series[run[0] : run[-1] + 1]
    x = dates.date2num(series["period"].to_list())
    width = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}[period]
    counts, low, high, totals = (
        series[name].cast(pl.Float64).to_numpy()
        for name in (unit, f"{unit}_band_low", f"{unit}_band_high", f"total_{unit}")
    )
    totals = np.where(totals > 0, totals, np.nan)
    share, partial, empty = counts / totals, series["partial"].to_numpy(), np.isnan(counts)
    top.bar(x, (high - low) / totals, width, low / totals, color=_BAND, linewidth=0)
    breaks = np.flatnonzero(np.diff(x) > 1.5 * width) + 1
    top.plot(np.insert(x, breaks, np.nan), np.insert(share, breaks, np.nan), color=_INK, linewidth=1.4)
    size = 24 if len(x) <= 60 else 8
    top.scatter(x, share, size, np.where(partial, "white", _INK), edgecolors=_INK, zorder=3, clip_on=False)
    bottom.bar(x, counts, 0.8 * width, color=np.where(partial, "white", _INK), edgecolor=_INK, linewidth=0.6)
    for axes in (top, bottom):
        axes.bar(x[empty], 1, width, color=_GAP, transform=axes.get_xaxis_transform(), zorder=0)
    top.set_ylim(0, 1.08 * np.nanmax([0.01, *share, *(high / totals)]))
    top.set_ylabel(f"Share of {unit}")
    top.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    bottom.set_ylim(0, 1.08 * np.nanmax([1, *counts]))
    bottom.set_ylabel(f"{unit.capitalize()}\na {period}")
    bottom.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
    bottom.set_xlim(x[0] - 0.6 * width, x[-1] + 0.6 * width)
    bottom.xaxis.set_major_locator(ticker.FixedLocator(list(x[:: -(-len(x) // 7)])))
    bottom.xaxis.set_major_formatter(
        dates.DateFormatter({"year": "%Y", "month": "%b %Y"}.get(period, "%d %b\n%Y"))
    )
    return ["Hollow: a partial period."] * bool((partial & ~empty).any()) + ["Grey: no data."] * bool(
        empty.any()
    )


def _in_total(axes: Axes, total: dict[str, Any], unit: str) -> None:
    whole = max(total[f"total_{unit}"], 1)
    if (low := total[f"{unit}_band_low"]) is not None:
        axes.axvspan(low / whole, total[f"{unit}_band_high"] / whole, 0.2, 0.8, color=_BAND, linewidth=0)
    axes.barh(0, total[unit] / whole, 0.3, color=_INK)
    axes.set(ylim=(-1, 1), yticks=[], xlabel=f"{total[unit]:,} of {total[f'total_{unit}']:,} {unit}")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))


def is_ours(path: Path) -> bool:
    """Outdated figures are deleted, but never a picture that the researcher put beside them."""
    with path.open("rb") as file:
        return f"Software\0{MAKER}".encode() in file.read(512)
