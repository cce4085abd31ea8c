"""Parquet."""

import io
import json
from collections.abc import Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from claimloop.corpus.names import pick
from claimloop.corpus.records import BATCH_ROWS, Records
from claimloop.corpus.source import Source, damaged


def recognises(source: Source, names: Sequence[str]) -> bool:
    return source.head.startswith(b"PAR1") or source.has_suffix(".parquet")


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    try:
        with io.BytesIO(source.whole()) if source.is_packed else source.path.open("rb") as file:
            yield from _batches(
                source, pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False), names, others
            )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        raise damaged(source.path, str(error).partition("\n")[0]) from None


def _batches(source: Source, file: pq.ParquetFile, names: Sequence[str], others: bool) -> Iterator[Records]:
    empty = pl.DataFrame(file.schema_arrow.empty_table())
    leaves = [
        (top, *leaf) for top, dtype in empty.schema.items() for leaf in _leaves(top, pl.col(top), dtype)
    ]
    columns = [name for _, name, _ in leaves]
    chosen = pick(source.path, columns, names, others)
    cells = [leaves[index][2].alias(name) for name, index in chosen.items()]
    size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    length = min(BATCH_ROWS, source.batch_bytes * file.metadata.num_rows // (size + 1) + 1)
    batches = file.iter_batches(length, columns=sorted({leaves[index][0] for index in chosen.values()}))
    done = 0
    for frame in map(pl.DataFrame, batches) if cells and file.metadata.num_rows else [empty]:
        rows = pl.int_range(done + 1, done + frame.height + 1, eager=True)
        done += frame.height
        reasons = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
        yield Records("Parquet", rows, reasons, frame.select(cells), columns)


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
