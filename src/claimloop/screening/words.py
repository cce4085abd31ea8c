"""The words of texts, which show what a small embedding blurs: names, hashtags, slogans."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

_STEM_CHARS = 6
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"


class Words:
    """TF-IDF over the word stems that occur in two texts or more. `matrix` has a row for each text."""

    def __init__(self, texts: pl.Series) -> None:
        stems = _stems(texts)
        self._vocabulary = (
            stems.group_by("stem")
            .len()
            .filter(pl.col("len") > 1)
            .sort("stem")
            .select("stem", weight=(len(texts) / pl.col("len")).log1p())
            .with_row_index("column")
        )
        self.matrix = self._rows(stems, len(texts))

    def of(self, text: str) -> csr_array:
        return self._rows(_stems(pl.Series([text])), 1)

    def _rows(self, stems: pl.DataFrame, count: int) -> csr_array:
        cells = stems.join(self._vocabulary, on="stem").sort("row", "column")
        cells = cells.with_columns(pl.col("weight") / pl.col("weight").pow(2).sum().over("row").sqrt())
        weight, row, column = (cells[name].to_numpy() for name in ("weight", "row", "column"))
        return csr_array((weight.astype(np.float32), (row, column)), shape=(count, self._vocabulary.height))


def _stems(texts: pl.Series) -> pl.DataFrame:
    words = (
        texts.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        .str.to_lowercase()
        .str.extract_all(rf"{_UNSPACED}|[\w--{_UNSPACED}]+")
    )
    stems = words.to_frame("stem").with_row_index("row").explode("stem").drop_nulls()
    return stems.with_columns(pl.col("stem").str.head(_STEM_CHARS)).unique()
