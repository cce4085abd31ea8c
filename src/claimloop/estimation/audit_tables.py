"""From frames, matches and answers to the audit's tables. docs/audit.md lists the inputs and the columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from claimloop.calibration.pool import Indices, Mask
from claimloop.estimation.audit_schemas import CONDENSED, TABLES
from claimloop.estimation.breakdowns import split_column
from claimloop.estimation.census import Census
from claimloop.estimation.error_rates import compare_errors, oversampling
from claimloop.estimation.facets import Facet, by_group, by_length, by_period
from claimloop.estimation.intervals import Domain, Interval, accuracy, corrected, difference, share

ASSUMPTION = "Assumes that recall and the rate of false matches are the same in every period."
_OF_PART = "The estimate is of the documents that were run, not of the whole corpus."
_SIGNIFICANT = 0.05

Rows = Iterator[tuple[str, dict[str, Any]]]  # a table's name, and a row for it


def audit_tables(inputs: Mapping[str, pl.DataFrame], item: str = "document") -> dict[str, pl.DataFrame]:
    """Every table of `TABLES`. A draw counts once it and the draws before it are answered in full.

    `item` is what the notes call the things under `doc_id`.
    """
    frame, documents, groups = inputs["frame"], inputs["documents"], inputs["groups"]
    census = Census.of(frame, documents, groups, pl.int_range(pl.len())) if frame.height else None
    tables = condensed_tables(census, groups.columns, inputs, item)
    present = frame.lazy().join(documents.lazy(), on="doc_id", how="semi", maintain_order="left")
    weights = tables.pop("audit_weights").lazy()
    return tables | {"audit_documents": audit_documents(present, weights).collect()}


def condensed_tables(
    census: Census | None, groups: Sequence[str], inputs: Mapping[str, pl.DataFrame], item: str
) -> dict[str, pl.DataFrame]:
    """Every table of `CONDENSED`, with a census in place of the inputs `frame`, `documents` and `groups`."""
    parts = {name: [pl.DataFrame(schema=schema)] for name, schema in CONDENSED.items()}
    if census:
        cells, splits = _levelled(census, groups)
        cells = cells.join(_verdicts(inputs["answers"]), on=["claim", "doc_id"], how="left")
        for claim, state in inputs["claims"].select("claim", "state").iter_rows():
            if (own := cells.filter(claim=claim)).height:
                series = inputs["series"].filter(claim=claim)
                for name, table in _of_claim(own, splits, inputs["breaks"], series, item).items():
                    named, schema = (
                        table.with_columns(claim=pl.lit(claim), state=pl.lit(state)),
                        CONDENSED[name],
                    )
                    parts[name].append(named.select(schema.names()).cast(schema).fill_nan(None))
    return {name: pl.concat(frames) for name, frames in parts.items()}


def audit_documents(frame: pl.LazyFrame, weights: pl.LazyFrame) -> pl.LazyFrame:
    """That table's rows for any part of the input `frame`, from the table `audit_weights`."""
    sampled = pl.when(pl.col("drawn").is_not_null()).then("doc_id")
    keyed = frame.select(
        "claim",
        "doc_id",
        "match",
        "value",
        pl.col("framed").cast(pl.Int64),
        stored=pl.col("stratum").cast(pl.Int64),
        sampled=sampled,
    )
    on, schema = ["claim", "stored", "framed", "sampled"], TABLES["audit_documents"]
    found = keyed.join(weights, on=on, nulls_equal=True, maintain_order="left")
    return found.select(schema.names()).cast(schema).fill_nan(None)


def curves(series: pl.DataFrame) -> pl.DataFrame:
    """The input `series`, from the table of that name with its coders."""
    team = series.filter(pl.col("coder").is_null())
    return team.select("claim", "period", "partial", "documents", "total_documents")


