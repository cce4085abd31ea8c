"""`tweets.js` from the archive that X gives an account's owner."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from claimloop.corpus import json_stream
from claimloop.corpus.fields import dig, first
from claimloop.corpus.platforms import twitter_v1
from claimloop.corpus.records import Post, Records, batches_of, from_posts
from claimloop.corpus.source import Source

_ASSIGNMENT = re.compile(r"\s*window\.YTD\.\w+\.part\d+\s*=")


def recognises(source: Source, names: Sequence[str]) -> bool:
    return bool(_ASSIGNMENT.match(source.start))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    """The owner, and the whole text of long posts, are in files of their own beside it."""
    account = next(_beside(source, "account.js"), None)
    notes = {
        int(datetime.fromisoformat(time).timestamp()): first(note, "noteTweet.core.text")
        for note in _beside(source, "note-tweet.js")
        if (time := first(note, "noteTweet.createdAt"))
    }

    def post(row: int, item: Any) -> tuple[int, Post, dict[str, Any]]:
        tweet = dig(item, "tweet") or item
        if not isinstance(tweet, dict) or not (found := twitter_v1.post(tweet, {})):
            return row, Post(reason="not a post"), {}
        text = found.text
        if notes and "…" in (text or "") and found.time:
            second = int(datetime.strptime(found.time, "%a %b %d %H:%M:%S %z %Y").timestamp())
            text = notes.get(second) or notes.get(second - 1) or text
        author, extras = first(account, "account.accountId"), {"username": first(account, "account.username")}
        return row, replace(found, text=text, author=author, extras=extras), tweet

    for batch in batches_of(source, enumerate(_items(source), 1)):
        yield from_posts("X archive", [post(*numbered) for numbered in batch], names)


def _items(source: Source) -> Iterator[Any]:
    return json_stream.values(source, after=source.start.find("=") + 1)


def _beside(source: Source, name: str) -> Iterator[Any]:
    path = source.path.with_name(name)
    return _items(Source(path)) if path.is_file() else iter(())
