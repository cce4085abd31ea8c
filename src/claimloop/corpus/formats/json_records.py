"""JSON Lines, a JSON array, or an object that wraps one."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import polars as pl

from claimloop.corpus.names import fold
from claimloop.corpus.source import Records, Source, damaged
from claimloop.errors import ClaimloopError

MAX_FIELD_DEPTH = 8
_BATCH = 5000
_LINES = (".jsonl", ".ndjson")

# Numbers keep their digits, so that no id passes through a float.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode


def recognises(source: Source) -> bool:
    start = source.data[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return source.has_suffix(".json", *_LINES) or bool(re.match(rb'\{\s*"|\[\s*[{\]]', start))


def read(source: Source, names: Sequence[str], others: bool) -> Records:
    return tabulate(_numbered(source, names), names, others)


def tabulate(numbered: Iterable[tuple[int, Any]], names: Sequence[str], others: bool) -> Records:
    """Records from numbered objects. Anything but an object is a malformed row."""
    rows: list[int] = []
    malformed: list[bool] = []
    columns: dict[str, None] = {}
    parts = []
    numbered = iter(numbered)
    while batch := list(islice(numbered, _BATCH)):
        rows += (row for row, _ in batch)
        malformed += (not isinstance(value, dict) for _, value in batch)
        objects = [value for _, value in batch]
        if others or not columns:
            columns |= dict.fromkeys(chain.from_iterable(map(_fields, objects if others else objects[:100])))
        asked = set(map(fold, names))
        wanted = [*names, *(column for column in columns if others and fold(column) not in asked)]
        cells = {name: _strings(values) for name in wanted if (values := _column(objects, name))}
        parts.append(pl.DataFrame({"": pl.repeat(None, len(batch), eager=True), **cells}))
    frame = pl.concat(parts, how="diagonal").drop("") if parts else pl.DataFrame()
    return Records(pl.Series(rows, dtype=pl.Int64), pl.Series(malformed, dtype=pl.Boolean), frame, [*columns])


def _numbered(source: Source, names: Sequence[str]) -> Iterable[tuple[int, Any]]:
    file = source.open()
    start = list(islice(filter(str.strip, file), 3))
    file.seek(0)
    # In an indented document, no whole object starts in the first column of a line.
    if (len(start) > 1 or source.has_suffix(*_LINES)) and not "".join(start).lstrip().startswith("["):
        whole = (line for line in start if line.startswith("{") and line.rstrip().endswith("}"))
        if source.has_suffix(*_LINES) or any(map(_object, whole)):
            return _lines(source, file)
    try:
        document = _decode(file.read())
    except json.JSONDecodeError as error:
        raise damaged(source.path, f"not JSON at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise damaged(source.path, "it is nested hundreds of levels deep") from None
    return enumerate(document if isinstance(document, list) else _unwrap(source, document, names), 1)


def _lines(source: Source, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for row, line in enumerate(lines, 1):
        if line.strip():
            value = _object(line)
            if value is None and line.startswith("{") and not line.endswith(("\n", "\r", "}")):
                raise damaged(
                    source.path, f"it ends in the middle of line {row}; deleting that line also helps"
                )
            yield row, value


def _object(line: str) -> Any:
    try:
        return _decode(line.strip("\ufeff\r\n\t ,"))
    except (json.JSONDecodeError, RecursionError):
        return None


def _unwrap(source: Source, document: Any, names: Sequence[str]) -> list[Any]:
    """The outermost array that has most of the names. An object may also be the one record itself."""
    arrays = {path: value for path, value in _walk(document) if isinstance(value, list)}
    tables = {path: array for path, array in arrays.items() if any(isinstance(v, dict) for v in array[:100])}
    ranks = {
        path: (sum(bool(_column(array[:100], name)) for name in names), -path.count("."))
        for path, array in tables.items()
    }
    best = sorted(ranks, key=ranks.__getitem__, reverse=True)
    own = sum(bool(_column([document], name)) for name in names)
    if not best:
        return [] if not own and [] in arrays.values() else [document]
    if own and own >= ranks[best[0]][0]:
        return [document]
    if len(best) > 1 and ranks[best[0]] == ranks[best[1]] and ranks[best[0]][0]:
        raise ClaimloopError(
            f"{source.path} has records under both '{best[0]}' and '{best[1]}'. Save each as its own file."
        )
    return tables[best[0]]


def _walk(value: Any, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, item in value.items() if isinstance(value, dict) and depth < MAX_FIELD_DEPTH else ():
        if isinstance(item, dict):
            yield from _walk(item, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, item


def _fields(value: Any) -> list[str]:
    return [path for path, _ in _walk(value)]


def _column(values: list[Any], name: str) -> list[Any] | None:
    """A field's value in each object, or None if no object has it. A dot is part of a key or a step down."""
    objects = [value if isinstance(value, dict) else {} for value in values]
    found = None
    # The key that is spelled like the name comes first, and the others fill its gaps.
    for key in sorted(set().union(*objects), key=lambda key: (key != name, key)):
        if fold(key) == fold(name):
            column = [item.get(key) for item in objects]
            if any(isinstance(value, dict) and value for value in column):
                continue
        elif "." in name and fold(name).startswith(step := fold(key) + "."):
            rest = name.split(".", step.count("."))[-1]
            column = _column([item.get(key) for item in objects], rest) or []
        else:
            continue
        if column:
            found = (
                [a if a is not None else b for a, b in zip(found, column, strict=True)] if found else column
            )
    return found


def _strings(values: list[Any]) -> pl.Series:
    texts = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeEncodeError:
        # Half an emoji, as left by cutting a text to length.
        return pl.Series(
            [text and re.sub("[\ud800-\udfff]", "\ufffd", text) for text in texts], dtype=pl.String
        )
