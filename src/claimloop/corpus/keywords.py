"""Whether a text holds one of a study's keywords."""

import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from claimloop.errors import ClaimloopError

# Scripts in which no space marks the end of a word. Korean attaches its particles.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}\ufe0f]]"


def has_keyword(texts: pl.Series, keywords: Sequence[str]) -> pl.Series:
    """Keywords match as whole words in any letter case. A `*` stands for any further letters."""
    folded = _fold(pl.Series(keywords))
    starts_word, ends_word = folded.str.contains(f"^{_LETTER}"), folded.str.contains(f"{_LETTER}$")
    # Grouped by their edges, since thousands of copies of a Unicode class are too large to compile.
    groups = defaultdict(list)
    for keyword, *edges in zip(folded, starts_word, ends_word, strict=True):
        if not (core := keyword.strip("* ")):
            raise ClaimloopError(
                f"The keyword '{keyword}' has nothing to look for. Remove it from 'keywords'."
            )
        groups[tuple(edges)].append(r"\S*".join(pl.escape_regex(part) for part in re.split(r"\*+", core)))
    texts = _fold(texts)
    found = pl.repeat(False, len(texts), eager=True)
    for (left, right), patterns in groups.items():
        before, after = (rf"(?:{anchor}|[^{_LETTER}])" for anchor in "^$")
        found |= texts.str.contains(f"{before * left}(?:{'|'.join(patterns)}){after * right}")
    return found


def _fold(texts: pl.Series) -> pl.Series:
    return (
        texts.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_many({"’": "'", "‘": "'", "ß": "ss", "ς": "σ", "i̇": "i", "\ufe0f": ""})
        .str.replace_all(r"[\s\p{Pd}]{2,}|[\s\p{Pd}--[ ]]", " ")
    )
