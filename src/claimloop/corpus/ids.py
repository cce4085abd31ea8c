"""Cells that identify a document or an author."""

from pathlib import Path

import polars as pl

from claimloop.errors import ClaimloopError

_MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "<NA>"]
_SPREADSHEET_DIGITS = 15


def tidy(cells: pl.Series) -> pl.Series:
    """Cells without their padding, null if blank, and with an accent always spelled as part of its letter."""
    return cells.str.strip_chars().str.normalize("NFC").replace("", None)


def present(cells: pl.Series) -> pl.Series:
    """Tidy cells, null also where R, pandas or a spreadsheet wrote that there is no value."""
    return tidy(cells).replace(_MISSING, None)


def read_ids(cells: pl.Series, path: Path) -> pl.Series:
    """Ids as text. Those that lost digits as numbers are refused: they would merge what is distinct."""
    ids = present(cells)
    rounded = ids.filter(
        ids.str.contains(r"^\d(?:[.,]\d+[eE]\+?|[eE]\+)\d{1,2}$|^\d{17,}\.0+$|^9\d{15}\.0+$")
    )
    # Shown in full, a spreadsheet's number ends in zeros. Eight in all are no coincidence.
    tails = (
        ids.filter(ids.str.contains(r"^\d{17,}$")).unique(maintain_order=True).str.slice(_SPREADSHEET_DIGITS)
    )
    if tails.str.contains("^0+$").all() and tails.str.len_chars().sum() >= 8:
        rounded = ids.filter(ids.str.contains(r"^\d{17,}$"))
    if len(rounded):
        raise ClaimloopError(
            f"{path}: column '{cells.name}' holds ids that were rounded as numbers, such as {rounded[0]} "
            f"({len(rounded):,} in all), so different ids now look alike. Go back to the original export and "
            "keep that column as text (do not save it from a spreadsheet), or name another column."
        )
    # pandas writes 7 as 7.0 in a column with a blank.
    return ids.str.replace(r"^(\d+)\.0$", "${1}")
