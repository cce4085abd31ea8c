"""Several small tables in one shard, where a killed run cannot leave them at odds."""

from collections.abc import Iterator, Mapping

import polars as pl

_ROWS = 200_000


def stack(tables: Mapping[str, pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each table's rows in turn, with the other tables' columns empty."""
    named = [
        table.select(pl.all().name.prefix(f"{name}.")).with_columns(table=pl.lit(name))
        for name, table in tables.items()
    ]
    yield (empty := pl.concat([table.clear() for table in named], how="diagonal"))
    for table in named:
        yield from (pl.concat([empty, rows], how="diagonal") for rows in table.iter_slices(_ROWS))


def unstack(stacked: pl.LazyFrame, name: str) -> pl.LazyFrame:
    own = pl.col(f"^{name}\\..*$").name.replace(f"^{name}\\.", "")
    return stacked.filter(table=name).select(own)
