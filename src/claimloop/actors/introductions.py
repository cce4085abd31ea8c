"""Whether the articles introduce a speaker as the person whom Wikidata has under that name."""

import re
from collections.abc import Iterable

import polars as pl

from claimloop.actors.profiles import Profile, name_key

_WORD = r"(?:\p{Lu}\p{Ll}{1,2}\.|[\p{L}\p{M}-]+)"  # with the full stop of "Sen.", but of no sentence
_BEFORE = rf"(?:{_WORD} ){{0,2}}{_WORD},? $"
_AFTER = rf"^(?:(?:, | \()(?:{_WORD} ){{0,3}}{_WORD}| M[ES]?P\b)"
_NEAR_CHARS = 120
_TELLING = ("occupation", "positions", "party")
_EMPTY = {"member", "party", "mitglied", "partei", "membre", "parti"}
_STANDS_FOR = dict.fromkeys(["mp", "mep", "msp"], "parliament") | {
    "pm": "minister",
    "sen": "senator",
    "rep": "representative house",
    "representative": "house",
    "gov": "governor",
    "tory": "conservative",
    "democrat": "democratic",
}


def introduction() -> pl.Expr:
    """The few words on either side of the `actor` in a statement's `context`: "Mayor Ida Marsh, a vet"."""
    around = pl.col("context").str.split(pl.col("actor"))
    before = around.list.first().str.tail(_NEAR_CHARS).str.extract(_BEFORE, 0)
    after = around.list.get(1, null_on_oob=True).str.head(_NEAR_CHARS).str.extract(_AFTER, 0)
    return pl.when(around.list.len() > 1).then(pl.concat_str(before, after, ignore_nulls=True))


def is_introduced(profile: Profile, introductions: Iterable[str]) -> bool:
    """Whether one of them names an occupation, a position or a party that the person has ever had."""
    said = {word for text in introductions for word in _words(text)}
    said |= {other for word in said for other in _STANDS_FOR.get(word, "").split()}
    return any(_head(fact.value) in said for fact in profile.facts if fact.attribute in _TELLING)


def _head(label: str) -> str | None:
    """Of "Prime Minister of the United Kingdom", "minister". The other words say nothing of a person."""
    phrases = (
        [word for word in _words(part) if word not in _EMPTY] for part in re.split(r" [a-z]{1,3}\b", label)
    )
    return next((words[-1] for words in phrases if words), None)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", name_key(text))
