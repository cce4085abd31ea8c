"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from claimloop.corpus.headers import MAX_TITLE_ROWS, candidates, from_rows
from claimloop.corpus.records import Records, batched
from claimloop.corpus.source import Source, damaged


def recognises(source: Source, names: Sequence[str]) -> bool:
    is_named = source.has_suffix(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    # Many tools write text and call it .xls.
    is_binary = source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    return "xl/workbook.xml" in source.parts or (is_named and is_binary)


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    """Reads the sheets that have most of the names, numbering their rows on. Without any, the largest."""
    try:
        with source.binary() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        sheets = [
            sheet
            for name in book.sheet_names
            if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
        ]
    except CalamineError as error:
        raise damaged(source.path, f"{error}; a workbook with a password must be saved without") from None
    headers = [
        (sheet, max(found, key=lambda candidate: (candidate.hits, candidate.heads, -candidate.place)))
        for sheet in sheets
        if (found := list(candidates(list(islice(_rows(sheet), 2 * MAX_TITLE_ROWS)), names)))
    ]
    most = max((header.hits for _, header in headers), default=0)
    chosen = [(sheet, header) for sheet, header in headers if 2 * header.hits > most]
    before = 0
    for sheet, header in chosen or sorted(headers, key=lambda pair: -pair[0].height)[:1]:
        rows = islice(enumerate(_rows(sheet), before + 1), header.place, None)
        _, titles = next(rows)
        batches = batched((row, cells) for row, cells in rows if "".join(cells).strip() and cells != titles)
        for batch in chain([next(batches, [])], batches):
            yield from_rows("workbook", source.path, titles, batch, names, others)
        before += sheet.end[0] + 1 if sheet.end else 0


def _rows(sheet: Any) -> Iterator[list[str]]:
    return ([_text(cell) for cell in cells] for cells in sheet.iter_rows())


def _text(cell: Any) -> str:
    """A number of over 15 digits keeps its exponent, which shows that it was rounded."""
    if isinstance(cell, float | int) and abs(cell) >= 1e15:
        return f"{cell:.14e}"
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
