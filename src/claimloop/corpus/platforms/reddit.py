"""Reddit's submissions and comments: the Pushshift and Arctic Shift dumps, and the API's listings."""

from typing import Any

from claimloop.corpus.fields import first
from claimloop.corpus.records import Post, paragraphs

NAME = "Reddit"
PAGES = ["data", "data.children"]

_GONE = {"[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"}


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    thing = _thing(record)
    return {"subreddit", "created_utc", "id"} <= thing.keys() and bool({"body", "selftext"} & thing.keys())


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    thing = _thing(record)
    if not (key := first(thing, "id")) or not {"body", "title"} & thing.keys():
        return None
    parts = [first(thing, name) for name in ("title", "selftext", "body")]
    text, author = paragraphs(*(part for part in parts if part not in _GONE)), first(thing, "author")
    return Post(
        text=text,
        # Comments and submissions are numbered apart.
        id=key if "_" in key else f"{'t3' if 'title' in thing else 't1'}_{key}",
        time=first(thing, "created_utc"),
        author=None if author in _GONE else author,
        retweet=bool(thing.get("crosspost_parent")),
        reason="deleted" if any(parts) and not text else None,
        extras={"subreddit": first(thing, "subreddit")},
    )


def _thing(record: dict[str, Any]) -> dict[str, Any]:
    return record["data"] if "kind" in record and isinstance(record.get("data"), dict) else record
