"""From documents to the passages that the model reads."""

from typing import Literal

import polars as pl

from claimloop.corpus.cleaning import MENTION, clean, own_words
from claimloop.corpus.sentences import sentence_spans

# Links and @names do not count, so that a reply to fifty people is still one tweet.
MAX_SHORT_CHARS = 600


def split_documents(documents: pl.DataFrame, split: Literal["auto", "sentences", "never"]) -> pl.DataFrame:
    """Each document's passages, in order, with their offsets in characters."""
    own = own_words(documents["text"])
    whole = documents.select(
        "doc_id",
        "language",
        start_char=own.str.len_chars() - own.str.strip_chars_start().str.len_chars(),
        text=own.str.strip_chars(),
        model_text=clean(own),
    ).with_row_index("document")
    length = pl.col("model_text").str.replace_all(MENTION, "").str.len_chars()
    long = length > MAX_SHORT_CHARS if split == "auto" else pl.lit(split == "sentences")
    columns = {"document": pl.UInt32, "doc_id": pl.String, "start_char": pl.UInt32, "text": pl.String}
    sentences = pl.DataFrame(
        [
            (document, doc_id, offset + start, text[start:end])
            for document, doc_id, language, offset, text, _ in whole.filter(long).iter_rows()
            for start, end in sentence_spans(text, language)
        ],
        schema=columns,
        orient="row",
    )
    sentences = sentences.with_columns(model_text=clean(sentences["text"]))
    return (
        pl.concat([whole.filter(~long).drop("language"), sentences])
        .filter(pl.col("model_text") != "")
        .sort("document", "start_char")
        .select(
            "doc_id",
            position=pl.int_range(pl.len(), dtype=pl.Int32).over("document"),
            start_char=pl.col("start_char").cast(pl.Int32),
            end_char=(pl.col("start_char") + pl.col("text").str.len_chars()).cast(pl.Int32),
            text="text",
            model_text="model_text",
        )
    )
