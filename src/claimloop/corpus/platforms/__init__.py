"""Platforms' JSON exports. Each is a module that satisfies `Platform`, and has a place in PLATFORMS."""

from typing import Any, Protocol

from claimloop.corpus.platforms import (
    bluesky,
    mastodon,
    reddit,
    telegram,
    twitter_v1,
    twitter_v2,
    zeeschuimer,
)
from claimloop.corpus.records import Post


class Platform(Protocol):
    NAME: str
    PAGES: list[str]  # the arrays in which a page of results holds its records

    def recognises(self, record: dict[str, Any], page: dict[str, Any]) -> bool: ...

    def post(self, record: dict[str, Any], page: dict[str, Any]) -> Post | None:
        """None for a record that is something else, such as an error or a like."""


PLATFORMS: list[Platform] = [zeeschuimer, twitter_v1, twitter_v2, reddit, bluesky, mastodon, telegram]
