"""Platforms' exports, read without column names."""

import bz2
import json
from datetime import UTC, datetime

import pytest

from claimloop.corpus.source import zstd
from claimloop.errors import ClaimloopError

WHEN = datetime(2020, 10, 1, 14, 3, tzinfo=UTC)
ISO, EPOCH, TWITTER = "2020-10-01T14:03:00.000Z", 1601560980, "Thu Oct 01 14:03:00 +0000 2020"
KEY = "1311853262681841665"
TEXT = "The bridge is closed."

V1 = {
    "id": 1311853262681841700,
    "id_str": KEY,
    "created_at": TWITTER,
    "user": {"id_str": "7", "screen_name": "ann"},
}
V1 |= {"text": "The bri…", "extended_tweet": {"full_text": TEXT}, "quoted_status": {"text": "It is open."}}
V2 = {"id": KEY, "author_id": "7", "created_at": ISO, "text": "The bri…", "note_tweet": {"text": TEXT}}
INCLUDES = {"users": [{"id": "7", "username": "ann"}]}
COMMENT = {"id": "a1", "subreddit": "town", "created_utc": EPOCH, "author": "ann", "body": TEXT}
URI = "at://did:plc:7/app.bsky.feed.post/3k"
SKEET = {"$type": "app.bsky.feed.post", "createdAt": ISO, "text": TEXT}
VIEW = {"uri": URI, "author": {"did": "did:plc:7"}, "record": SKEET}
COMMIT = {"collection": "app.bsky.feed.post", "rkey": "3k", "record": SKEET}
TOOT = {"id": "1", "uri": "https://a.example/1", "created_at": ISO, "reblog": None}
TOOT |= {"account": {"acct": "ann", "url": "https://a.example/@ann"}}
TOOT |= {
    "content": '<p class="quote-inline">RE: <a href="x">x</a></p><p>The <span>bridge</span> is closed.</p>'
}
ACTIVITY = {"type": "Create", "actor": "https://a.example/users/ann", "published": ISO}
ACTIVITY |= {"object": {"id": TOOT["uri"], "content": TOOT["content"]}}
MESSAGE = {"id": 5, "type": "message", "date": "2020-10-01T16:03:00", "date_unixtime": str(EPOCH)}
MESSAGE |= {"from_id": "user7", "text": ["The ", {"type": "bold", "text": "bridge"}, " is closed."]}
CHAT = {"name": "Town", "type": "public_channel", "id": 9, "messages": [MESSAGE]}
ON_X = {"rest_id": KEY, "legacy": {"full_text": "The bri", "created_at": TWITTER, "user_id_str": "7"}}
ON_X |= {"note_tweet": {"note_tweet_results": {"result": {"text": TEXT}}}}
ON_TIKTOK = {"id": KEY, "desc": TEXT, "createTime": EPOCH, "author": {"id": "7"}}
ON_INSTAGRAM = {"id": f"{KEY}_7", "caption": {"text": TEXT}, "taken_at": EPOCH, "user": {"pk": "7"}}


def captured(site, item):
    return {"id": 1, "item_id": KEY, "source_platform": site, "data": item}


