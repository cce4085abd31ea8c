"""What the series are counted from, out of a study's shards."""

from pathlib import Path

import polars as pl

from claimloop.corpus.totals import read_totals
from claimloop.errors import ClaimloopError
from claimloop.estimation.breakdowns import Counted, breakdowns, lumped, split_column
from claimloop.estimation.calendar import EVERY, calendar, choose_period, period_of
from claimloop.estimation.denominators import supplied_totals
from claimloop.estimation.tally import Tally
from claimloop.settings import Period
from claimloop.state.groups import groups
from claimloop.state.items import by_item, counted_items
from claimloop.state.materials import PASSAGES, Material
from claimloop.state.plan import Plan
from claimloop.state.tallies import Tallies

_MOST_PERIODS = 4_000


def period_in_use(plan: Plan) -> Period:
    return plan.study.settings.study.period or choose_period(plan.study.shards.read("sources"))


def counted(plan: Plan, material: Material = PASSAGES) -> Counted:
    """Statements are counted only as a whole, by the study's own length of period."""
    period, tallies = period_in_use(plan), Tallies(plan)
    read = [tallies.read.drop("kept").clear()]
    if material is PASSAGES:
        splits, lengths, typed, values = groups(plan), list(EVERY), tallies.typed, _lumping(plan, tallies)
        tally = Tally(*(rows.with_columns(**values) for rows in vars(tallies.plain).values()))
        read += [
            tallies.read.filter(split=name)
            .rename({"value": column})
            .group_by("split", value.alias("value"), "day")
            .agg(pl.sum("documents_read"))
            for name, (column, value) in zip(splits, values.items(), strict=True)
        ]
    else:
        splits, lengths, typed = [], [period], None
        tally = Tally.of(by_item(plan, material, plan.scan(material.matches)), counted_items(plan, material))
    return Counted(
        tally=tally,
        claims=_rules(plan).filter(pl.col("claim").is_in(plan.study.counted_in(material))),
        calendars=_calendars(plan, period, lengths, tallies.plain.documents),
        splits=splits,
        rows_read=pl.concat(read),
        period=period,
        sampled=bool(plan.scope.sample),
        partial=_is_partial(plan, material),
        has_authors=plan.has_authors,
        typed=typed,
    )


def all_counts(plan: Plan, material: Material) -> pl.LazyFrame:
    """What `breakdowns` gives. That of statements is quick to count, and is not kept."""
    return plan.scan("breakdowns") if material is PASSAGES else breakdowns(counted(plan, material)).lazy()


def lumping(plan: Plan) -> dict[str, pl.Expr]:
    """For each `split_column`, its values as the counts have them."""
    return _lumping(plan, Tallies(plan))


def _lumping(plan: Plan, tallies: Tallies) -> dict[str, pl.Expr]:
    columns = {split_column(number): name for number, name in enumerate(groups(plan))}
    if _is_partial(plan, PASSAGES):
        return {column: lumped(tallies.plain.documents, column) for column in columns}
    kept = tallies.read.filter(pl.col("kept") > 0)
    return {
        column: lumped(kept.filter(split=name).rename({"value": column}), column, "kept")
        for column, name in columns.items()
    }


def _is_partial(plan: Plan, material: Material) -> bool:
    return not plan.is_whole or bool(plan.stale(material.matches))


def with_copies(plan: Plan, rows: pl.DataFrame) -> pl.DataFrame:
    """Add `copy` to rows with `words` and `copy_of`. Near-copies share it, and so do equal texts."""
    ids = rows["copy_of"].drop_nulls().unique()
    if ids.is_empty():
        return rows.with_columns(copy="words")
    units = plan.study.shards.scan("units", plan.current("matches"))
    originals = (
        units.filter(pl.col("doc_id").is_in(ids.implode()))
        .group_by(copy_of="doc_id")
        .agg(copy=pl.sum("text_hash"))
        .collect(engine="streaming")
    )
    uncounted = pl.col("copy_of").hash().reinterpret(signed=True)
    return rows.join(originals, on="copy_of", how="left", maintain_order="left").with_columns(
        copy=pl.when(pl.col("copy_of").is_null()).then("words").otherwise(pl.coalesce("copy", uncounted))
    )


def _rules(plan: Plan) -> pl.DataFrame:
    team = plan.scan("claims").select("claim", pl.lit(None, pl.String).alias("coder"), "state", "banded")
    own = (
        plan.scan("calibrations")
        .drop_nulls("coder")
        .select("claim", "coder", "state", banded=pl.col("state") != "uncalibrated")
    )
    return pl.concat([team, own]).collect()


def _calendars(
    plan: Plan, period: Period, lengths: list[Period], documents: pl.LazyFrame
) -> dict[Period, pl.DataFrame]:
    study, totals = plan.study, plan.study.settings.totals
    matched = plan.matched_days
    days = study.shards.read("sources").with_columns(counted=pl.col("day").cast(pl.String).is_in(matched))
    supplied = _supplied(documents, study.totals_file, totals.per) if totals and study.totals_file else None
    found = {}
    for length in lengths:
        periods = calendar(days, length, study.settings.study.timezone)
        if length == period or periods.height <= _MOST_PERIODS:
            fitted = pl.Series("supplied_total", [None] * periods.height, pl.Int64)
            if totals and supplied is not None:
                fitted = supplied_totals(periods, length, supplied, totals.per, days.filter("counted")["day"])
            found[length] = periods.with_columns(fitted)
    return found


def _supplied(documents: pl.LazyFrame, path: Path, per: Period) -> pl.DataFrame:
    totals = read_totals(path, per)
    sizes = documents.group_by(period_of(per)).len().collect(engine="streaming")
    both = totals.select(period_of(per), "total").join(sizes, on="period").sort("period")
    for start, total, size in both.filter(pl.col("total") < pl.col("len")).iter_rows():
        raise ClaimloopError(
            f"{path} gives a total of {total:,} for the {per} of {start}, which has {size:,} documents. "
            "Check the totals, their time zone, and 'per' under [totals] in study.toml."
        )
    return totals
