"""RSS and Atom."""

import io
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import feedparser

from claimloop.corpus.prose import from_html
from claimloop.corpus.records import Post, Records, from_posts_in_order, paragraphs
from claimloop.corpus.source import Source, damaged
from claimloop.hashing import fingerprint

_ROOT = r"(?:\w+:)?(?:rss|feed|RDF)\b"
_START = re.compile(rf"(?s)\s*+(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(?:\[.*?\])?>\s*)*+<{_ROOT}")


def recognises(source: Source, names: Sequence[str]) -> bool:
    return bool(_START.match(source.start))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    if (posts := entries(source.whole())) is None:
        raise damaged(source.path, "the feed has no end")
    return from_posts_in_order("RSS or Atom", posts, names)


def entries(data: bytes) -> list[Post] | None:
    """None for anything but a whole feed."""
    # Given a stream, feedparser fetches nothing.
    parsed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    has_end = re.search(f"</{_ROOT}".encode(), data.replace(b"\0", b""))
    if not parsed.get("version") or (parsed.bozo and not has_end):
        return None
    return [_post(entry, parsed.feed) for entry in parsed.entries]


def _post(entry: Any, feed: Any) -> Post:
    title = _plain(entry.get("title_detail"))
    body = max(map(_plain, [*entry.get("content", ()), entry.get("summary_detail")]), key=len)
    text = body if body.startswith(title) else paragraphs(title, body)
    dated = next((key for key in ("published", "updated", "created") if key in entry), None)
    guid = entry.get("id") or entry.get("link") or fingerprint(text, dated and entry[dated])[:16]
    # A bare number is unique only within its own feed.
    site = urlsplit(feed.get("link", "")).hostname or feed.get("title")
    return Post(
        text=text,
        id=guid if ":" in guid or not site else f"{site}/{guid}",
        time=dated and _time(entry[dated], entry.get(f"{dated}_parsed")),
        author=entry.get("author"),
        extras={"headline": title, "outlet": feed.get("title"), "link": entry.get("link")},
    )


def _time(written: str, parsed: time.struct_time | None) -> str:
    """feedparser takes a time without a zone, or with one that it does not know, for UTC."""
    has_offset = re.search(r":\d\d(?:\.\d+)?\s*(?:Z|GMT|UTC?|[+-]\d\d:?\d\d)$", written)
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", parsed) if parsed and has_offset else written


def _plain(detail: Any) -> str:
    value = detail["value"] if detail else ""
    return from_html(value) if detail and "html" in detail["type"] else value
