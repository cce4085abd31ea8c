"""Twitter's API v1.1: timelines, searches and streams."""

from typing import Any

from claimloop.corpus.fields import first
from claimloop.corpus.records import Post

NAME = "Twitter API v1.1"
PAGES = ["statuses", "results"]

_TEXTS = ("extended_tweet.full_text", "full_text", "text")


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    return bool(first(record, "id_str") and first(record, "user.id_str", "user.id") and post(record, page))


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    if "created_at" not in record or not record.keys() & {"text", "full_text"}:
        return None
    text, original = first(record, *_TEXTS), record.get("retweeted_status")
    return Post(
        text=whole_retweet(text, first(original, *_TEXTS)),
        id=first(record, "id_str", "id"),
        time=first(record, "created_at"),
        author=first(record, "user.id_str", "user.id"),
        retweet=bool(original),
        extras={"username": first(record, "user.screen_name")},
    )


def whole_retweet(text: str | None, original: str | None) -> str | None:
    """A retweet is cut to make room for its "RT @name: "."""
    if not (text and original):
        return text
    return f"{text.partition(': ')[0]}: {original}" if text.startswith("RT @") else original