def with_estimates(prevalence: pl.DataFrame, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Fill in `prevalence`. It is of all documents, so those outside the audit may be all yes or all no."""
    audits = tables["audits"].select("claim", "documents", "unaudited", estimate_note="note")
    audited = pl.col("documents") / (pl.col("documents") + pl.col("unaudited"))
    found = audits.join(tables["estimates"].filter(kind="all"), on="claim", how="left").select(
        "claim",
        "estimate",
        "estimate_note",
        estimate_low=audited * pl.col("estimate_low"),
        estimate_high=audited * pl.col("estimate_high") + (1 - audited),
    )
    of_part = pl.col("partial") & pl.col("estimate").is_not_null()
    note = pl.concat_str(pl.lit(_OF_PART), "estimate_note", separator=" ", ignore_nulls=True)
    return prevalence.update(found, on="claim").with_columns(
        estimate_note=pl.when(of_part).then(note).otherwise("estimate_note")
    )


def _verdicts(answers: pl.DataFrame) -> pl.DataFrame:
    """The coders' majority: 1, 0, or NaN for unsure and for a tie."""
    lead = (pl.col("answer") == "yes").sum().cast(pl.Int64) - (pl.col("answer") == "no").sum().cast(pl.Int64)
    verdict = pl.when(lead > 0).then(1.0).when(lead < 0).then(0.0).otherwise(np.nan)
    return answers.group_by("claim", "doc_id").agg(answer=verdict)


def _levelled(census: Census, groups: Sequence[str]) -> tuple[pl.DataFrame, list[Facet]]:
    """The facets that are the same for every claim, and the cells with levels in place of values."""
    splits = [by_group("group", name, census.values, split_column(n)) for n, name in enumerate(groups)]
    if "language" not in groups:
        splits.append(by_group("language", "language", census.values, "language"))
    splits.append(by_length(census.lengths))
    levels: dict[str, Any] = {f"level_{number}": facet.level for number, facet in enumerate(splits)}
    cells = census.cells.group_by("claim", "match", "stratum", "framed", "day", "drawn", "doc_id", **levels)
    return (
        cells.agg(pl.sum("size").cast(pl.Int64)).collect(engine="streaming"),
        [replace(facet, level=pl.col(column)) for facet, column in zip(splits, levels, strict=True)],
    )


def _of_claim(
    cells: pl.DataFrame, splits: list[Facet], breaks: pl.DataFrame, series: pl.DataFrame, item: str
) -> dict[str, pl.DataFrame]:
    sample = cells.drop_nulls("drawn")
    waiting = sample.filter(pl.col("answer").is_null())["drawn"]
    unfinished = min(waiting, default=np.inf)
    audited = cells.filter(pl.col("framed") < unfinished).with_columns(
        pl.col("stratum").rank("dense").cast(pl.Int64) - 1,
        stored="stratum",
        drawn=(pl.col("drawn") < unfinished).fill_null(False),
    )
    if not audited["drawn"].any():
        audited = audited.clear()
    documents = int(audited["size"].sum())
    unaudited = int(cells["size"].sum()) - documents
    about = {
        "size": sample.height,
        "answered": sample.height - len(waiting),
        "unsure": sample["answer"].is_nan().sum(),
        "draws": sample["drawn"].n_unique(),
        "complete": sample.height > 0 and waiting.is_empty(),
        "documents": documents,
        "unaudited": unaudited,
        "note": _note(sample, len(waiting), documents, unaudited, item),
    }
    tables = {"audits": pl.DataFrame([about])}
    if documents:
        audit = _Audit(audited)
        # A period is named after the days that were audited, whatever has arrived since.
        periods = by_period(audited, breaks["day"].to_list())
        splits = [facet for facet in (periods, *splits) if len(facet.levels) > 1]
        rates = accuracy(audit.domain(audit.match), audit.domain(~audit.match))
        rows = [*_estimates(audit, splits), *_error_tests(audit, splits)]
        rows += [("accuracy", {"metric": metric, **_columns(found)}) for metric, found in rates.items()]
        for name in {name for name, _ in rows}:
            tables[name] = pl.DataFrame([row for table, row in rows if table == name], schema=TABLES[name])
        doubtful = any(
            name == "error_tests" and row["kind"] == "period" and row["differs"] for name, row in rows
        )
        tables["corrected_series"] = _curve(series, rates, doubtful)
        weights = audited.select(
            *("stored", "framed", "stratum", "drawn"),
            sampled="doc_id",
            probability=(pl.sum("drawn") / pl.sum("size")).over("stratum"),
            answer=pl.when("drawn").then(pl.col("answer").fill_nan(None)),
        )
        tables["audit_weights"] = weights.unique().sort("stored", "framed", "sampled")
    return tables


def _note(sample: pl.DataFrame, waiting: int, audited: int, unaudited: int, item: str) -> str | None:
    notes = []
    if waiting:
        held_back = "they count once all are in" if audited else "there is no estimate until all are in"
        notes.append(
            f"{sample.height - waiting:,} of the audit's {sample.height:,} answers are given; {held_back}."
        )
    if unaudited and (audited or not waiting):
        notes.append(
            f"{unaudited:,} of {audited + unaudited:,} {item}s are outside the audit. It needs a top-up."
        )
    if (sample["drawn"] > sample["framed"]).any():
        notes.append("The sample was enlarged after a first estimate was known.")
    return " ".join(notes) or None


class _Audit:
    """One claim's audited cells as arrays."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self._cells = cells
        self.size, self.stratum, self.match, self.cohort = (
            cells[name].to_numpy() for name in ("size", "stratum", "match", "framed")
        )
        self.drawn = np.flatnonzero(cells["drawn"].to_numpy())
        self.answers = cells["answer"].to_numpy()[self.drawn]

    def domain(self, inside: Mask) -> Domain:
        return Domain.of(self.stratum, inside, self.drawn, self.answers, self.size)

    def levels(self, facet: Facet) -> Indices:
        return self._cells.with_columns(level=facet.level.cast(pl.Int64))["level"].to_numpy()


def _estimates(audit: _Audit, splits: list[Facet]) -> Rows:
    everything = Facet("all", "all", ["all"], pl.lit(0))
    for facet in (everything, *(facet for facet in splits if facet.kind in ("period", "group"))):
        about, found, levels = {"kind": facet.kind, "facet": facet.name}, [], audit.levels(facet)
        for number, name in enumerate(facet.levels):
            inside = levels == number
            documents = int(audit.size[inside].sum())
            found.append((name, share(audit.domain(inside))))
            first_day, last_day = facet.spans[number] if facet.spans else (None, None)
            row = {
                "level": name,
                "first_day": first_day,
                "last_day": last_day,
                "documents": documents,
                "answers": int(inside[audit.drawn].sum()),
                "share": int(audit.size[inside & audit.match].sum()) / documents if documents else None,
            }
            yield "estimates", about | row | _columns(found[-1][1])
        for first, second in combinations(found, 2):
            (level, own), (versus, other) = (second, first) if facet.kind == "period" else (first, second)
            row = {"level": level, "versus": versus, **_columns(difference(own, other), "difference")}
            yield "differences", about | row


def _error_tests(audit: _Audit, splits: list[Facet]) -> Rows:
    match = audit.match[audit.drawn]
    favour = oversampling(audit.cohort, audit.match, audit.drawn, audit.size)
    for facet in splits:
        level = audit.levels(facet)[audit.drawn]
        used = (level >= 0) & ~np.isnan(audit.answers)
        test = compare_errors(level[used], audit.answers[used] == 1, match[used], favour[used])
        row = {
            "kind": "language" if facet.name == "language" else facet.kind,
            "facet": facet.name,
            "p_value": test.either,
            "p_misses": test.misses,
            "p_false_matches": test.false_matches,
            "differs": test.either < _SIGNIFICANT,
        }
        yield "error_tests", row


def _curve(series: pl.DataFrame, rates: Mapping[str, Interval], doubtful: bool) -> pl.DataFrame:
    total = series["total_documents"].replace(0, None).cast(pl.Float64)
    matched = (series["documents"] / total).to_numpy()
    found = corrected(matched, total.to_numpy(), rates["recall"], rates["false_match_rate"])
    columns = (pl.Series(name, values, pl.Float64) for name, values in _columns(found).items())
    return series.with_columns(
        *columns, share=pl.Series(matched), assumption=pl.lit(ASSUMPTION), doubtful=doubtful
    )


def _columns(found: Interval, name: str = "estimate") -> dict[str, Any]:
    """Without an estimate there is no interval either."""
    parts = {name: found.estimate, f"{name}_low": found.low, f"{name}_high": found.high}
    unknown = np.isnan(found.estimate)
    return {column: np.where(unknown, np.nan, np.round(part, 9)).tolist() for column, part in parts.items()}