EXPORTS = {
    "v1": (V1, KEY, "7"),
    "v1 search": ({"statuses": [V1]}, KEY, "7"),
    "v2 page": ({"data": [V2], "includes": INCLUDES}, KEY, "7"),
    "v2 flattened": (V2 | {"__twarc": {}}, KEY, "7"),
    "v2 stream": ({"data": V2, "includes": INCLUDES}, KEY, "7"),
    "reddit": (COMMENT, "t1_a1", "ann"),
    "reddit listing": (
        {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": COMMENT}]}},
        "t1_a1",
        "ann",
    ),
    "bluesky": (VIEW, URI, "did:plc:7"),
    "bluesky feed": ({"feed": [{"post": VIEW}]}, URI, "did:plc:7"),
    "jetstream": ({"did": "did:plc:7", "time_us": 1, "kind": "commit", "commit": COMMIT}, URI, "did:plc:7"),
    "mastodon": (TOOT, TOOT["uri"], "https://a.example/@ann"),
    "mastodon archive": ({"orderedItems": [ACTIVITY]}, TOOT["uri"], "https://a.example/@ann"),
    "telegram chat": (CHAT, "9/5", "user7"),
    "telegram account": ({"chats": {"about": "", "list": [CHAT]}}, "9/5", "user7"),
    "zeeschuimer x": (captured("twitter.com", ON_X), KEY, "7"),
    "zeeschuimer tiktok": (captured("tiktok.com", ON_TIKTOK), KEY, "7"),
    "zeeschuimer instagram": (captured("instagram.com", ON_INSTAGRAM), KEY, "7"),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_needs_no_column_names(save, read, export):
    value, key, author = EXPORTS[export]
    for path in (
        save("a.jsonl", value),
        save("a.json", json.dumps(value, indent=1)),
        save("b.json", [value]),
    ):
        rows = read(path, "Asia/Tokyo").select("doc_id", "time", "author", "text", "retweet", "reason")
        assert rows.rows() == [(key, WHEN, author, TEXT, False, None)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (V1 | {"extended_tweet": None, "text": "RT @b: The…", "retweeted_status": V1}, f"RT @b: {TEXT}"),
        (
            {
                "data": [
                    {
                        "id": "2",
                        "text": "RT @b: The…",
                        "referenced_tweets": [{"type": "retweeted", "id": KEY}],
                    }
                ],
                "includes": {"tweets": [V2]},
            },
            f"RT @b: {TEXT}",
        ),
        (
            {"post": VIEW, "reason": {"$type": "app.bsky.feed.defs#reasonRepost", "by": {"did": "did:8"}}},
            TEXT,
        ),
        (TOOT | {"content": "", "reblog": TOOT}, TEXT),
        (CHAT | {"messages": [MESSAGE | {"forwarded_from": "Other"}]}, TEXT),
    ],
)
def test_a_repost_is_a_retweet_with_its_whole_text(save, read, value, text):
    assert read(save("a.jsonl", value)).select("retweet", "text").rows() == [(True, text)]


def test_a_streams_errors_are_exclusions(save, read):
    post = {"data": V2, "includes": INCLUDES}
    rows = read(save("a.jsonl", {"errors": [{"title": "disconnect"}]}, "\n", post, '{"data": {"id'))
    assert rows.select("row", "reason").rows() == [(1, "not a post"), (3, None), (4, "malformed row")]


@pytest.mark.parametrize(
    ("name", "pack"), [("RS_2020-10.zst", zstd.compress), ("RS_2020-10.bz2", bz2.compress)]
)
def test_reddit_leaves_out_what_was_deleted(save, read, name, pack):
    submission = {**COMMENT, "body": None, "title": "Closed?", "selftext": "[removed]", "author": "[deleted]"}
    lines = [COMMENT | {"body": "[deleted]"}, submission, submission | {"selftext": TEXT}]
    rows = read(save(name, pack("\n".join(map(json.dumps, lines)).encode())), author="author")
    assert rows.select("doc_id", "author", "text", "reason").rows() == [
        ("t1_a1", "ann", "", "deleted"),
        ("t3_a1", None, "Closed?", None),
        ("t3_a1", None, f"Closed?\n\n{TEXT}", None),
    ]


def test_the_x_archive_takes_the_owner_and_long_posts_from_beside_it(save, read):
    save("account.js", "window.YTD.account.part0 = ", [{"account": {"accountId": "7", "username": "ann"}}])
    save(
        "note-tweet.js",
        "window.YTD.note_tweet.part0 = ",
        [{"noteTweet": {"createdAt": ISO, "core": {"text": TEXT}}}],
    )
    tweet = {"id_str": KEY, "created_at": TWITTER, "full_text": "The bri…"}
    rows = read(save("tweets.js", "window.YTD.tweets.part0 = ", [{"tweet": tweet}]), keep=["username"])
    assert rows.select("doc_id", "time", "author", "text", "username").rows() == [
        (KEY, WHEN, "7", TEXT, "ann")
    ]


def test_a_study_may_name_another_field_of_an_export(save, read):
    path = save("a.jsonl", V1)
    rows = read(path, id="id", text="full_text", author="user.screen_name")
    assert rows.select("doc_id", "author", "text").rows() == [(KEY, "ann", TEXT)]
    with pytest.raises(ClaimloopError, match=r"Did you mean 'user\.screen_name'"):
        read(path, author="user.screenname")


@pytest.mark.parametrize(
    ("pattern", "count", "usable"),
    [
        ("twitter-v2/flat.jsonl", 100, 100),
        ("twitter-v2/noflat.jsonl", 100, 100),
        ("twitter-v2/streaming*", 8, 7),
        ("twitter-v1/*", 3, 3),
        ("reddit/RC*", 3666, 3137),
        ("reddit/RS*", 145, 145),
        ("bluesky/bluesky-posts.json", 123, 122),
        ("bluesky/*firehose*", 9, 9),
        ("telegram/*", 8, 4),
        ("zeeschuimer/*twitter*", 77, 77),
        ("zeeschuimer/*tiktok*", 64, 56),
        ("zeeschuimer/*instagram*", 39, 39),
        ("feeds/atom*", 1, 1),
        ("feeds/rss*", 1, 1),
    ],
)
def test_real_exports_are_read_whole(shared_data, read, pattern, count, usable):
    rows = read(next((shared_data / "formats").glob(pattern)))
    assert rows.height == count
    assert rows.filter(rows["reason"].is_null()).drop_nulls(["doc_id", "time"]).height == usable


def test_real_pages_equal_their_flattened_form(shared_data, read):
    flat, pages = (
        read(shared_data / "formats" / "twitter-v2" / name, keep=["username"]).drop("row")
        for name in ("flat.jsonl", "noflat.jsonl")
    )
    assert flat.equals(pages)
