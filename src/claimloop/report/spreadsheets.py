"""CSV that a spreadsheet opens as it is."""

from pathlib import Path

import polars as pl


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """A text that could pass for a formula gets an apostrophe before it. The mark at the start says UTF-8."""
    frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")).write_csv(
        path, include_bom=True
    )
