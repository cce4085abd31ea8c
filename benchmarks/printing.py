"""The benchmarks' tables, as Markdown."""

import polars as pl


def print_tables(*parts: pl.DataFrame | str) -> None:
    with pl.Config(
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=300,
        fmt_str_lengths=100,
        float_precision=3,
    ):
        print(*parts, sep="\n\n")
