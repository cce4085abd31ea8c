"""The report on an invented corpus: the time to count, the file's size, and the time to open it.

python benchmarks/report.py 13000000
"""

import resource
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

from claimloop.adapters.outputs import write_outputs
from claimloop.estimation import breakdowns
from claimloop.estimation.calendar import EVERY, calendar, day_index
from claimloop.estimation.flow import flow
from claimloop.estimation.peaks import find_peaks
from claimloop.report.examples import examples
from claimloop.report.results import Results
from claimloop.settings import Settings

CLAIMS = [f"claim_{n}" for n in range(12)]
SPLITS = {"party": 3, "chamber": 2, "state": 50}
DAYS, AUTHORS, TEXTS, PREVALENCE = 1096, 200_000, 50_000, 0.015
luck = np.random.default_rng(0)


def invented(folder: Path, size: int) -> tuple[breakdowns.Counted, pl.LazyFrame]:
    """What a study's shards would hold, and its passages: 45 words each, drawn from 20,000 by Zipf's law."""
    first = date(2020, 1, 1) - date(1970, 1, 1)
    day, author = np.sort(luck.integers(DAYS, size=size)) + first.days, luck.integers(AUTHORS, size=size)
    pl.LazyFrame({"day": day.astype(np.int32), "author": author}).with_row_index("copy").select(
        "copy",
        pl.col("day").cast(pl.Date),
        pl.col("author").cast(pl.String),
        *((pl.col("author") % n).cast(pl.String).alias(f"split_{i}") for i, n in enumerate(SPLITS.values())),
        doc_id=(pl.col("copy").cast(pl.Int64) + 10**18).cast(pl.String),
        passages=1,
    ).sink_parquet(folder / "documents.parquet")
    documents, rows = pl.scan_parquet(folder / "documents.parquet"), int(len(CLAIMS) * PREVALENCE * size)
    grades = pl.DataFrame(
        {
            "doc_id": pl.Series(luck.choice(size, rows, replace=False) + 10**18).cast(pl.String),
            "claim": pl.Series(CLAIMS).gather(luck.integers(len(CLAIMS), size=rows)),
            "grade": luck.choice([1, 2, 3], rows, p=[0.15, 0.15, 0.7]),
        }
    ).with_columns(position=0, coder=pl.lit(None, pl.String))
    days = day_index(documents.select("day", time=pl.col("day").cast(pl.Datetime("us", "UTC"))))
    days, unknown = days.with_columns(counted=True), pl.lit(None, pl.Int64)
    read = (
        documents.group_by("day", split=pl.lit(name), value=f"split_{n}").agg(
            documents_read=pl.len().cast(pl.Int64)
        )
        for n, name in enumerate(SPLITS)
    )
    claims = pl.DataFrame({"claim": CLAIMS, "state": "calibrated", "banded": True})
    counted = breakdowns.Counted(
        grades=grades.lazy(),
        documents=documents,
        claims=claims.with_columns(coder=pl.lit(None, pl.String)),
        calendars={n: calendar(days, n, "UTC").with_columns(supplied_total=unknown) for n in EVERY},
        splits=list(SPLITS),
        rows_read=pl.concat(read),
        period="month",
        sampled=False,
        partial=False,
        has_authors=True,
    )
    words = np.array(["".join(map(chr, luck.integers(97, 123, luck.integers(2, 9)))) for _ in range(20_000)])
    weights = 1 / np.arange(1, len(words) + 1)
    texts = [" ".join(row) for row in luck.choice(words, (TEXTS, 45), p=weights / weights.sum())]
    text = pl.lit(pl.Series(texts)).gather(pl.col("doc_id").hash(1) % TEXTS)
    return counted, grades.lazy().select("doc_id", "position", text=text)


@contextmanager
def timed(what: str) -> Iterator[None]:
    start, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what}: {time.perf_counter() - start:.1f} s ({time.process_time() - cpu:.1f} s of CPU)")


def main(folder: Path, size: int) -> None:
    counted, passages = invented(folder, size)
    with timed("series by every period and group"):
        tables = breakdowns.as_tables(breakdowns.breakdowns(counted).lazy())
    with timed("peaks"):
        peaks = find_peaks(tables["period_series"].collect(), counted.grades, counted.documents)
    with timed("example texts"):
        texts = examples(counted, passages, peaks)
    about = dict.fromkeys(["claimloop", "model", "revision", "embedding", "left_out"], "")
    described = {"kind": "claim", "method": "bisection", "answers": 20, "read_share": 1.0}
    described |= dict.fromkeys(["threshold_low", "recall"])
    tables |= {
        "study": pl.LazyFrame([about | {"timezone": "UTC", "period": counted.period}]),
        "flow": flow(pl.DataFrame({"reason": pl.Series([None], dtype=pl.String), "len": size})).lazy(),
        "claims": pl.LazyFrame([{"claim": name, "text": name} | described for name in CLAIMS]),
        "prevalence": breakdowns.prevalence(counted).lazy(),
        "peaks": peaks.lazy(),
    }
    results = Results.of(
        "benchmark", Settings.model_validate({"corpus": {"files": "-", "author": "-"}}), tables
    )
    with timed("report and figures"):
        report, *_ = write_outputs(folder, results, texts, "")
    with timed("report again, with the figures unchanged"):
        write_outputs(folder, results, texts, "")
    print(f"report.html: {report.stat().st_size / 1e6:.1f} MB with {texts.height:,} texts")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with timed("from opening to the first chart"):
            page.goto(report.as_uri())
            page.wait_for_selector("#explorer[aria-busy=false]")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]))
