"""Who is quoted, who voices what, and each outlet's balance and diversity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from claimloop.estimation.breakdowns import MISSING
from claimloop.estimation.calendar import period_of
from claimloop.estimation.matching import MATCH, POSSIBLE, SURE, worst_state
from claimloop.settings import Period
from claimloop.viewpoints.intervals import FEWEST_ARTICLES, Estimate, Sums, balance, diversity, share_limits

GROUPS = ["outlet", "actor", "party", "gender"]
_STATEMENT = ["doc_id", "position"]
_ENDS = ("", "_low", "_high")
_MEASURES = [f"{measure}{end}" for measure in ("balance", "diversity") for end in _ENDS]
_EVERYTHING = pl.lit(None, pl.String)


def count_voices(statements: pl.DataFrame, partial: bool) -> pl.DataFrame:
    """`statements` has doc_id, position, day, the `GROUPS`, and `article`, which near-copies share."""
    found = []
    for split in ["actor", *_known(statements, ["party", "gender"])]:
        named = _by_outlet(statements).with_columns(value=pl.col(split).fill_null(MISSING))
        # That an outlet never quotes a party is a finding; a row for each unquoted actor is ballast.
        values = None if split == "actor" else named.select("value").unique()
        counts = shares(named, named, ["outlet"], "value", values)
        found.append(counts.select("outlet", pl.lit(split).alias("split"), pl.exclude("outlet")))
    voices = pl.concat(found).with_columns(partial=partial)
    return voices.sort("outlet", "split", -pl.col("statements"), "value")


@dataclass(frozen=True)
class Classified:
    """All that the counts of viewpoints and claims are made from. Shards give it, and so does a bundle."""

    statements: pl.DataFrame  # as for `count_voices`
    grades: pl.DataFrame  # doc_id, position, claim, grade
    claims: pl.DataFrame  # claim, kind, state, and `knew_actor`: the classifier was told who spoke
    calendar: pl.DataFrame  # period, coverage, stray
    sides: Mapping[str, str]  # of the viewpoints that count for balance
    period: Period
    partial: bool

    def tables(self) -> dict[str, pl.DataFrame]:
        """Balance and diversity need two viewpoints."""
        totals = {"statement_shares": self._shares()} | (self._outlets() if len(self.sides) > 1 else {})
        marked = {name: table.with_columns(partial=self.partial) for name, table in totals.items()}
        return marked | {"statement_series": self._series()}

    def _shares(self) -> pl.DataFrame:
        splits = [(_EVERYTHING, _EVERYTHING)]
        splits += [
            (pl.lit(group), pl.col(group).fill_null(MISSING)) for group in _known(self.statements, GROUPS)
        ]
        grouped = pl.concat(self.statements.with_columns(split=split, value=value) for split, value in splits)
        return self._count(grouped, ["split", "value"]).sort("claim", "split", "value")

    def _series(self) -> pl.DataFrame:
        counts = self._count(self.statements.with_columns(period_of(self.period)), ["period"])
        partial = pl.col("coverage") != "complete"
        periods = self.calendar.select("period", partial.alias("partial"), "coverage", "stray")
        counted = pl.col("coverage").is_in(["complete", "partial", "sample"])
        return (
            self.claims.join(periods, how="cross")
            .join(counts, on=[*self.claims.columns, "period"], how="left")
            .with_columns(pl.when(counted).then(pl.col("^(total_)?statements.*|articles$").fill_null(0)))
            .with_columns(_unless_uncalibrated())
            .sort("claim", "period")
        )

    def _count(self, statements: pl.DataFrame, by: list[str]) -> pl.DataFrame:
        graded, grade = statements.join(self.grades, on=_STATEMENT), pl.col("grade")
        band = graded.group_by("claim", *by).agg(
            statements_band_low=(grade >= SURE).sum(), statements_band_high=(grade >= POSSIBLE).sum()
        )
        counts = shares(graded.filter(grade >= MATCH), statements, by, "claim", self.claims.select("claim"))
        return (
            self.claims.join(counts, on="claim")
            .join(band, on=["claim", *by], how="left", nulls_equal=True)
            .with_columns(pl.col("^.*_band_.*$").fill_null(0).cast(pl.Int64))
            .with_columns(_unless_uncalibrated())
        )

    def _outlets(self) -> dict[str, pl.DataFrame]:
        statements, side = (
            _by_outlet(self.statements),
            pl.col("claim").replace_strict(self.sides, default=None),
        )
        viewpoints = self.claims.filter(kind="viewpoint").with_columns(side=side)
        voiced = statements.join(self.grades.filter(pl.col("grade") >= MATCH), on=_STATEMENT).join(
            viewpoints.select("claim", "side"), on="claim"
        )
        sides = viewpoints.drop_nulls("side").group_by("side", maintain_order=True).agg("state")
        sides = sides.with_columns(state=pl.Series(map(worst_state, sides["state"].to_list())))
        taken = voiced.drop_nulls("side").unique(["outlet", *_STATEMENT, "side"])
        even = _matrices(taken, "side", sides["side"].to_list())
        varied = _matrices(voiced, "claim", viewpoints["claim"].to_list())
        outlets = statements.group_by("outlet").agg(
            articles=pl.col("article").n_unique(), statements=pl.len(), actors=pl.col("actor").n_unique()
        )
        unknown = Estimate(np.nan, np.nan, np.nan)
        rows = [
            (
                *(balance(even[outlet]) if outlet in even else unknown),
                *(diversity(varied[outlet]) if outlet in varied else unknown),
            )
            for outlet in outlets["outlet"]
        ]
        measures = pl.DataFrame(rows, schema=dict.fromkeys(_MEASURES, pl.Float64), orient="row")
        state, knew = pl.lit(worst_state(viewpoints["state"])), bool(viewpoints["knew_actor"].any())
        return {
            "outlet_sides": shares(taken, taken, ["outlet"], "side", sides)
            .with_columns(knew_actor=knew)
            .sort("outlet", "side"),
            "outlets": outlets.cast({pl.UInt32: pl.Int64})
            .hstack(measures.fill_nan(None))
            .with_columns(state=state, knew_actor=knew)
            .sort("outlet"),
        }


def rebuild_counts(
    data: Mapping[str, pl.LazyFrame], sides: Mapping[str, str], period: Period, partial: bool
) -> dict[str, pl.LazyFrame]:
    """From a bundle's data, if it has statements."""
    if "quoted_statements" not in data:
        return {}
    statements = data["quoted_statements"].collect()
    found = {"voices": count_voices(statements, partial)}
    if "quoted_claims" in data:
        parts = {name: data[f"quoted_{name}"].collect() for name in ("grades", "claims", "calendar")}
        found |= Classified(statements, **parts, sides=sides, period=period, partial=partial).tables()
    return {name: table.lazy() for name, table in found.items()}


