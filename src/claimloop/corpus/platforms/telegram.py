"""Telegram Desktop's JSON export of one chat or of all."""

from typing import Any

from claimloop.corpus.fields import first
from claimloop.corpus.records import Post

NAME = "Telegram Desktop"
PAGES = ["messages", "chats.list", "left_chats.list"]


def recognises(record: dict[str, Any], page: dict[str, Any]) -> bool:
    is_message = record.get("type") in ("message", "service") and {"id", "text"} <= record.keys()
    return is_message and bool({"date", "date_unixtime"} & record.keys()) and {"id", "type"} <= page.keys()


def post(record: dict[str, Any], page: dict[str, Any]) -> Post | None:
    if record.get("type") != "message":
        return None
    text = record.get("text")
    parts = text if isinstance(text, list) else [text]
    return Post(
        text="".join(part if isinstance(part, str) else first(part, "text") or "" for part in parts),
        id=f"{first(page, 'id')}/{first(record, 'id')}",  # each chat numbers its own messages
        time=first(record, "date_unixtime", "date"),  # `date` is in the zone of the computer that exported it
        author=first(record, "from_id", "from"),
        retweet="forwarded_from" in record,
        extras={"username": first(record, "from"), "chat": first(page, "name")},
    )
