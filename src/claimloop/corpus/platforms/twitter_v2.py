"""Twitter's API v2 as twarc2 writes it: pages, flattened tweets and streams."""

from typing import Any

from claimloop.corpus.fields import dig, first, objects
from claimloop.corpus.platforms.twitter_v1 import whole_retweet
from claimloop.corpus.records import Post

NAME = "Twitter API v2"
PAGES = ["data"]

_TEXTS = ("note_tweet.text", "text")
_MARKS = {
    "__twarc",
    "includes",
    "matching_rules",
    "edit_history_tweet_ids",
    "referenced_tweets",
    "public_metrics",
}


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    tweet, page = _unwrapped(record, page)
    return bool(post(tweet, page) and (_MARKS & {*tweet, *page} or dig(page, "meta.newest_id")))


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    tweet, page = _unwrapped(record, page)
    if not {"id", "text"} <= tweet.keys():
        return None
    retweeted = next((r for r in objects(tweet, "referenced_tweets") if r.get("type") == "retweeted"), None)
    original = retweeted and (_included(page, "tweets", retweeted.get("id")) or retweeted)
    author = first(tweet, "author_id", "author.id")
    return Post(
        text=whole_retweet(first(tweet, *_TEXTS), first(original, *_TEXTS)),
        id=first(tweet, "id"),
        time=first(tweet, "created_at"),
        author=author,
        retweet=retweeted is not None,
        extras={"username": first(tweet.get("author") or _included(page, "users", author), "username")},
    )


def _unwrapped(record: dict[str, Any], page: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A stream's record is a page with one tweet."""
    return (record["data"], record) if isinstance(record.get("data"), dict) else (record, page)


def _included(page: dict[str, Any], kind: str, key: Any) -> dict[str, Any] | None:
    index = f"{kind} by id"
    if index not in page:
        page[index] = {first(item, "id"): item for item in objects(page, f"includes.{kind}")}
    return page[index].get(key) if isinstance(key, str) else None
