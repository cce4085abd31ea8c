"""Mastodon: the API's statuses, and `outbox.json` from an account's archive."""

from typing import Any

from claimloop.corpus.fields import first
from claimloop.corpus.prose import from_html
from claimloop.corpus.records import Post, paragraphs

NAME = "Mastodon"
PAGES = ["statuses", "orderedItems"]


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    return post(record, page) is not None


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    """A status has another `id` on every server, and one `uri`."""
    if first(record, "account.acct") and "content" in record:
        status = record.get("reblog") or record
        return Post(
            text=paragraphs(first(status, "spoiler_text"), from_html(first(status, "content") or "")),
            id=first(record, "uri", "url", "id"),
            time=first(record, "created_at"),
            author=first(record, "account.url", "account.acct"),
            retweet=status is not record,
            extras={"username": first(record, "account.acct")},
        )
    if record.get("type") in ("Create", "Announce") and (actor := first(record, "actor")):
        # Of a boost, the archive has only the address.
        content = from_html(first(record, "object.content", "object") or "")
        return Post(
            text=paragraphs(first(record, "object.summary"), content),
            id=first(record, "object.id", "id"),
            time=first(record, "published", "object.published"),
            author=actor.replace("/users/", "/@"),
            retweet=record["type"] == "Announce",
        )
    return None
