"""A guess at what a file's columns are, for a new study."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from claimloop.corpus.cleaning import clean, own_words
from claimloop.corpus.formats import read_records
from claimloop.corpus.ids import present, read_ids
from claimloop.corpus.languages import UNDETERMINED, detect_languages
from claimloop.corpus.names import fold
from claimloop.corpus.source import Source
from claimloop.corpus.times import read_times
from claimloop.errors import ClaimloopError
from claimloop.settings import Columns

_SAMPLE = 500
_MIN_LANGUAGE_SHARE = 0.1

# Patterns for a column's name in snake case, best first.
_TEXT = [
    r"full_text",
    r"text",
    r"body|content|message|selftext|tweet|post|comment",
    r"description|caption",
    r".*_(text|body|content)",
]
_ID = [r"id_str", r"_?id", r"(doc|document|tweet|post|status|comment|message|article)_?id", r"uri|guid|uuid"]
_ID += [r"url|link|permalink"]
_TIME = [r"unix_timestamp|timestamp_utc|created_utc"]
_TIME += [r"(post_)?created(_at|_time)?|time_?stamp|date_?time", r"date|time|published(_at)?|posted(_at)?"]
_TIME += [
    r"(?!.*(user|author|account|page|update|edit|collect|retriev|scrap|birth))(.*_)?(created|published|date|time|timestamp|datum|fecha)(_.*)?",
    r"year|day",
]
_AUTHOR = [
    r"(author|user|account|from|facebook)_?(id_str|id|did)",
    r"author|user|speaker|account|handle|by|from|sender",
]
_AUTHOR += [r"((author|user|account)_)?(screen_?name|user_?name|handle)|(author|user|account|page)_name"]
COMMON_NAMES = [
    "text",
    "full_text",
    "body",
    "content",
    "message",
    "id",
    "time",
    "date",
    "created_at",
    "author",
]


def propose_columns(path: Path) -> Columns | None:
    """From a table's first rows. None for a known format, which needs no names."""
    records = next(read_records(Source(path), [], COMMON_NAMES, others=True), None)
    if records and records.posts is not None:
        return None
    if not records or not records.reasons.is_null().any():
        raise ClaimloopError(f"{path} has no rows that can be read. Start from a file that has some.")
    spelled = {fold(name): name for name in reversed(records.columns)}
    cells = {
        (name if name in records.columns else spelled.get(fold(name), name)): present(
            column.filter(records.reasons.is_null())
        )
        for name, column in records.cells.to_dict().items()
    }
    filled = {name: column.drop_nulls() for name, column in cells.items() if column.count()}
    samples = {name: column.gather_every(len(column) // _SAMPLE + 1) for name, column in filled.items()}
    letters = {name: _letters(samples[name]) * len(filled[name]) for name in filled}
    if not any(letters.values()):
        raise ClaimloopError(f"{path} has no rows with text. Start from a file that has some.")

    def best(patterns: list[str], suits: Callable[[str], bool]) -> str | None:
        named = (name for pattern in patterns for name in filled if re.fullmatch(pattern, _snake_case(name)))
        return next(filter(suits, named), None)

    def is_mostly_filled(name: str) -> bool:
        return name != text and 2 * len(filled[name]) > len(cells[name])

    def ids(name: str) -> pl.Series | None:
        try:
            return read_ids(filled[name], path) if is_mostly_filled(name) else None
        except ClaimloopError:
            return None

    def is_time(name: str) -> bool:
        return is_mostly_filled(name) and any(
            read_times(samples[name], "UTC", order).count() >= 0.8 * len(samples[name])
            for order in ("day-first", "month-first")
        )

    wordiest = max(letters, key=letters.__getitem__)
    text = best(_TEXT, lambda name: 5 * letters[name] >= letters[wordiest]) or wordiest
    return Columns(
        text=text,
        id=best(_ID, lambda name: (found := ids(name)) is not None and found.is_unique().all()),
        time=best(_TIME, is_time)
        or best(
            [r"(?!.*(user|author|account|page|birth)).*"],
            lambda name: not samples[name].str.contains(r"^\d+(\.\d+)?$").any() and is_time(name),
        ),
        author=best(_AUTHOR, lambda name: ids(name) is not None),
    )


def propose_languages(samples: list[pl.Series]) -> list[str]:
    """The languages that are common in any of the samples of texts."""
    common: set[str] = set()
    for texts in samples:
        languages = detect_languages(clean(own_words(texts.gather_every(len(texts) // _SAMPLE + 1))))
        shares = languages.filter(languages != UNDETERMINED).alias("code").value_counts(normalize=True)
        common.update(shares.filter(pl.col("proportion") >= _MIN_LANGUAGE_SHARE)["code"])
    return sorted(common)


def _snake_case(name: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", name))


def _letters(cells: pl.Series) -> float:
    """The mean number of letters in a cell, where a list or a cell that repeats another counts for none."""
    prose = clean(cells.filter(~cells.str.contains(r'^\[["{\]]')).unique())
    return int(prose.str.count_matches(r"\p{L}").sum()) / len(cells)
