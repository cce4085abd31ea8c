"""Polling, against a server on this machine."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dagster as dg
import pytest

import claimloop
from claimloop.adapters import feeds
from claimloop.adapters.feeds import Feed, poll
from claimloop.errors import ClaimloopError
from claimloop.pipelines.automation import refresh_schedule
from claimloop.pipelines.storage import opened
from claimloop.state.study import Study

MODIFIED = "Thu, 01 Oct 2020 14:03:00 GMT"


def rss(*numbers):
    items = "".join(
        f"<item><guid>urn:{n}</guid><title>Story {n}</title><pubDate>{MODIFIED}</pubDate></item>"
        for n in numbers
    )
    return f'<rss version="2.0"><channel><title>Crier</title>{items}</channel></rss>'


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and the last one from then on."""

    def do_GET(self):
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        self.server.requests.append(self.headers)
        if reply is None:
            self.server.closing.wait()
            return
        tag = f'"{hash(reply)}"'
        code = reply if isinstance(reply, int) else 304 if self.headers["If-None-Match"] == tag else 200
        self.send_response(code)
        self.send_header("ETag", tag)
        self.send_header("Last-Modified", MODIFIED)
        self.end_headers()
        self.wfile.write(reply.encode() if code == 200 else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(feeds, "PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.closing = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/rss?key=secret"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def test_the_schedule_polls_and_what_it_fetched_outlives_the_feed_and_the_cache(server, configure, query):
    study = configure(feeds=[server.url])
    server.replies = [rss(1, 2)]
    claimloop.run(study)
    schedule = refresh_schedule(Study(study))
    with opened(Study(study)) as instance:
        context = dg.build_schedule_context(instance_ref=instance.get_ref())
    assert isinstance(schedule(context), dg.SkipReason)
    assert server.requests[-1]["If-Modified-Since"] == MODIFIED
    server.replies = [rss(2, 3)]
    assert isinstance(schedule(context), dg.RunRequest)
    shutil.rmtree(study / ".claimloop")
    server.replies = [410]
    status = claimloop.run(study)
    assert query(study, "SELECT doc_id FROM documents") == [("urn:1",), ("urn:2",), ("urn:3",)]
    assert any("the server answered 410" in note and "secret" not in note for note in status.notes)


def test_only_a_reply_with_new_entries_is_kept_and_as_it_came(server, tmp_path):
    feed = Feed(tmp_path, server.url)
    server.replies = [rss(1, 2), rss(1, 2), rss(2, 1), rss(3)]
    for _ in range(4):
        poll([feed])
    assert [path.read_text() for path in feed.files()] == [rss(1, 2), rss(3)]
    assert ["If-None-Match" in headers for headers in server.requests] == [False, True, True, True]


@pytest.mark.parametrize(
    ("replies", "requests", "problem"),
    [
        ([503, 429, rss(1)], 3, None),
        ([503], 3, "answered 503"),
        ([404], 1, "answered 404"),
        ([None], 3, "no reply came"),
        (["<html>Please log in</html>"], 1, "no whole RSS or Atom feed"),
        ([rss(1, 2)[:-40]], 1, "no whole RSS or Atom feed"),
        ([rss(*range(100))], 1, "larger than"),
    ],
    ids=["recovers", "down", "gone", "silent", "a page", "cut off", "too large"],
)
def test_a_failure_is_retried_if_that_may_help_and_keeps_nothing(
    server, tmp_path, monkeypatch, replies, requests, problem
):
    monkeypatch.setattr(feeds, "MAX_FEED_BYTES", 5000)
    if replies == [None]:
        monkeypatch.setattr(feeds, "TIMEOUT_SECONDS", 0.3)
    server.replies = list(replies)
    poll([feed := Feed(tmp_path, server.url)])
    assert len(server.requests) == requests
    assert len(feed.files()) == (problem is None)
    assert feed.problem() is None if problem is None else problem in feed.problem()


def test_a_study_whose_only_feed_fails_says_why(server, configure):
    server.replies = [404]
    with pytest.raises(ClaimloopError, match="answered 404"):
        claimloop.run(configure(feeds=[server.url]))
