"""The features that the workbench and Dagster offer: from the request until the page or result is there."""

import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError
from features_inputs import CLAIMS, add_day
from stand_in import environment
from visiting import CLAIMLOOP, Visitor, report_seconds, workbench

from claimloop.adapters.shards import WHOLE
from claimloop.state.plan import Plan
from claimloop.state.study import Study

Timings = Iterator[tuple[str, float]]
Truth = set[tuple[str, str]]
CLAIM = next(iter(CLAIMS))
_PATIENCE = 600


def until_published(study: Path, request: Callable[[], object]) -> float:
    before, start = Plan(Study(study)).stamp("results", WHOLE), perf_counter()
    request()
    while Plan(Study(study)).stamp("results", WHOLE) == before or Study(study).is_busy():
        if perf_counter() - start > _PATIENCE:
            raise TimeoutError(f"No new results in {study}")
        sleep(0.2)
    return perf_counter() - start


def _questions(visitor: Visitor, path: str, truth: Truth) -> tuple[float, float]:
    """The wait for the first question, and the median for the next ten."""
    (page, first), waits = visitor.fetch(path), []
    for _ in range(10):
        page, wait = visitor.answer(path, page, lambda doc_id: (doc_id, CLAIM) in truth)
        waits.append(wait)
    return first, median(waits)


def in_workbench(folder: Path, truth: Truth) -> Timings:
    study = folder / "tweets"
    with workbench(study) as visitor:
        run = partial(visitor.fetch, "/run", job="whole")
        yield "first run", until_published(study, run)
        add_day(folder)
        yield "a day's refresh", until_published(study, run)
        yield "status", visitor.fetch("/")[1]
        yield "search the texts", visitor.fetch("/read?q=health")[1]
        yield "try a wording", visitor.fetch("/read/wording", wording="Count every ballot.")[1]
        visitor.fetch("/stop", so="that answers start no run")
        first, later = _questions(visitor, f"/answer/{CLAIM}?upto=99", truth)
        yield from {"first question": first, "next question": later}.items()
        yield "diagnose a claim", visitor.fetch(f"/diagnose/{CLAIM}")[1]
        yield "answers to results", until_published(study, partial(visitor.fetch, "/run", job="update"))
        visitor.fetch("/stop", so="that answers start no run")
        yield "draw an audit", visitor.fetch(f"/audit/{CLAIM}", size="100", drawn="0")[1]
        yield "next audit question", _questions(visitor, f"/audit/{CLAIM}/answer", truth)[1]
        yield "packet", visitor.fetch(f"/teams/{CLAIM}/packet", size="20", coder="second")[1]
    yield "open the report", report_seconds(study)


def in_dagster(folder: Path, truth: Truth) -> Timings:
    study = folder / "tweets"
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [*CLAIMLOOP, "dagster", str(study), "--port", str(port)]
    start = perf_counter()
    with subprocess.Popen(command, env=environment()) as server:
        try:
            client = _connected(port, server)
            yield "start the server", perf_counter() - start
            ingest = partial(client.submit_job_execution, "ingest")
            yield "first run", until_published(study, ingest)
            add_day(folder)
            yield "a day's refresh", until_published(study, ingest)
            with workbench(study) as visitor:
                page = visitor.fetch(path := f"/answer/{CLAIM}")[0]
                answer = partial(visitor.answer, path, page, lambda doc_id: (doc_id, CLAIM) in truth)
                yield "answers to results", until_published(study, answer)
        finally:
            server.terminate()


def _connected(port: int, server: subprocess.Popen) -> DagsterGraphQLClient:
    while server.poll() is None:
        with suppress(DagsterGraphQLClientError, OSError):
            socket.create_connection(("127.0.0.1", port)).close()
            return DagsterGraphQLClient("127.0.0.1", port)
        sleep(0.2)
    raise RuntimeError("Dagster did not start")
