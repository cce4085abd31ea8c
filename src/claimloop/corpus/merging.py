"""What can only be told from all files together: repeated ids and near-copies."""

import polars as pl

from claimloop.corpus.cleaning import clean, own_words
from claimloop.corpus.identity import ID_COLUMNS, PLACE, with_content_ids, with_id_keys
from claimloop.corpus.keywords import has_keyword
from claimloop.corpus.near_copies import BANDS, HAS_SKETCH, NEAR_COPY, originals, sketches, within_reach
from claimloop.settings import CorpusSettings


def prepare(rows: pl.DataFrame, start: int) -> pl.DataFrame:
    """A file's rows from `start` on, with what it takes to compare each with those of other files."""
    places = pl.int_range(start, start + rows.height, dtype=pl.UInt32, eager=True).alias(PLACE)
    return with_id_keys(with_content_ids(rows)).hstack([places, *sketches(rows["text"])])


def groupable(rows: pl.DataFrame, corpus: CorpusSettings) -> pl.DataFrame:
    """A row that a filter will exclude joins no group: if it led one, the whole group would go uncounted."""
    passing = pl.col("reason").is_null() & ~(pl.col("retweet") & (corpus.retweets == "drop"))
    if corpus.keywords:
        passing &= has_keyword(clean(own_words(rows["text"])), corpus.keywords)
    return rows.select("doc_id", "time", *BANDS).filter(rows.select(passing & HAS_SKETCH).to_series())


def find_copies(rows: pl.LazyFrame, settled: int, known: pl.LazyFrame | None) -> pl.DataFrame:
    """The `place`, `doc_id` and `copy_of` of each near-copy among groupable rows, which come earliest first.

    Those among the first `settled` rows are `known`, and left out.
    """
    sketched = within_reach(rows.select(BANDS).collect().with_row_index(), settled)
    places = sketched["index"].to_numpy()
    bands = [sketched.drop_in_place(band).to_numpy() for band in BANDS]
    first = places[originals(bands, int(places.searchsorted(settled)))]
    del bands
    places, first = places[first != places], first[first != places]
    ids = rows.select("doc_id").collect().to_series()
    found = pl.DataFrame({"place": places, "doc_id": ids.gather(places), "copy_of": ids.gather(first)})
    if known is None:
        return found
    leaders = known.filter(pl.col("doc_id").is_in(found["copy_of"].implode())).collect()
    return found.with_columns(pl.coalesce(_copy_of(found["copy_of"], leaders), "copy_of").alias("copy_of"))


def with_copies(rows: pl.DataFrame, copies: pl.DataFrame, corpus: CorpusSettings) -> pl.DataFrame:
    """Prepared rows as they were read, with `copy_of`, and a `reason` for a near-copy that is dropped."""
    copy_of = pl.when(pl.col("reason").is_null()).then(_copy_of(rows["doc_id"], copies))
    is_dropped = copy_of.is_not_null() & (corpus.near_copies == "drop")
    return rows.drop(*ID_COLUMNS, *BANDS).with_columns(
        reason=pl.coalesce("reason", pl.when(is_dropped).then(pl.lit(NEAR_COPY))), copy_of=copy_of
    )


def _copy_of(ids: pl.Series, copies: pl.DataFrame) -> pl.Series:
    return ids.to_frame("doc_id").join(copies, on="doc_id", how="left", maintain_order="left")["copy_of"]
