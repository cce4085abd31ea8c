"""Which matching texts the report carries. Their number is bounded, whatever the size of the corpus.

Each stretch of the corpus gives a shortlist, and the report chooses among those. Both take each point's
matches in one random order, so what a point shows is a random sample of it.
"""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from claimloop.estimation.breakdowns import MISSING, OTHER, lumped, split_column
from claimloop.estimation.calendar import EVERY, period_of
from claimloop.estimation.matching import MATCH
from claimloop.report.results import Results
from claimloop.settings import Period

MOST_TEXTS = 36_000
MOST_CHARS = 500
_FOR_A_POINT = 5
_PASSAGE = ["doc_id", "position"]
_RANDOM = pl.col("doc_id").hash(), "doc_id", "claim"
_SPLITS = pl.selectors.starts_with("split_")


def shortlist_size(shortlists: int) -> int:
    """For all claims together. It stops falling, or each new month would outdate the other lists."""
    return MOST_TEXTS // min(shortlists, 6)


def shortlist(
    grades: pl.LazyFrame,
    documents: pl.LazyFrame,
    passages: pl.LazyFrame,
    types: pl.LazyFrame | None,
    size: int,
) -> pl.DataFrame:
    """About `size` matches of each claim, with `text`: the passage that passed the highest cut.

    `documents` has `doc_id`, `day`, `author` and a `split_column` for each split. Every day gets enough
    texts for a peak, since the peaks are not known yet.
    """
    best = (
        grades.filter(pl.col("coder").is_null(), pl.col("grade") >= MATCH)
        .sort("grade", "position", descending=[True, False])
        .unique(["claim", "doc_id"], keep="first")
        .select("claim", *_PASSAGE)
        .join(documents, on="doc_id")
    )
    if types is not None:
        column = split_column(len(documents.select(_SPLITS).collect_schema()))
        best = best.join(types.select(*_PASSAGE, **{column: "sentence_type"}), on=_PASSAGE)
    matched = best.sort(_RANDOM).collect()
    grouped = matched.with_columns(
        lumped(matched.lazy(), column).alias(column) for column in matched.select(_SPLITS).columns
    )
    turn = _turns(grouped, EVERY, {"day": pl.lit(True)})
    chosen = matched.with_columns(turn=turn).filter((pl.col("turn") == 0) | _has_room(size)).drop("turn")
    text = pl.col("text")
    cut = pl.when(text.str.len_chars() > MOST_CHARS).then(text.str.head(MOST_CHARS) + "…").otherwise(text)
    texts = passages.filter(pl.col("doc_id").is_in(chosen["doc_id"].implode())).select(*_PASSAGE, text=cut)
    return chosen.lazy().join(texts, on=_PASSAGE, maintain_order="left").collect()


def examples_for(results: Results, shortlists: pl.LazyFrame) -> pl.DataFrame:
    values = [results.values(split) for split in results.splits]
    lengths = results.tables["period_series"]["period_length"].unique()
    return examples(shortlists, values, lengths, results.tables["peaks"], MOST_TEXTS // len(results.claims))


def examples(
    shortlists: pl.LazyFrame,
    values: Sequence[Sequence[str]],
    lengths: Iterable[Period],
    peaks: pl.DataFrame,
    size: int,
) -> pl.DataFrame:
    """At most `size` matches of each claim, in a random order. `values` are each split's groups."""
    matched = shortlists.sort(_RANDOM).collect()
    for column, known in zip(matched.select(_SPLITS).columns, values, strict=False):
        value = pl.col(column).fill_null(MISSING)
        matched = matched.with_columns(pl.when(value.is_in(known)).then(value).otherwise(pl.lit(OTHER)))
    at_peak = {
        length: pl.struct("claim", period_of(length)).is_in(
            peaks.filter(period_length=length).select(pl.struct("claim", "period")).to_series().implode()
        )
        for length in lengths
    }
    return matched.with_columns(turn=_turns(matched, at_peak, at_peak)).filter(_has_room(size)).drop("turn")


def _has_room(size: int) -> pl.Expr:
    return pl.col("turn").rank("ordinal").over("claim") <= size


def _turns(matched: pl.DataFrame, lengths: Iterable[Period], at_peak: Mapping[Period, pl.Expr]) -> pl.Series:
    """When each match is taken; null for never.

    Every period gets one text, and every peak several, before any other point gets its next. Then the views
    with the fewest points are served first.
    """
    turns: list[pl.Series] = []
    groups = [[], *([column] for column in matched.select(_SPLITS).columns)]
    coded = matched.select("claim", "day", _SPLITS).with_columns(_SPLITS.cast(pl.Categorical))
    for length in (None, *lengths):
        dated = coded.with_columns(period_of(length)) if length else coded
        for group in groups:
            keys = ["period", *group] if length else group
            rank = dated.select(pl.col("claim").cum_count().over("claim", *keys)).to_series().cast(pl.Int64)
            points = dated.select(keys).n_unique() if keys else 1
            turn: pl.Expr = (
                pl.when((rank == 1) & (not group)).then(0).when(rank <= _FOR_A_POINT).then(rank * points)
            )
            if length and length in at_peak and not group:
                turn = pl.when(at_peak[length] & (rank <= _FOR_A_POINT)).then(0).otherwise(turn)
            turns.append(dated.select(turn).to_series().rename(f"turn {len(turns)}"))
    return pl.DataFrame(turns).min_horizontal()
