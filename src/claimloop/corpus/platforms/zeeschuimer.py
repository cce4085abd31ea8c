"""What the Zeeschuimer browser extension captured on X, TikTok and Instagram."""

from collections.abc import Callable
from typing import Any

from claimloop.corpus.fields import dig, first, objects
from claimloop.corpus.platforms.twitter_v1 import whole_retweet
from claimloop.corpus.records import Post

NAME = "Zeeschuimer"
PAGES: list[str] = []


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    return "item_id" in record and first(record, "source_platform") in _SITES


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    read, item = _SITES.get(first(record, "source_platform") or ""), record.get("data")
    return read(item) if read and isinstance(item, dict) else None


def _x(item: dict[str, Any]) -> Post | None:
    def text(tweet: Any) -> str | None:
        tweet = dig(tweet, "tweet") or tweet  # one with limited visibility is wrapped once more
        return first(tweet, "note_tweet.note_tweet_results.result.text", "legacy.full_text")

    tweet = item.get("tweet") or item
    if text(tweet) is None:
        return None
    original, user = (
        dig(tweet, "legacy.retweeted_status_result.result"),
        dig(tweet, "core.user_results.result"),
    )
    return Post(
        text=whole_retweet(text(tweet), text(original)),
        id=first(tweet, "rest_id", "legacy.id_str"),
        time=first(tweet, "legacy.created_at"),
        author=first(tweet, "legacy.user_id_str") or first(user, "rest_id"),
        retweet=bool(original),
        extras={"username": first(user, "core.screen_name", "legacy.screen_name")},
    )


def _tiktok(item: dict[str, Any]) -> Post:
    return Post(
        text=first(item, "desc"),
        id=first(item, "id"),
        time=first(item, "createTime"),
        author=first(item, "author.id", "authorId"),
        extras={"username": first(item, "author.uniqueId", "author")},
    )


def _instagram(item: dict[str, Any]) -> Post:
    edges = objects(item, "edge_media_to_caption.edges")
    return Post(
        text=first(item, "caption.text", "caption") or first(next(iter(edges), None), "node.text"),
        id=(first(item, "pk", "id") or "").partition("_")[0],
        time=first(item, "taken_at", "taken_at_timestamp", "caption.created_at"),
        author=first(item, "user.pk", "user.id", "owner.pk", "owner.id"),
        extras={"username": first(item, "user.username", "owner.username")},
    )


_SITES: dict[str, Callable[[dict[str, Any]], Post | None]] = {
    "twitter.com": _x,
    "x.com": _x,
    "tiktok.com": _tiktok,
    "instagram.com": _instagram,
}
