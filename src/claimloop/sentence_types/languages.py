"""A language for texts that are too short for the detector, or as a user states it."""

import re

import polars as pl

from claimloop.corpus.cleaning import MENTION, clean, own_words
from claimloop.corpus.languages import UNDETERMINED, detect_languages
from claimloop.errors import ClaimloopError

# Words that the neighbouring languages do not share.
_TELLING = {
    "en": re.compile(
        r"\b(the|and|this|that|it|you|your|they|she|our|my|be|been|have|were|would|should|must|can|not|with|"
        r"what|who|why|how|yes|thanks?|please|\w+n['’]t|\w+['’](re|ll|ve))\b"
    ),
    "de": re.compile(
        r"ß|\b(und|ist|sind|nicht|kein\w*|ich|wir|sie|ihr|das|eine?|auch|sehr|wird|hat|haben|muss|müssen|"
        r"für|auf|zu|nur|noch|warum|nein|danke|bitte)\b"
    ),
}


def language_code(stated: str) -> str:
    if not re.fullmatch("[a-z]{2}", code := stated.strip().lower()):
        raise ClaimloopError(f"'{stated}' is not a language code. Use two letters, such as en or de.")
    return code


def telling_language(text: str) -> str | None:
    """English or German, if more of the text's little words belong to one than to the other."""
    english, german = (len(pattern.findall(text.lower())) for pattern in _TELLING.values())
    return "en" if english > german else "de" if german > english else None


def languages_of(texts: pl.Series) -> pl.Series:
    """Where neither the detector nor the little words can tell, a text in Latin letters, or in none, takes
    the commonest language among the others."""
    words = clean(own_words(texts)).str.replace_all(MENTION, "")
    found = pl.Series(
        [
            telling_language(text) if code == UNDETERMINED else code
            for text, code in zip(words, detect_languages(words), strict=True)
        ],
        dtype=pl.String,
    )
    commonest = found.drop_nulls().mode().min() or UNDETERMINED
    is_latin = words.str.contains(r"\p{Latin}|^\P{L}*$")
    return pl.select(
        pl.coalesce(found, pl.when(is_latin).then(pl.lit(commonest)), pl.lit(UNDETERMINED))
    ).to_series()
