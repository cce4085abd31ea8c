"""CSV that a spreadsheet opens as it is."""

from pathlib import Path
from typing import BinaryIO

import polars as pl


def no_formula(texts: pl.Expr) -> pl.Expr:
    """A text that could pass for a formula gets an apostrophe before it."""
    return texts.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")


def write_csv(frame: pl.DataFrame, path: Path | BinaryIO) -> None:
    """The mark at the start says UTF-8."""
    frame.with_columns(no_formula(pl.col(pl.String))).write_csv(path, include_bom=True)
