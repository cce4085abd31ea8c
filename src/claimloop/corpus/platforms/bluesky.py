"""Bluesky: the API's posts, feeds and records, and the Jetstream firehose."""

from typing import Any

from claimloop.corpus.fields import dig, first
from claimloop.corpus.records import Post

NAME = "Bluesky"
PAGES = ["posts", "feed", "records"]


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    return {"did", "time_us", "kind"} <= record.keys() or post(record, page) is not None


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    view = record.get("post") or record
    content = dig(record, "commit.record") or dig(view, "record") or dig(view, "value")
    commit = "/".join(first(record, path) or "" for path in ("did", "commit.collection", "commit.rkey"))
    uri = first(view, "uri") or f"at://{commit}"
    if not content or "/app.bsky.feed.post/" not in uri:
        return None
    text = first(content, "text")
    if first(record, "reason.$type", "reason.py_type") == "app.bsky.feed.defs#reasonRepost":
        by = first(record, "reason.by.did")
        return Post(
            text=text,
            id=first(record, "reason.uri") or f"{uri}#{by}",
            time=first(record, "reason.indexedAt", "reason.indexed_at"),
            author=by,
            retweet=True,
            extras={"username": first(record, "reason.by.handle")},
        )
    return Post(
        text=text,
        id=uri,
        time=first(content, "createdAt", "created_at"),
        author=first(view, "author.did") or uri.removeprefix("at://").partition("/")[0],
        extras={"username": first(view, "author.handle")},
    )
