"""Parquet."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from claimloop.corpus.names import pick
from claimloop.corpus.source import Records, Source, damaged


def recognises(source: Source) -> bool:
    return source.data.startswith(b"PAR1") or source.has_suffix(".parquet")


def read(source: Source, names: Sequence[str], others: bool) -> Records:
    try:
        scan = pl.scan_parquet(source.data)
        schema = scan.collect_schema()
        leaves = [leaf for i, name in enumerate(schema) for leaf in _leaves(name, pl.nth(i), schema[name])]
        columns = [name for name, _ in leaves]
        chosen = pick(source.path, columns, names, others)
        cells = scan.select(leaves[index][1].alias(name) for name, index in chosen.items()).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(source.path, str(error).partition("\n")[0]) from None
    count = cells.height
    return Records(
        pl.int_range(1, count + 1, eager=True), pl.repeat(False, count, eager=True), cells, columns
    )


def _leaves(name: str, column: pl.Expr, dtype: pl.DataType) -> Iterator[tuple[str, pl.Expr]]:
    if isinstance(dtype, pl.Struct):
        for index, field in enumerate(dtype.fields):
            yield from _leaves(f"{name}.{field.name}", column.struct[index], field.dtype)  # type: ignore[arg-type]
    elif dtype.is_nested():
        yield name, column.map_elements(_as_json, pl.String)
    elif isinstance(dtype, pl.Datetime) and dtype.time_zone:
        yield name, column.dt.convert_time_zone("UTC").dt.to_string()
    else:
        yield name, column.dt.to_string() if dtype.is_temporal() else column.cast(pl.String)


def _as_json(items: pl.Series) -> str:
    return json.dumps(list(items), ensure_ascii=False, default=str)
