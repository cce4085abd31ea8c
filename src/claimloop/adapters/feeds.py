"""Polls a study's feeds. Replies are kept as they came, beside study.toml: a feed forgets old entries."""

import json
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from claimloop.adapters.files import replacing, write_text
from claimloop.hashing import fingerprint

MAX_FEED_BYTES = 2**26
ATTEMPTS = 3
TIMEOUT_SECONDS = 10.0
PAUSE_SECONDS = 1.0
# Dagster gives a schedule a minute.
ALL_FEEDS_SECONDS = 40.0

_AT_ONCE = 16


class _Failed(Exception):
    def __init__(self, problem: str, retry_after: float | None = None) -> None:
        super().__init__(problem)
        self.retry_after = retry_after  # None if asking again would not help


class Feed:
    def __init__(self, root: Path, url: str) -> None:
        self.url = url
        # An address may hold a password or a key, so only its host is shown.
        self.host = re.sub(r"[^\w.-]", "_", urlsplit(url).netloc.rpartition("@")[2])
        self.folder = root / "feeds" / f"{self.host}-{fingerprint(url)[:8]}"
        self._state_file = self.folder / ".state.json"

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.xml"))

    def problem(self) -> str | None:
        """Why the last poll failed, if it did."""
        problem = self._state().get("problem")
        return problem and f"The feed kept in feeds/{self.folder.name} could not be polled: {problem}."

    def poll(self, deadline: float) -> None:
        state = self._state() if self.files() else {}
        for attempt in range(1, ATTEMPTS + 1):
            try:
                state = self._fetch(state, deadline) | {"problem": None}
                break
            except _Failed as failure:
                state["problem"] = str(failure)
                pause = max(failure.retry_after or 0, PAUSE_SECONDS * attempt)
                if failure.retry_after is None or attempt == ATTEMPTS or time.monotonic() + pause > deadline:
                    break
                time.sleep(pause)
        write_text(self._state_file, json.dumps(state))

    def _state(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._state_file.read_text(encoding="utf-8")))
        except (FileNotFoundError, ValueError):
            return {}

    def _fetch(self, state: dict[str, Any], deadline: float) -> dict[str, Any]:
        from claimloop.corpus.formats.feed import entries  # a study without feeds never pays for the readers

        if (response := _get(self.url, state.get("conditions", {}), deadline)) is None:
            return state
        data, conditions = response
        if (posts := entries(data)) is None:
            raise _Failed("the reply is no whole RSS or Atom feed; check its address under 'feeds'")
        ids = [post.id for post in posts]
        if not set(ids) <= set(state.get("ids", ())):
            with replacing(self.folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.xml") as draft:
                draft.write_bytes(data)
        return {"conditions": conditions, "ids": ids}


def poll(feeds: Sequence[Feed]) -> None:
    """A feed that fails is passed over, and `Feed.problem` says why."""
    deadline = time.monotonic() + ALL_FEEDS_SECONDS
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(lambda feed: feed.poll(deadline), feeds))


def _get(url: str, conditions: dict[str, str], deadline: float) -> tuple[bytes, dict[str, str]] | None:
    """The body, and the headers that ask whether it has changed since. None if it has not."""
    import httpx

    from claimloop.adapters.web import retry_after

    if (timeout := min(TIMEOUT_SECONDS, deadline - time.monotonic())) <= 0:
        raise _Failed("other feeds used up the time")
    headers = {"User-Agent": "claimloop", **conditions}
    try:
        with httpx.stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
            if response.status_code == httpx.codes.NOT_MODIFIED:
                return None
            if not response.is_success:
                may_pass = response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS
                wait = retry_after(response.headers) if may_pass else None
                raise _Failed(f"the server answered {response.status_code}", wait)
            data = bytearray()
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > MAX_FEED_BYTES:
                    raise _Failed(f"it is larger than {MAX_FEED_BYTES // 2**20} MB")
                if time.monotonic() > deadline:
                    raise _Failed("it came too slowly")
    except httpx.TimeoutException:
        raise _Failed(f"no reply came within {timeout:.0f} seconds", 0) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _Failed(str(error).rstrip(".") or type(error).__name__, 0) from None
    names = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
    given = {condition: response.headers.get(name, "") for name, condition in names.items()}
    return bytes(data), {name: value for name, value in given.items() if value and value.isascii()}
