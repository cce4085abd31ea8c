"""A database that is brought up to date equals one written from nothing, and holds nothing else."""

import os
import random
from pathlib import Path

import duckdb
import polars as pl
import pytest

from claimloop.adapters import database
from claimloop.adapters.database import Part, publish, whole
from claimloop.hashing import fingerprint

UNREAD = pl.LazyFrame({"doc_id": ["x"]}).select(pl.col("doc_id").cast(pl.Int8).cast(pl.String))


def posts(numbers):
    ids = [str(number) for number in numbers]
    rows = {"doc_id": ids, "text": [f"<secret {n}>" for n in ids], "file": ["a.csv"] * len(ids)}
    return pl.LazyFrame(rows, schema=dict.fromkeys(rows, pl.String))


def study(months, **more):
    parts = [Part(fingerprint(list(month)), posts(month)) for month in months]
    return {"documents": parts, "passages": parts, "flow": pl.LazyFrame({"rows": [len(months[-1])]}), **more}


def read(path):
    with duckdb.connect(path, read_only=True) as file:
        return {name: file.sql(f'FROM "{name}"').fetchall() for (name,) in file.sql("SHOW TABLES").fetchall()}


def rows(tables):
    return {name: whole(table).collect().rows() for name, table in tables.items()}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setitem(database._CONFIG, "force_compression", "uncompressed")  # so that bytes show texts
    return tmp_path / "study.duckdb"


@pytest.mark.parametrize("seed", range(2))
def test_any_history_ends_in_the_rows_of_a_fresh_file_and_keeps_no_deleted_text(path, seed):
    luck, months, deleted = random.Random(seed), [list(range(-50, 0)), []], set()
    for number in range(16):
        month = months[luck.choice([-1, -1, luck.randrange(len(months))])]
        change = luck.choice(["add", "add", "add", "month", "delete", "drop month"])
        if change == "add":
            month.insert(luck.randint(0, len(month)), number)
        elif change == "month":
            months.append([number])
        elif change == "delete" and month:
            deleted.add(month.pop(luck.randrange(len(month))))
        elif change == "drop month" and len(months) > 2:
            deleted.update(months.pop())
        scores = [Part(str(key), posts([1000 + key])) for key in luck.choices(range(2), k=luck.randint(0, 3))]
        tables = study(months, **({"scores": scores} if scores else {}))
        publish(path, tables)
        assert read(path) == rows(tables)
        stored = path.read_bytes()
        assert b"<secret -1>" in stored or -1 in deleted
        assert not [n for n in deleted if f"<secret {n}>".encode() in stored]
    assert not list(path.parent.glob("*edited*"))


def test_parts_that_have_not_changed_are_not_read(path):
    publish(path, study([range(9), [9]]))
    tables = study([range(9), [9, 10]])
    expected, first = rows(tables), tables["documents"][0]
    tables["documents"][0] = Part(first.key, UNREAD.with_columns(text="doc_id", file="doc_id"))
    publish(path, tables)
    assert read(path) == expected


def test_a_kept_column_may_be_called_rowid(path):
    for last in ([9], [9, 10]):
        tables = study([range(9), last])
        tables["documents"] = [
            Part(p.key, p.rows.with_columns(RowID=pl.lit("0"))) for p in tables["documents"]
        ]
        publish(path, tables)
    assert read(path) == rows(tables)


@pytest.mark.parametrize(
    "edit", ["CREATE TABLE mine AS SELECT 7", "UPDATE documents SET text = 'mine' WHERE doc_id = '0'"]
)
def test_saved_edits_are_set_aside_and_stay_out_of_later_results(path, edit):
    publish(path, study([range(9), [9]]))
    before = path.stat()
    with duckdb.connect(path) as notebook:
        notebook.execute(edit)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    edited, tables = read(path), study([range(9), [9, 10]])
    publish(path, tables)
    assert read(path) == rows(tables)
    assert read(path.with_name("study.edited-1.duckdb")) == edited


def test_a_reader_keeps_its_view_and_is_no_editor(path):
    publish(path, study([range(9), [9]]))
    with duckdb.connect(path) as notebook:
        notebook.execute("FROM documents").fetchall()
    with duckdb.connect(path, read_only=True) as notebook:
        publish(path, study([range(9), [9, 10]]))
        assert len(notebook.execute("FROM documents").fetchall()) == 10
    assert len(read(path)["documents"]) == 11
    assert not list(path.parent.glob("*edited*"))


@pytest.mark.parametrize("fault", ["killed before the swap", "note lost", "note damaged", "file damaged"])
def test_a_fault_costs_only_time(path, monkeypatch, fault):
    publish(path, old := study([range(9), [9]]))
    note, swap = path.with_name(".study.duckdb.json"), Path.replace
    if fault == "killed before the swap":
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Path, "replace", lambda draft, to: 1 / 0 if to == path else swap(draft, to))
            publish(path, study([range(9), [9, 11]]))
        assert read(path) == rows(old)
    elif fault == "note lost":
        note.unlink()
    elif fault == "note damaged":
        note.write_text("[1]")
    else:
        path.write_bytes(path.read_bytes().replace(b"<secret 3>", b"<damage 3>"))
    publish(path, tables := study([range(9), [9, 11]]))
    assert read(path) == rows(tables)
    assert not list(path.parent.glob("*edited*"))


def test_a_file_that_is_half_empty_is_written_anew(path):
    publish(path, study([range(9)]))
    size = path.stat().st_size
    publish(path, study([range(9)], scores=pl.LazyFrame({"n": range(size // 4)})))
    publish(path, study([range(9)], late=posts([1])))
    assert path.stat().st_size > 2 * size
    publish(path, study([range(9)], late=posts([1])))
    assert path.stat().st_size < 1.5 * size
