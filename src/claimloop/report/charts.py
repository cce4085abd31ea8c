"""Which figures a study gets, and each one's data and words."""

import re
from dataclasses import dataclass

import polars as pl

from claimloop.errors import ClaimloopError, suggest
from claimloop.hashing import fingerprint
from claimloop.report.quantities import Quantity, quantities
from claimloop.report.results import CAUTIONS, Results, Row
from claimloop.settings import FigureSettings

MOST_LINES = 6
DOUBTFUL = "The audit found that errors differ by period, so this curve is doubtful."
_NEEDS = {
    "authors": "Set 'author' under [corpus].",
    "share_of_authors": "Set 'author' under [corpus].",
    "share_of_totals": "Add a [totals] section.",
}
_WHERE = "[[figures]] in study.toml"


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caution: str | None
    quantity: Quantity
    period: str | None  # None for totals, where the corpus has no dates
    notes: list[str]
    data: pl.DataFrame  # the rows of its CSV


def charts(results: Results) -> list[Chart]:
    """A figure for each claim, its corrected curve once audited, and those that study.toml asks for."""
    if not results.claims:
        return []
    found, offered = {}, quantities(results)
    for asked in [FigureSettings(), FigureSettings(show="corrected_share"), *results.settings.figures]:
        if asked.show == "corrected_share" and asked.show not in offered:
            continue
        _check(results, asked, offered)
        show = asked.show or f"share_of_{results.unit}"
        for claim in results.claims:
            if claim["claim"] in (asked.claims or [claim["claim"]]):
                chart = _chart(results, claim, asked, show, offered[show])
                if show != "corrected_share" or chart.data["value"].count():
                    found[chart.name] = chart
    return list(found.values())


def marks(claim: Row) -> list[str]:
    """The parts of a file's name which say that it shows no finding."""
    return [claim["state"]] * (claim["state"] != "calibrated") + ["partial"] * claim["partial"]


def _check(results: Results, asked: FigureSettings, offered: dict[str, Quantity]) -> None:
    if asked.show and asked.show not in offered:
        raise ClaimloopError(f"{_WHERE} cannot show '{asked.show}'. {_NEEDS[asked.show]}")
    if asked.show == "corrected_share" and asked.period not in (None, results.period):
        raise ClaimloopError(f"{_WHERE}: the corrected curve is by {results.period}. Remove 'period'.")
    if asked.values and not asked.split:
        raise ClaimloopError(f"{_WHERE} has 'values' but no 'split'. Name the column that they belong to.")
    if len(asked.values) > MOST_LINES:
        raise ClaimloopError(
            f"{_WHERE}: more than {MOST_LINES} 'values' cannot be told apart. Make two figures."
        )
    if not asked.split or not results.claims[0]["total_documents"]:
        return
    if asked.split not in results.splits:
        raise ClaimloopError(
            f"{_WHERE} cannot split by '{asked.split}'. {suggest(asked.split, results.splits)}"
        )
    if asked.show and not offered[asked.show].splits:
        raise ClaimloopError(f"{_WHERE}: '{asked.show}' is for the whole corpus. Remove 'split'.")
    known = results.values(asked.split)
    for value in asked.values:
        if value not in known and not results.claims[0]["partial"]:
            raise ClaimloopError(f"{_WHERE}: '{asked.split}' has no group '{value}'. {suggest(value, known)}")


def _chart(results: Results, claim: Row, asked: FigureSettings, show: str, quantity: Quantity) -> Chart:
    period = (asked.period or results.period) if results.span() else None
    rows, notes = _rows(results, claim, asked, period), [quantity.meaning]
    if asked.split:
        known = results.values(asked.split)
        values = asked.values or known[:MOST_LINES]
        rows = pl.concat([rows.clear(), *(rows.filter(value=value) for value in values)]).rename(
            {"value": "group"}
        )
        notes.append(
            f"By {asked.split}"
            + (f": {len(values)} of {len(known)} groups." if len(values) < len(known) else ".")
        )
    total = pl.col(quantity.denominator) if quantity.denominator in rows.columns else pl.lit(None, pl.Int64)
    divisor = pl.when(total > 0).then(total) if quantity.denominator else 1
    figures = {
        name: pl.col(quantity.unit + end) / divisor
        for name, end in {"value": "", "low": "_band_low", "high": "_band_high"}.items()
    }
    if show == "corrected_share" and period:
        curve = results.tables["corrected_series"].filter(claim=claim["claim"])
        rows = rows.join(
            curve.select("period", "^estimate.*$"), on="period", how="left", maintain_order="left"
        )
        figures = {
            "value": pl.col("estimate"),
            "low": pl.col("estimate_low"),
            "high": pl.col("estimate_high"),
        }
        notes += [DOUBTFUL] * curve["doubtful"].any()
        notes += filter(None, [claim["estimate_note"]])
    data = rows.select(
        "claim",
        "state",
        pl.lit(show).alias("quantity"),
        *(["split", "group"] if asked.split else []),
        *(["period_length", "period", "coverage"] if period else []),
        "partial",
        matches=quantity.unit,
        total=total,
        **figures,
    )
    if data["low"].count():
        notes.append(quantity.band)
    if period and results.tables["period_series"]["stray"].any():
        notes.append("Stray dates are left out.")
    if claim.get("recall") is not None and claim["read_share"] < 1 and show != "corrected_share":
        notes.append(f"The screen found an estimated {claim['recall']:.0%} of the model's matches.")
    notes += filter(None, [results.about["left_out"]])
    parts = [asked.show, asked.period and f"by-{asked.period}", asked.split and f"by-{_slug(asked.split)}"]
    parts.append(fingerprint(asked.values)[:6] if asked.values else None)
    name = ".".join([claim["claim"], *filter(None, parts), *marks(claim)])
    return Chart(name, claim["text"], CAUTIONS.get(claim["state"]), quantity, period, notes, data)


def _rows(results: Results, claim: Row, asked: FigureSettings, period: str | None) -> pl.DataFrame:
    own = {"claim": claim["claim"]} | ({"split": asked.split} if asked.split else {})
    if not period:
        return results.tables["group_totals" if asked.split else "prevalence"].filter(**own)
    table = results.tables["group_series" if asked.split else "period_series"].filter(**own)
    rows = table.filter(~pl.col("stray"), period_length=period)
    if rows.is_empty() and not table.is_empty():
        raise ClaimloopError(
            f"{_WHERE}: there would be too many points by {period}. Choose a longer 'period'."
        )
    run = pl.col("period").filter(pl.col("documents").is_not_null())
    return rows.filter(pl.col("period").is_between(run.min(), run.max()))


def _slug(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:40]
