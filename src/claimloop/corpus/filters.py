"""Which rows become documents."""

import polars as pl

from claimloop.corpus.cleaning import clean, own_words
from claimloop.corpus.keywords import has_keyword
from claimloop.corpus.languages import UNDETERMINED, detect_languages
from claimloop.settings import CorpusSettings


def filter_rows(rows: pl.DataFrame, corpus: CorpusSettings) -> pl.DataFrame:
    """The same rows, each with the first `reason` that excludes it, and its `language` if it got that far."""
    reason, words = pl.col("reason"), pl.col("words")
    frame = rows.select("reason", "retweet", words=clean(own_words(rows["text"])))
    cheap = {
        "retweet": pl.col("retweet") & (corpus.retweets == "drop"),
        "no words": ~words.str.contains(r"[\p{L}\p{N}]"),
        "no keyword": ~has_keyword(frame["words"], corpus.keywords) if corpus.keywords else False,
    }
    frame = frame.with_columns(
        pl.coalesce(reason, *(pl.when(test).then(pl.lit(name)) for name, test in cheap.items()))
    )
    remaining = frame["reason"].is_null().arg_true()
    language = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    language.scatter(remaining, detect_languages(frame["words"].gather(remaining)))
    foreign = ~language.is_in([*corpus.languages, UNDETERMINED]) & bool(corpus.languages)
    return rows.with_columns(
        reason=pl.coalesce(frame["reason"], pl.when(foreign).then(pl.lit("other language"))),
        language=language,
    )
