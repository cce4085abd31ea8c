"""JSON a record at a time.

Exports hold NaN, raw line breaks and halves of emoji, which streaming parsers refuse. So Python's own decoder
reads each record, and this steps over the brackets between them.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from claimloop.corpus.fields import MAX_FIELD_DEPTH
from claimloop.corpus.source import MAX_RECORD_CHARS, Source, damaged, record_too_large

_OUTLINE_ITEMS = 1000
_READ_CHARS = 2**20
_LONGEST_TOKEN = 16
_TOKEN = re.compile(r"[^\s\ufeff]")
# Numbers keep their digits, so that no id passes through a float.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def parse_line(line: str) -> Any:
    """None for a line that is not JSON."""
    try:
        return _DECODER.decode(line.strip("\ufeff\r\n\t ,"))
    except (json.JSONDecodeError, RecursionError):
        return None


def values(source: Source, after: int = 0) -> Iterator[Any]:
    """The values that follow one another in a file, where an array stands for its items."""
    with _cursor(source, after) as cursor:
        while start := cursor.peek():
            yield from (cursor.value() for _ in cursor.members()) if start == "[" else [cursor.value()]
            cursor.skip(";")


def outline(source: Source) -> dict[str, Any] | None:
    """The object that is a whole file, with long arrays cut short. None if the file is anything else."""
    with _cursor(source) as cursor:
        found = _outline(cursor, 0) if cursor.peek() == "{" else None
        return None if cursor.peek() else found


def items(source: Source, steps: Sequence[str]) -> Iterator[Any]:
    """The items of one array in the object that is a whole file."""
    with _cursor(source) as cursor:
        for step in steps:
            for key in cursor.members():
                if key == step:
                    break
                _outline(cursor, 0)
        yield from (cursor.value() for _ in cursor.members())


def _outline(cursor: "_Cursor", depth: int) -> Any:
    if cursor.peek() == "[":
        every = (cursor.value() for _ in cursor.members())
        return [item for index, item in enumerate(every) if index < _OUTLINE_ITEMS]
    if cursor.peek() == "{" and depth < MAX_FIELD_DEPTH:
        return {key: _outline(cursor, depth + 1) for key in cursor.members()}
    return cursor.value()


@contextmanager
def _cursor(source: Source, after: int = 0) -> Iterator["_Cursor"]:
    with source.open() as file:
        file.read(after)
        yield _Cursor(source, file)


class _Cursor:
    def __init__(self, source: Source, file: TextIO) -> None:
        self._path, self._file = source.path, file
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        while not (token := _TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = token.start()
        return token[0]

    def skip(self, character: str) -> bool:
        if found := self.peek() == character:
            self._at += 1
        return found

    def members(self) -> Iterator[Any]:
        """Stops before each value of the array or object here, for the caller to read it. Yields its key."""
        end = "]" if self.peek() == "[" else "}"
        self._at += 1
        while not self.skip(end):
            key = self.value() if end == "}" else ""
            if end == "}" and not (isinstance(key, str) and self.skip(":")):
                raise self._fault(self._at)
            yield key
            if not self.skip(",") and self.peek() != end:
                raise self._fault(self._at)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.pos + _LONGEST_TOKEN > len(self._text) or "Unterminated" in error.msg
                if not (may_go_on and self._read_on()):
                    raise self._fault(error.pos) from None
            except RecursionError:
                raise damaged(self._path, "it is nested hundreds of levels deep") from None
            else:
                if end + _LONGEST_TOKEN < len(self._text) or not self._read_on():
                    self._at = end
                    return value

    def _read_on(self) -> bool:
        unread = len(self._text) - self._at
        if unread >= MAX_RECORD_CHARS:
            raise record_too_large(self._path)
        if more := self._file.read(min(max(_READ_CHARS, unread), MAX_RECORD_CHARS - unread)):
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _fault(self, at: int) -> Exception:
        line = self._line + self._text.count("\n", 0, at)
        return damaged(self._path, f"not JSON at line {line}")
