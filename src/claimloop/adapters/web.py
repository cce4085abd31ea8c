"""Requests that go to one address only, end on time, and wait as long as the server asks."""

import json
import random
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

MAX_REPLY_BYTES = 2**27
FIRST_PAUSE_SECONDS = 1.0
# A server that asks for a longer wait than this is better asked again in a later run.
MAX_PAUSE_SECONDS = 120.0


@dataclass(frozen=True)
class Response:
    status: int
    body: dict[str, Any]  # empty unless a JSON object came
    retry_after: float = 0.0


def client(headers: dict[str, str], timeout: float, *, proxies: bool = False) -> httpx.Client:
    """It follows no redirect. SSL_CERT_FILE is honoured, for institutions that sign their own servers."""
    return httpx.Client(
        headers=headers,
        timeout=timeout,
        trust_env=proxies,
        verify=httpx.create_ssl_context(),
        limits=httpx.Limits(max_connections=None),
    )


def request(client: httpx.Client, method: str, url: str, **options: Any) -> Response:
    """Raises httpx's errors. The time-out holds for the whole reply, however slowly it trickles in."""
    deadline = time.monotonic() + (client.timeout.read or 0)
    data = bytearray()
    with client.stream(method, url, **options) as response:
        for chunk in response.iter_bytes():
            data += chunk
            if time.monotonic() > deadline or len(data) > MAX_REPLY_BYTES:
                raise httpx.ReadTimeout("the reply did not end")
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    return Response(
        response.status_code, body if isinstance(body, dict) else {}, retry_after(response.headers)
    )


def pause(attempt: int, at_least: float) -> float:
    """Exponential back-off with jitter, from attempt 0."""
    return max(at_least, FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(1, 1.25))


def retry_after(headers: httpx.Headers) -> float:
    """The seconds that a server asks to be left alone, or 0."""
    value = headers.get("Retry-After", "")
    readings = (
        lambda: float(headers.get("Retry-After-Ms", "")) / 1000,
        lambda: float(value),
        lambda: parsedate_to_datetime(value).timestamp() - time.time(),
    )
    for reading in readings:
        try:
            return max(0.0, reading())
        except ValueError:
            continue
    return 0.0
