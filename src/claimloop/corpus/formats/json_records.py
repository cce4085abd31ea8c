"""JSON Lines, a JSON array, or an object that wraps one. The records may be those of a known platform."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from claimloop.corpus import json_stream
from claimloop.corpus.fields import column, dig, leaves
from claimloop.corpus.platforms import PLATFORMS, Platform
from claimloop.corpus.records import MALFORMED, Post, Records, batches_of, from_objects, from_posts
from claimloop.corpus.source import Source
from claimloop.errors import ClaimloopError

_LINES = (".jsonl", ".ndjson")
_SAMPLE = 20

Numbered = Iterable[tuple[int, Any]]


def recognises(source: Source, names: Sequence[str]) -> bool:
    return source.has_suffix(".json", *_LINES) or bool(re.match(r'\s*(?:\{\s*"|\[\s*[{\]])', source.start))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    if _is_in_lines(source):
        lines = enumerate(source.lines(), 1)
        numbered: Numbered = ((row, json_stream.parse_line(line)) for row, line in lines if line.strip())
    elif (document := json_stream.outline(source)) is None:
        numbered = enumerate(json_stream.values(source), 1)
    elif platform := _platform([document]):
        found = enumerate(_records_of_document(source, document, platform), 1)
        return _posts(source, platform, found, names)
    else:
        numbered = enumerate(_unwrap(source, document, names), 1)
    batches = batches_of(source, numbered)
    start = next(batches, [])
    if platform := _platform([value for _, value in start[:_SAMPLE]]):
        numbered = chain(start, chain.from_iterable(batches))
        found_on_rows = ((row, pair) for row, value in numbered for pair in _records(value, {}, platform))
        return _posts(source, platform, found_on_rows, names)
    return (from_objects("JSON", batch, names, others) for batch in chain([start], batches))


def _is_in_lines(source: Source) -> bool:
    """In an indented document, no whole object starts in the first column of a line."""
    lines = (found[0] for found in re.finditer(r"[^\r\n]+", source.start))
    start = list(islice(filter(str.strip, lines), 3))
    if not start or start[0].lstrip().startswith("[") or start[0].strip() == "{":
        return False
    whole = (line for line in start if line.startswith("{") and line.rstrip().endswith("}"))
    return source.has_suffix(*_LINES) or (len(start) > 1 and any(map(json_stream.parse_line, whole)))


def _platform(sample: list[Any]) -> Platform | None:
    for platform in PLATFORMS:
        found = (pair for value in sample for pair in islice(_records(value, {}, platform), _SAMPLE))
        if any(isinstance(record, dict) and platform.recognises(record, page) for record, page in found):
            return platform
    return None


def _records(value: Any, page: dict[str, Any], platform: Platform) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The records in a value, each with the page that it is on."""
    arrays = [array for path in platform.PAGES if isinstance(array := dig(value, path), list)]
    if not arrays:
        yield value, page
    for item in chain.from_iterable(arrays):
        yield from _records(item, value, platform)


def _records_of_document(
    source: Source, document: dict[str, Any], platform: Platform
) -> Iterator[tuple[Any, dict[str, Any]]]:
    paths = [path for path in platform.PAGES if isinstance(dig(document, path), list)]
    if not paths:
        yield document, {}
    for path in paths:
        for item in json_stream.items(source, path.split(".")):
            yield from _records(item, document, platform)


def _posts(source: Source, platform: Platform, found: Numbered, names: Sequence[str]) -> Iterator[Records]:
    def post(row: int, record: Any, page: dict[str, Any]) -> tuple[int, Post, dict[str, Any]]:
        if not isinstance(record, dict):
            return row, Post(reason=MALFORMED), {}
        return row, platform.post(record, page) or Post(reason="not a post"), record

    for batch in batches_of(source, found):
        yield from_posts(platform.NAME, [post(row, *pair) for row, pair in batch], names)


def _unwrap(source: Source, document: dict[str, Any], names: Sequence[str]) -> Iterable[Any]:
    """The outermost array that has most of the names. An object may also be the one record itself."""
    arrays = {steps: value for steps, value in leaves(document) if isinstance(value, list)}
    ranks = {
        steps: (sum(bool(column(array[:100], name)) for name in names), -len(steps))
        for steps, array in arrays.items()
        if any(isinstance(item, dict) for item in array[:100])
    }
    best = sorted(ranks, key=ranks.__getitem__, reverse=True)
    own = sum(bool(column([document], name)) for name in names)
    if not best:
        if not own and [] in arrays.values():
            return []
    elif not own or own < ranks[best[0]][0]:
        if len(best) > 1 and ranks[best[0]] == ranks[best[1]] and ranks[best[0]][0]:
            raise ClaimloopError(
                f"{source.path} has records under both '{'.'.join(best[0])}' and '{'.'.join(best[1])}'. "
                "Save each as its own file."
            )
        return json_stream.items(source, best[0])
    # pandas' default: an object for each column, keyed by the rows' labels.
    if len(document) > 1 and all(isinstance(cells, dict) and "0" in cells for cells in document.values()):
        raise ClaimloopError(f"{source.path} is saved by column. In pandas, use to_json(orient='records').")
    return json_stream.values(source)
