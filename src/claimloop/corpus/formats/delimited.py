"""CSV, TSV and their kin.

Polars and DuckDB let a stray quote swallow the rows after it. So the csv module cuts the records, one at a
time, and a record that goes wrong costs only its first line.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import eq

import polars as pl

from claimloop.corpus.names import fold, pick
from claimloop.corpus.source import Records, Source

MAX_TITLE_ROWS = 50
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\uffff"
_MAX_NAME_CHARS = 300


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


def recognises(source: Source) -> bool:
    return not source.data.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"SQLite format", b"<?xml"))


def read(source: Source, names: Sequence[str], others: bool) -> Records:
    csv.field_size_limit(2**31 - 1)
    lines = source.open().readlines()
    layout = _layout(lines, names)
    columns = [name.strip() for name in layout.header]
    chosen = pick(source.path, columns, names, others)
    records = list(_records(lines, layout))
    cells = {
        name: [cells[index] if index < len(cells) else None for _, cells in records]
        for name, index in chosen.items()
    }
    return Records(
        pl.Series([row for row, _ in records], dtype=pl.Int64),
        pl.Series([not cells for _, cells in records], dtype=pl.Boolean),
        pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String)),
        list(filter(None, columns)),
    )


def _layout(lines: list[str], names: Sequence[str]) -> Layout:
    """The header is the row with most of the names, or else the first as wide as the rows below it."""
    wanted = set(map(fold, names))
    candidates = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines[:2000], delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, cells) for cells in islice(reader, 2 * MAX_TITLE_ROWS)]
        in_table = False
        for index, (end, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
            filled = [cell for cell in cells if cell.strip()]
            if not filled:
                in_table = False
                continue
            below = Counter(len(cells) for _, cells in rows[index + 1 :] if "".join(cells).strip())
            usual = below.most_common(1)[0][0] if below else len(cells)
            # A row of data may well hold one of the names, as in `7,text,Hello`.
            hits = len(wanted & {fold(cell) for cell in filled if len(cell) < _MAX_NAME_CHARS})
            hits = 0 if in_table and hits < 2 else hits
            heads = usual - 1 <= len(cells) <= usual + 1 and 2 * len(filled) > max(usual, 2)
            in_table |= heads
            candidates.append(((hits, heads, -end, len(filled)), delimiter, end, cells, usual))
    if not candidates:
        return Layout(_NO_DELIMITER, [], len(lines), set())
    _, delimiter, end, header, usual = max(candidates, key=lambda candidate: candidate[0])
    if len(header) == 1:
        return Layout(_NO_DELIMITER, header, end, {1})
    spaced = lines[end - 1].count(delimiter + " ") >= len(header) - 1
    # A separator may trail the header alone, or the rows alone.
    trailing = usual == len(header) + 1 or (usual == len(header) - 1 and not header[-1].strip())
    return Layout(delimiter, header, end, {len(header), usual} if trailing else {len(header)}, spaced)


def _records(lines: list[str], layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its cells, which are none if it is malformed."""
    start = layout.start
    while start < len(lines):
        cells, end = _record(lines, start, layout)
        repeats_header = len(layout.header) > 1 and lines[start] == lines[layout.start - 1]
        if any(map(str.strip, cells)) and not repeats_header:
            yield start + 1, cells if layout.fits(cells) else []
        start = end


def _record(lines: list[str], start: int, layout: Layout) -> tuple[list[str], int]:
    """The cells of the record at a line, and the line after it: by CSV's rules, else with \\" read as a
    quote, else from that line alone with its quotes as ordinary characters."""
    literal = lines[start].rstrip("\r\n").split(layout.delimiter)
    if '"' not in lines[start]:
        return list(map(str.lstrip, literal)) if layout.spaced else literal, start + 1
    for quote in ('\\"', '""'):
        reader = layout.reader(lines[i].replace('\\"', quote) for i in range(start, len(lines)))
        try:
            cells = next(reader)
        except csv.Error:
            continue
        end = start + reader.line_num  # type: ignore[attr-defined]
        blank = end == start + 1 and not "".join(cells).strip()
        if (blank or layout.fits(cells)) and not _holds_rows(lines[start:end], layout):
            return cells, end
    return [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in literal], start + 1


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
