"""The words of texts, which show what a small embedding blurs: names, hashtags, slogans."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

_STEM_CHARS = 6
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"


class Words:
    """TF-IDF over the word stems that occur in two texts or more. `matrix` has a row for each text."""

    def __init__(self, texts: pl.Series) -> None:
        stems, holds = _stems(texts)
        count = np.bincount(holds.indices, minlength=len(stems))
        self._stems, self._weights = stems.filter(count > 1), np.log1p(len(texts) / count[count > 1])
        self.matrix = self._weighted(holds[:, np.flatnonzero(count > 1)])

    def of(self, text: str) -> csr_array:
        stems, _ = _stems(pl.Series([text]))
        return self._weighted(csr_array(self._stems.is_in(stems.implode()).to_numpy()[None]))

    def _weighted(self, holds: csr_array) -> csr_array:
        holds.sort_indices()
        weights = self._weights[holds.indices]
        weights /= np.repeat(np.sqrt(holds @ self._weights**2), np.diff(holds.indptr))
        return csr_array((weights.astype(np.float32), holds.indices, holds.indptr), shape=holds.shape)


def _stems(texts: pl.Series) -> tuple[pl.Series, csr_array]:
    """The stems in order, and which of them each text holds. The slow patterns see each spelling once."""
    spellings, spelled = _incidence(texts.str.split(" "))
    words = (
        spellings.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        .str.to_lowercase()
        .str.extract_all(rf"{_UNSPACED}|[\w--{_UNSPACED}]+")
    )
    stems, stemmed = _incidence(words.list.eval(pl.element().str.head(_STEM_CHARS)))
    return stems, spelled @ stemmed


def _incidence(lists: pl.Series) -> tuple[pl.Series, csr_array]:
    """The lists' distinct strings in order, and which of them each list holds."""
    flat = lists.filter(lists.list.len() > 0).explode().drop_nulls().to_frame("string")
    distinct = flat.unique().sort("string").with_row_index("column")
    columns = flat.join(distinct, on="string", maintain_order="left")["column"].to_numpy().astype(np.int32)
    starts = np.append(0, lists.list.len().to_numpy().cumsum()).astype(np.int32)
    holds = csr_array((np.ones(len(columns), bool), columns, starts), shape=(len(lists), distinct.height))
    return distinct["string"], holds
