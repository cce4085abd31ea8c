"""Series for every length of period, for the whole corpus and for each group."""

from dataclasses import dataclass

import polars as pl

from claimloop.estimation.calendar import period_of
from claimloop.estimation.series import FIGURES, over_time, overall
from claimloop.estimation.tally import Counter, Tally
from claimloop.estimation.type_filter import TYPE_SPLIT
from claimloop.settings import Period

OTHER, MISSING = "(other)", "(missing)"
MOST_VALUES = 60
_MOST_POINTS = 20_000  # of one claim, split one way
_WHOLE, _TIMELESS = pl.col("split").is_null(), pl.col("period_length").is_null()


@dataclass(frozen=True)
class Counted:
    """All that the counts are made from. A study's shards give it, and so does a bundle."""

    tally: Tally  # with a `split_column` for each split
    claims: pl.DataFrame  # claim, coder, state, banded
    calendars: dict[Period, pl.DataFrame]  # each with `supplied_total`
    splits: list[str]
    rows_read: pl.LazyFrame  # split, value, day, documents_read
    period: Period
    sampled: bool
    partial: bool  # a range or a sample leaves documents out
    has_authors: bool
    typed: Tally | None = None  # by sentence type

    @property
    def team(self) -> pl.DataFrame:
        return self.claims.filter(pl.col("coder").is_null())


def split_column(number: int) -> str:
    """The researcher's own names, such as `state` or `period`, could clash with ours."""
    return f"split_{number}"


def lumped(documents: pl.LazyFrame, column: str, size: str | None = None) -> pl.Expr:
    """The column with its commonest values as they are, and all others as one.

    A row stands for one document, or for as many as its column `size` says.
    """
    value = pl.col(column).cast(pl.String)
    sizes = documents.group_by(value.alias("value")).agg(len=pl.sum(size) if size else pl.len()).drop_nulls()
    commonest = sizes.top_k(MOST_VALUES, by=["len", "value"], reverse=[False, True])
    kept = commonest.collect(engine="streaming")["value"]
    return (
        pl.when(value.is_in(kept.implode()))
        .then(value)
        .when(value.is_null())
        .then(pl.lit(MISSING))
        .otherwise(pl.lit(OTHER))
    )


def breakdowns(counted: Counted) -> pl.DataFrame:
    """Every count, for the functions below to cut into tables.

    `split` is null for the whole corpus, and `period_length` for all time. A `coder` has only the whole
    corpus by the study's own period.
    """
    read = {name: counted.rows_read.filter(split=name).collect(engine="streaming") for name in counted.splits}
    values = {split_column(number): own["value"].unique() for number, own in enumerate(read.values())}
    counter = Counter(counted.tally, values, counted.has_authors)
    frames = _whole(counted, counter)
    for column, (name, own) in zip(values, read.items(), strict=True):
        by_value = _by_group(counted, counter, column, own)
        # The language is known only for the rows that passed the other filters.
        frames += _without_rows_read(by_value) if name == "language" else by_value
    if counted.typed:
        frames += _by_type(counted, counted.typed)
    keys = dict.fromkeys(["claim", "coder", "state", "split", "value", "period_length"], pl.String)
    return pl.concat([pl.DataFrame(schema=keys), *frames], how="diagonal")


def _whole(counted: Counted, counter: Counter) -> list[pl.DataFrame]:
    views: dict[Period | None, pl.DataFrame] = {None: pl.DataFrame({"partial": [counted.partial]})}
    counts, team = counter.count(counted.claims, views | counted.calendars), pl.col("coder").is_null()
    frames = [
        over_time(counts[length].filter(team | (length == counted.period)), counted.sampled).with_columns(
            period_length=pl.lit(length)
        )
        for length in counted.calendars
    ]
    return [*frames, counts[None].filter(team)]


def _by_type(counted: Counted, typed: Tally) -> list[pl.DataFrame]:
    types = typed.documents.select(value=pl.col(TYPE_SPLIT).unique()).collect(engine="streaming")
    read = types.with_columns(split=pl.lit(TYPE_SPLIT), day=pl.lit(None, pl.Date), documents_read=0)
    counter = Counter(typed, {TYPE_SPLIT: types["value"]}, counted.has_authors)
    return _without_rows_read(_by_group(counted, counter, TYPE_SPLIT, read))


def _without_rows_read(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return [frame.with_columns(documents_read=pl.lit(None, pl.Int64)) for frame in frames]


def _by_group(counted: Counted, counter: Counter, column: str, read: pl.DataFrame) -> list[pl.DataFrame]:
    values = read.group_by("split", "value").agg(pl.sum("documents_read")).sort("value")
    views: dict[Period | None, pl.DataFrame] = {None: values}
    for length, periods in counted.calendars.items():
        if length == counted.period or periods.height * values.height <= _MOST_POINTS:
            views[length] = (
                values.select("split", "value")
                .join(periods.drop("documents_read"), how="cross", maintain_order="left_right")
                .join(
                    read.group_by("value", period_of(length)).agg(pl.sum("documents_read")),
                    on=["value", "period"],
                    how="left",
                    maintain_order="left",
                )
                .with_columns(pl.col("documents_read").fill_null(0), supplied_total=pl.lit(None, pl.Int64))
            )
    counts = counter.count(counted.team, views, column)
    totals = counts.pop(None).with_columns(
        pl.when(not counted.sampled).then("documents_read"), partial=counted.partial
    )
    return [totals] + [
        over_time(own, counted.sampled, ["split", "value"]).with_columns(period_length=pl.lit(length))
        for length, own in counts.items()
    ]


def series(found: pl.LazyFrame, period: Period) -> pl.DataFrame:
    """The whole corpus by the study's own period, under the team's rules and each coder's."""
    return found.filter(_WHOLE, period_length=period).drop("split", "value", "period_length").collect()


def prevalence(found: pl.LazyFrame) -> pl.DataFrame:
    """Each claim's share of all documents, undated ones included, before any audit."""
    return overall(found.filter(_WHOLE, _TIMELESS).collect())


def as_tables(found: pl.LazyFrame) -> dict[str, pl.LazyFrame]:
    """The team's counts as three tables, so that no sum over one of them mixes a whole with its parts."""
    team = found.filter(pl.col("coder").is_null()).drop("coder")
    totals = team.filter(~_WHOLE, _TIMELESS).select(
        "claim", "state", "split", "value", "partial", *FIGURES, "documents_read"
    )
    return {
        "period_series": team.filter(_WHOLE, ~_TIMELESS).drop("split", "value"),
        "group_series": team.filter(~_WHOLE, ~_TIMELESS).drop("supplied_total"),
        "group_totals": totals,
    }
