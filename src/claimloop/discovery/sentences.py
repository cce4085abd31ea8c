"""The sampled passages' sentences, and which of them are independent of each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from claimloop.calibration.pool import Indices
from claimloop.corpus.cleaning import MENTION
from claimloop.corpus.near_copies import BANDS, HAS_SKETCH, originals, sketches
from claimloop.corpus.passages import split_documents
from claimloop.normalization.tidying import words

FEWEST_AUTHORS = 5
_MIN_WORDS = 3
_HEARD = 200  # voices; with fewer, each may count more than once
_QUESTION = r"""[?？؟][!?"”’)]*$"""


def sentences_of(sample: pl.DataFrame) -> pl.DataFrame:
    """A row for each sentence that is no question: its `passage`, that row's columns, and its own `text`."""
    numbered = sample.with_row_index("passage")
    split = split_documents(
        numbered.select("text", "language", doc_id=pl.col("passage").cast(pl.String)), "sentences"
    ).select(passage=pl.col("doc_id").cast(pl.UInt32), text="model_text")
    long = pl.Series([len(words(text)) >= _MIN_WORDS for text in split["text"]], dtype=pl.Boolean)
    kept = split.filter(long, ~pl.col("text").str.contains(_QUESTION))
    return kept.join(numbered.rename({"text": "whole"}), on="passage", maintain_order="left")


@dataclass(frozen=True)
class Sentences:
    frame: pl.DataFrame  # as `sentences_of` gives it
    vectors: np.ndarray

    @cached_property
    def texts(self) -> list[str]:
        return self.frame["text"].to_list()

    @cached_property
    def languages(self) -> list[str]:
        return self.frame["language"].to_list()

    @cached_property
    def passage(self) -> Indices:
        return self.frame["passage"].to_numpy().astype(np.int64)

    @cached_property
    def weight(self) -> np.ndarray:
        return self.frame["weight"].to_numpy()

    @cached_property
    def latest(self) -> np.ndarray:
        return self.frame["latest"].to_numpy()

    @cached_property
    def speakers(self) -> str:
        """What counts as one voice. With few authors it is a document, and in a single text a passage."""
        enough = (name for name in ("author", "doc_id") if self.frame[name].n_unique() >= FEWEST_AUTHORS)
        return next(enough, "passage")

    @cached_property
    def voice(self) -> Indices:
        return _numbered(self.frame.select(pl.coalesce(pl.col(self.speakers).cast(pl.String), "doc_id")))

    @cached_property
    def copy(self) -> Indices:
        """Shared by sentences with the same words, and by long ones with nearly the same."""
        texts = self.frame["text"]
        bare = texts.str.replace_all(rf"{MENTION}|(?: #\w+)+\W*$", "").str.to_lowercase()
        same = _numbered(bare.str.replace_all(r"[\W\d]", "").to_frame())
        long = sketches(texts).with_row_index().filter(HAS_SKETCH)
        at = long["index"].to_numpy()
        original = np.arange(len(same))
        original[at] = at[originals([long[band].to_numpy() for band in BANDS])]
        return same[original]

    def independent(self, rows: Indices) -> np.ndarray:
        """Which of `rows` are the first of their copies and of their voice. Few voices get more turns."""
        turns = max(_HEARD // (self.voice.max() + 1), 1)
        original = pl.col("copy").is_first_distinct()
        table = pl.DataFrame({"copy": self.copy[rows], "voice": self.voice[rows]})
        return table.select(original & (original.cum_sum().over("voice") <= turns)).to_series().to_numpy()


def _numbered(column: pl.DataFrame) -> Indices:
    return column.to_series().rank("dense").to_numpy().astype(np.int64) - 1
