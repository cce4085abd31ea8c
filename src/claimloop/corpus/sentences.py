"""Where the sentences of a text start and end."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from claimloop.corpus.cleaning import BLOCK_TAG, ENTITY, INLINE_TAG, LINK, unescape

MAX_SENTENCE_CHARS = 1500

Span = tuple[int, int]

# spaCy's tokenizers for these need further packages, and results must not depend on what is installed.
_WITHOUT_TOKENIZER = {"ja", "ko", "th", "vi", "zh"}
_ABBREVIATIONS = (
    "Sr. Jr. Sra. Srta. Dr. Dra. Prof. Hon. Rev. Fr. Sens. Reps. Pres. Amb. Atty. Supt. Lt. Col. Maj. Capt. "
    "Sgt. Cpl. Pvt. Cmdr. Brig. Ft. Dept. Univ. Fig. Vol. approx. pp. cf."
)
_TAG = re.compile(f"{BLOCK_TAG}|{INLINE_TAG}")
_BREAK = re.compile(
    rf"{BLOCK_TAG}|\n[^\S\n]*\n|\u2029|\n(?=[^\S\n]*(?:[•▪*-]|\d{{1,2}}[.)])\s)|[。！？]+[」』”’）]*"
)
_OPENING = re.compile(r"(?<=\s)(?:[«“‘(\[•–—-]+\s)*(?:_|[^\w\s])*$")
_NUMBER_SIGN = re.compile(r"\b(?:Nos?|Nr|Art|Sec)\.\s+$")
_PIECE = re.compile(rf"(?s)\S(?:.{{0,{MAX_SENTENCE_CHARS - 2}}}\S)?(?!\S)|\S{{1,{MAX_SENTENCE_CHARS}}}")


def sentence_spans(text: str, language: str | None) -> list[Span]:
    # Markup is overwritten rather than removed, so that offsets point into the original.
    untagged = _TAG.sub(_blank, text)
    words = re.sub(LINK, _blank, re.sub(ENTITY, lambda m: (unescape(m[0]) or " ")[0] * len(m[0]), untagged))
    cuts = {0, len(text), *(match.end() for match in _BREAK.finditer(text)), *_starts(words, language)}
    spans: list[Span] = []
    start = 0
    for left, right in pairwise(sorted(cuts)):
        if any(map(str.isalpha, words[left:right])):
            spans.append((start, right))
            start = right
    spans[-1:] = [(spans[-1][0] if spans else 0, len(text))]
    return [
        piece.span()
        for start, end in spans
        for piece in _PIECE.finditer(untagged if end - start <= MAX_SENTENCE_CHARS else words, start, end)
    ]


def _starts(words: str, language: str | None) -> Iterator[int]:
    """spaCy's sentence starts, each moved back over the quotation mark or bracket that opens it."""
    # The tokenizer takes quadratic time on a long run without spaces.
    shortened = re.sub(r"(?<!\S)(\S{20})(\S{20,})(\S{20})", lambda m: m[1] + " " * len(m[2]) + m[3], words)
    uses_capitals = not words.islower()
    for sentence in _pipeline(language or "en")(shortened).sents:
        token = next((token for token in sentence if not (token.is_space or token.is_punct)), sentence[0])
        window = max(0, token.idx - 20)
        goes_on = (uses_capitals and token.text.islower()) or (
            token.is_digit and _NUMBER_SIGN.search(words, window, token.idx)
        )
        if not goes_on and (opening := _OPENING.search(words, window, token.idx)):
            yield opening.start()


@cache
def _pipeline(language: str) -> Any:
    import spacy  # slow, and it imports torch

    try:
        nlp = spacy.blank("en" if language in _WITHOUT_TOKENIZER else language)
    except ImportError:
        return _pipeline("en")
    for abbreviation in _ABBREVIATIONS.split():
        nlp.tokenizer.add_special_case(abbreviation, [{"ORTH": abbreviation}])  # type: ignore[union-attr]
    nlp.add_pipe("sentencizer")
    nlp.max_length = 2**30
    return nlp


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
