"""report.html: one file that loads nothing, and runs no script or style but its own."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from claimloop.plurals import counted
from claimloop.report import numbers
from claimloop.report.charts import Chart
from claimloop.report.methods import methods
from claimloop.report.panels import Panels
from claimloop.report.payload import payload
from claimloop.report.quantities import THRESHOLD_BAND, quantities
from claimloop.report.results import CAUTIONS, NOT_FINDINGS, Results, Row
from claimloop.report.styles import FILLS


def page(results: Results, charts: list[Chart], panels: list[Panels], examples: pl.DataFrame | None) -> str:
    """Without `examples`, the page holds no text of the corpus."""
    paragraph, references = methods(results)
    claims = results.claims
    return _template().render(
        results=results,
        about=results.about,
        claims=claims,
        unit=results.unit,
        lead=quantities(results)[f"share_of_{results.unit}"],
        figures={
            c["claim"]: [chart.name for chart in charts if chart.name.split(".")[0] == c["claim"]]
            for c in claims
        },
        sparks={claim["claim"]: _spark(results, claim["claim"]) for claim in claims},
        panels=panels,
        blocks=payload(results, examples) if claims else [],
        has_texts=examples is not None and not examples.is_empty(),
        paragraph=paragraph,
        references=references,
        policy=content_security_policy(),
        style=_style(),
        script=_script(),
    )


def content_security_policy() -> str:
    """The page's own policy. A server's header must allow at least as much."""
    script, style = (b64encode(sha256(text.encode()).digest()).decode() for text in (_script(), _style()))
    return (
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def _spark(results: Results, claim: str) -> str:
    """An SVG path of the claim's leading share, in a box of 120 by 28, broken at gaps."""
    unit = results.unit
    rows = results.tables["period_series"].filter(~pl.col("stray"), claim=claim, period_length=results.period)
    if rows.height < 2:
        return ""
    shares = (rows[unit] / rows[f"total_{unit}"]).fill_nan(None).to_list()
    top, steps = max(filter(None, shares), default=1), []
    for n, share in enumerate(shares):
        if share is not None:
            point = f"{2 + 116 * n / (len(shares) - 1):.1f} {26 - 24 * share / top:.1f}"
            steps.append(f"L{point}" if n and shares[n - 1] is not None else f"M{point}h0")
    return "".join(steps)


def _runs(periods: pl.DataFrame) -> list[list[Row]]:
    """The unbroken stretches of a series. `x` runs from 0 to 100 over the whole of it."""
    day = pl.col("period").to_physical()
    x = ((day - day.min()) / (day.max() - day.min())).fill_nan(0.5) * 96 + 2
    rows = periods.with_columns(x=x.round(2), run=pl.col("value").is_null().rle_id()).drop_nulls("value")
    return [run.to_dicts() for run in rows.partition_by("run")]


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("claimloop.report", "static"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        f.__name__.strip("_"): f
        for f in (numbers.number, numbers.decimal, numbers.percent, numbers.points, counted, _runs)
    }
    environment.globals |= {
        "CAUTIONS": CAUTIONS,
        "FILLS": FILLS,
        "NOT_FINDINGS": NOT_FINDINGS,
        "THRESHOLD_BAND": THRESHOLD_BAND,
    }
    return environment.get_template("report.html")


def _script() -> str:
    return "".join(_static(name) for name in ("data.js", "chart.js", "texts.js", "explorer.js"))


def _style() -> str:
    return _static("report.css")


@cache
def _static(name: str) -> str:
    return (files("claimloop.report") / "static" / name).read_text(encoding="utf-8")
