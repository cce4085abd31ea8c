import json
import os
import time

import duckdb
import polars as pl
import pytest
import tomlkit

from claimloop.corpus.reading import check_names, no_rows, read_files
from claimloop.settings import CorpusSettings


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes or JSON values (one to a line), as a file that was finished a while ago."""

    def save(name, *contents, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = [part if isinstance(part, str | bytes) else json.dumps(part) + "\n" for part in contents]
        path.write_bytes(
            b"".join(part if isinstance(part, bytes) else part.encode(encoding) for part in parts)
        )
        os.utime(path, (time.time() - 60,) * 2)
        return path

    return save


@pytest.fixture
def read():
    """Every record of one file, with the `reason` why it is unusable, if it is."""

    def read(path, timezone="UTC", **settings):
        corpus, name = CorpusSettings(files=[path.name], **settings), path.as_posix()
        batches = list(read_files({name: path}, corpus, timezone, path.parent))
        if columns := [column for batch in batches for column in batch.records.columns]:
            found = {column for batch in batches for column in batch.records.cells.columns}
            check_names(path, [corpus.columns_for(name)], corpus.keep, found, columns)
        return pl.concat([no_rows(corpus), *(batch.rows for batch in batches)]).drop("file", "own_id")

    return read


@pytest.fixture
def configure(save):
    """Writes a study without claims, which needs no model."""

    def configure(**corpus):
        return save("study.toml", tomlkit.dumps({"corpus": {"languages": [], **corpus}})).parent

    return configure


@pytest.fixture
def query():
    def query(study, sql):
        with duckdb.connect(study / "results" / "study.duckdb", read_only=True) as connection:
            return connection.sql(sql).fetchall()

    return query