def shares(
    hits: pl.DataFrame, among: pl.DataFrame, by: list[str], of: str, values: pl.DataFrame | None = None
) -> pl.DataFrame:
    """For each group `by` and value `of`: its `hits`, out of the group's rows `among`, with an interval.

    The rows of `values` are given for every group, whether or not they have hits there.
    """
    y, m = pl.col("y").cast(pl.Int64), pl.col("m").cast(pl.Int64)
    sizes = among.group_by(*by, "article").len("m")
    totals = sizes.group_by(by).agg(articles=pl.len().cast(pl.Int64), m=m.sum(), mm=(m * m).sum())
    found = (
        hits.group_by(*by, of, "article")
        .len("y")
        .join(sizes, on=[*by, "article"], nulls_equal=True)
        .group_by(*by, of)
        .agg(y=y.sum(), yy=(y * y).sum(), ym=(y * m).sum())
    )
    if values is None:
        cells = totals.join(found, on=by, nulls_equal=True)
    else:
        cells = totals.join(values, how="cross").join(found, on=[*by, of], how="left", nulls_equal=True)
    cells = cells.with_columns(pl.col(Sums._fields).fill_null(0))
    sums = Sums(*(cells[name].cast(pl.Float64).to_numpy() for name in Sums._fields))
    low, high = share_limits(sums)
    return cells.select(
        pl.exclude(Sums._fields),
        statements="y",
        total_statements="m",
        articles="articles",
        share=pl.Series(sums.y / sums.m, dtype=pl.Float64),
        share_low=pl.Series(low, dtype=pl.Float64),
        share_high=pl.Series(high, dtype=pl.Float64),
    )


def _known(statements: pl.DataFrame, groups: Sequence[str]) -> list[str]:
    return [group for group in groups if statements[group].count()]


def _by_outlet(statements: pl.DataFrame) -> pl.DataFrame:
    """Each statement under its outlet, and once more under none, for all outlets together."""
    own = [pl.col("outlet").fill_null(MISSING)] if _known(statements, ["outlet"]) else []
    return pl.concat(statements.with_columns(outlet=outlet) for outlet in [_EVERYTHING, *own])


def _unless_uncalibrated() -> pl.Expr:
    """Nothing is known of the threshold's band until there are answers."""
    return pl.when(pl.col("state") != "uncalibrated").then(pl.col("^.*_band_.*$"))


def _matrices(mentions: pl.DataFrame, of: str, names: list[str]) -> Mapping[str | None, np.ndarray]:
    """Articles by `names`, for each outlet that has enough articles with a mention."""
    columns = [(pl.col(of) == name).sum().alias(str(number)) for number, name in enumerate(names)]
    articles = mentions.group_by("outlet", "article").agg(columns).sort("article")
    return {
        outlet: own.drop("outlet", "article").to_numpy().astype(float)
        for (outlet,), own in articles.group_by("outlet")
        if own.height >= FEWEST_ARTICLES
    }
