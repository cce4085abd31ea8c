"""CSV, TSV and their kin.

Polars and DuckDB let a stray quote swallow the rows after it. So the csv module cuts the records, one at a
time, and a record that goes wrong costs only its first line.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import eq

from claimloop.corpus import prose
from claimloop.corpus.headers import MAX_TITLE_ROWS, candidates, from_rows
from claimloop.corpus.names import fold
from claimloop.corpus.records import Records, batches_of
from claimloop.corpus.source import MAX_RECORD_CHARS, Source

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\uffff"
_OTHER_FILES = (
    b"\xd0\xcf\x11\xe0",
    b"%PDF",
    b"SQLite format",
    b"<?xml",
    b"PK\x03\x04",
    b"\x89PNG",
    b"\xff\xd8",
)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]
    start: int  # the index of the line after the header
    widths: set[int]
    spaced: bool = False

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True)

    def fits(self, cells: list[str]) -> bool:
        return len(cells) in self.widths and not "".join(cells[len(self.header) :]).strip()


def recognises(source: Source, names: Sequence[str]) -> bool:
    if not source.has_suffix(".txt"):
        return not (source.head.startswith(_OTHER_FILES) or source.has_suffix(*prose.SUFFIXES))
    # A .txt file may as well be one running text, whose lines have commas too.
    lines = _opening(source)
    layout = _layout(lines, names)
    hits = len(set(map(fold, names)) & set(map(fold, layout.header)))
    if len(layout.header) < 2:
        return bool(hits) and not "".join(lines[: layout.start - 1]).strip()
    titles = [title for title in layout.header if title.strip()]
    fitting = [bool(cells) for _, cells in islice(_records(iter(lines), layout), 100)]
    is_prose = layout.spaced or len(titles) < 2 or any(len(title.split()) > 4 for title in titles)
    return hits > 1 or (not is_prose and sum(fitting) >= max(0.8 * len(fitting), 1 if hits else 2))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    layout = _layout(_opening(source), names)
    batches = batches_of(source, _records(source.lines(), layout))
    for batch in chain([next(batches, [])], batches):
        yield from_rows("table", source.path, layout.header, batch, names, others)


def _opening(source: Source) -> list[str]:
    return list(islice(io.StringIO(source.start, newline=""), 2000))


def _layout(lines: list[str], names: Sequence[str]) -> Layout:
    csv.field_size_limit(MAX_RECORD_CHARS)
    found = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, cells) for cells in islice(reader, 2 * MAX_TITLE_ROWS)]
        for hits, heads, place, usual in candidates([cells for _, cells in rows], names):
            end, cells = rows[place]
            found.append(((hits, heads, -end, sum(map(bool, cells))), delimiter, end, cells, usual))
    if not found:
        return Layout(_NO_DELIMITER, [], len(lines), set())
    _, delimiter, end, header, usual = max(found, key=lambda candidate: candidate[0])
    if len(header) == 1:
        return Layout(_NO_DELIMITER, header, end, {1})
    spaced = lines[end - 1].count(delimiter + " ") >= len(header) - 1
    # A separator may trail the header alone, or the rows alone.
    trailing = usual == len(header) + 1 or (usual == len(header) - 1 and not header[-1].strip())
    return Layout(delimiter, header, end, {len(header), usual} if trailing else {len(header)}, spaced)


def _records(lines: Iterator[str], layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its cells, which are none if it is malformed."""
    header = "".join(deque(islice(lines, layout.start), 1)).lstrip("\ufeff").rstrip("\r\n")
    row = layout.start + 1
    ahead: deque[str] = deque()

    def following() -> Iterator[str]:
        yield from ahead
        for line in lines:
            ahead.append(line)
            yield line

    while line := ahead.popleft() if ahead else next(lines, ""):
        if '"' in line:
            cells, length = _quoted_record(line, following, layout)
            for _ in range(length - 1):
                ahead.popleft()
        else:
            cells, length = line.rstrip("\r\n").split(layout.delimiter), 1
            cells = list(map(str.lstrip, cells)) if layout.spaced else cells
        repeats_header = len(layout.header) > 1 and line.lstrip("\ufeff").rstrip("\r\n") == header
        if any(map(str.strip, cells)) and not repeats_header:
            yield row, cells if layout.fits(cells) else []
        row += length


def _quoted_record(
    line: str, following: Callable[[], Iterator[str]], layout: Layout
) -> tuple[list[str], int]:
    """The cells of the record at a line, and its number of lines: by CSV's rules, else with \\" read as a
    quote, else from that line alone with its quotes as ordinary characters."""
    for quote in ('\\"', '""'):
        reader = layout.reader(text.replace('\\"', quote) for text in chain([line], following()))
        try:
            cells = next(reader)
        except csv.Error:
            continue
        length = reader.line_num  # type: ignore[attr-defined]
        blank = length == 1 and not "".join(cells).strip()
        if (blank or layout.fits(cells)) and not _holds_rows(
            [line, *islice(following(), length - 1)], layout
        ):
            return cells, length
    literal = line.rstrip("\r\n").split(layout.delimiter)
    return [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in literal], 1


def _holds_rows(lines: list[str], layout: Layout) -> bool:
    """Whether two stray quotes have paired up: most later lines of a record are rows like its first line."""
    if len(lines) == 1 or len(layout.header) == 1:
        return False
    first, *later = (line.rstrip("\r\n").split(layout.delimiter) for line in lines if line.strip())
    opening = next((i for i, cell in enumerate(first) if cell.lstrip().startswith('"')), None)
    if opening is None or len(first) < min(layout.widths):
        return False

    def shape(cells: list[str]) -> list[str]:
        """The kinds of character in the cells around the quoted one."""
        after = max(0, min(layout.widths) - opening - 1)
        around = [*cells[:opening], *cells[len(cells) - after :]]
        return [re.sub(r"\d+", "0", re.sub(r"[^\W\d]\w*", "a", cell)) for cell in around]

    def is_row(cells: list[str]) -> bool:
        if len(cells) < min(layout.widths):
            return False
        # Prose has no tabs, but its line may start with "200,000" or "2020, a year".
        prose = len(layout.header) == 2 and re.match(r" |\d{3}\b", cells[1])
        alike = sum(map(eq, shape(cells), shape(first)))
        return layout.delimiter == "\t" or (2 * alike > len(shape(first)) and not prose)

    return 2 * sum(map(is_row, later)) > len(later)
