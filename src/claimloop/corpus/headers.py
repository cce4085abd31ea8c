"""Which row of a table is its header, and the records under it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from claimloop.corpus.names import fold, pick
from claimloop.corpus.records import MALFORMED, Records

MAX_TITLE_ROWS = 50
_MAX_NAME_CHARS = 300


class Candidate(NamedTuple):
    hits: int  # of the names that were asked for
    heads: bool  # whether it is about as wide as the rows below
    place: int
    usual_width: int


def candidates(rows: Sequence[Sequence[str]], names: Sequence[str]) -> Iterator[Candidate]:
    """The header is the row with most of the names, or else the first as wide as the rows below it."""
    wanted = set(map(fold, names))
    widths = Counter(len(cells) for cells in rows if "".join(cells).strip())
    in_table = False
    for place, cells in enumerate(rows[:MAX_TITLE_ROWS]):
        if not (filled := [cell for cell in cells if cell.strip()]):
            in_table = False
            continue
        widths[len(cells)] -= 1
        usual = max(widths, key=widths.__getitem__) if widths.total() else len(cells)
        # A row of data may well hold one of the names, as in `7,text,Hello`.
        hits = len(wanted & {fold(cell) for cell in filled if len(cell) < _MAX_NAME_CHARS})
        hits = 0 if in_table and hits < 2 else hits
        heads = usual - 1 <= len(cells) <= usual + 1 and 2 * len(filled) > max(usual, 2)
        in_table |= heads
        yield Candidate(hits, heads, place, usual)


def from_rows(
    name: str,
    path: Path,
    header: Sequence[str],
    batch: Sequence[tuple[int, list[str]]],
    names: Sequence[str],
    others: bool,
) -> Records:
    """From numbered rows of cells. A row without cells is malformed."""
    columns = [title.strip() for title in header]
    cells = {
        title: [cells[index] if index < len(cells) else None for _, cells in batch]
        for title, index in pick(path, columns, names, others).items()
    }
    return Records(
        name,
        pl.Series([row for row, _ in batch], dtype=pl.Int64),
        pl.Series([None if cells else MALFORMED for _, cells in batch], dtype=pl.String),
        pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String)),
        list(filter(None, columns)),
    )
