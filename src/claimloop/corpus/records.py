"""The shape in which every format hands back a file's records, a batch at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeVar

import polars as pl

from claimloop.corpus.fields import column, field_names
from claimloop.corpus.names import fold
from claimloop.corpus.source import BATCH_BYTES, Source

BATCH_ROWS = 20_000
MALFORMED = "malformed row"
ROLES = ("text", "id", "time", "author")

T = TypeVar("T")


@dataclass(frozen=True)
class Records:
    format: str
    rows: pl.Series  # where each record is in its file
    reasons: pl.Series  # why it is unusable, or null
    cells: pl.DataFrame  # as strings
    columns: list[str]  # all that the batch has, whether in `cells` or not
    has_header: bool = True  # so that later batches have no other columns
    posts: pl.DataFrame | None = None  # what a known format takes as each of ROLES, and `retweet`
    extras: Sequence[str] = ()  # what a known format offers to `keep`


@dataclass(frozen=True, slots=True)
class Post:
    """One record of a known format."""

    text: str | None = None
    id: str | None = None
    time: str | None = None
    author: str | None = None
    retweet: bool = False
    reason: str | None = None
    extras: dict[str, Any] = field(default_factory=dict)


def batches_of(source: Source, items: Iterable[T]) -> Iterator[list[T]]:
    return batched(items, lambda: source.bytes_read, source.batch_bytes)


def batched(
    items: Iterable[T], bytes_read: Callable[[], int] = int, most_bytes: int = BATCH_BYTES
) -> Iterator[list[T]]:
    """Lists that are bounded in length, and in the bytes read to make them."""
    batch: list[T] = []
    start = 0
    for item in items:
        batch.append(item)
        if len(batch) >= BATCH_ROWS or bytes_read() - start > most_bytes:
            yield batch
            batch, start = [], bytes_read()
    if batch:
        yield batch


def from_objects(
    name: str, numbered: Sequence[tuple[int, Any]], names: Sequence[str], others: bool
) -> Records:
    """Anything but an object is a malformed row."""
    objects = [value for _, value in numbered]
    columns = list(dict.fromkeys(chain.from_iterable(map(field_names, objects if others else objects[:20]))))
    asked = set(map(fold, names))
    wanted = [*names, *(name for name in columns if others and fold(name) not in asked)]
    return Records(
        name,
        pl.Series([row for row, _ in numbered], dtype=pl.Int64),
        pl.Series([None if isinstance(value, dict) else MALFORMED for value in objects], dtype=pl.String),
        pl.DataFrame({name: strings(values) for name in wanted if (values := column(objects, name))}),
        columns,
        has_header=False,
    )


def from_posts(name: str, found: Sequence[tuple[int, Post, dict[str, Any]]], names: Sequence[str]) -> Records:
    """From each post with its row, and with its record as exported, whose fields a study may name too."""
    posts = [post for _, post, _ in found]
    own = {role: strings([getattr(post, role) for post in posts]) for role in ROLES}
    return replace(
        from_objects(name, [(row, record | post.extras) for row, post, record in found], names, others=False),
        reasons=pl.Series([post.reason for post in posts], dtype=pl.String),
        posts=pl.DataFrame(own | {"retweet": pl.Series([post.retweet for post in posts], dtype=pl.Boolean)}),
        extras=list(dict.fromkeys(key for post in posts for key, value in post.extras.items() if value)),
    )


def from_posts_in_order(name: str, posts: Iterable[Post], names: Sequence[str]) -> Iterator[Records]:
    for batch in batched(enumerate(posts, 1)):
        yield from_posts(name, [(row, post, {}) for row, post in batch], names)


def strings(values: list[Any]) -> pl.Series:
    texts = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeEncodeError:
        # Half an emoji, as left by cutting a text to length.
        return pl.Series(
            [text and re.sub("[\ud800-\udfff]", "\ufffd", text) for text in texts], dtype=pl.String
        )


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part.strip() for part in parts if part and part.strip())
