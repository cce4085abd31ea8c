"""Months that are kept between runs, against months built from nothing."""

import random
import shutil
from contextlib import suppress
from itertools import count

import polars as pl
import pytest

from claimloop.adapters.shards import Shards
from claimloop.estimation.calendar import day_spans
from claimloop.state.months import spans_of, write_months
from claimloop.state.parsing import parse_changed_files
from claimloop.state.study import Study

NAMES = {"files": ["*.csv"], "id": "id", "time": "time"}
HEADER = "id,time,text\n"


class Killed(Exception):
    pass


def take_in(folder):
    study = Study(folder)
    return write_months(study, parse_changed_files(study, 0)[0])


def edition(topic, number):
    """Each is like the one before it, and less and less like the first."""
    return " ".join(f"t{topic}w{n}" for n in range(4 * number, 4 * number + 50))


def lines(draw):
    for _ in range(draw.randrange(12)):
        key = draw.randrange(40)
        text = edition(key % 2, key % 5) if draw.random() < 0.9 else draw.choice(["", "RT @a: no", "Other"])
        day = draw.choice(["", *(f"2020-{month:02}-0{day}" for month in (1, 2, 3) for day in (1, 2))])
        yield f"{key if draw.random() < 0.8 else ''},{day},{text}\n"


@pytest.mark.parametrize("seed", range(2))
def test_months_kept_through_any_changes_equal_those_built_from_nothing(
    save, configure, tmp_path_factory, monkeypatch, seed
):
    draw, write = random.Random(seed), Shards.write
    save("m.csv", HEADER, *(f"plain{n},2020-02-01,Post {n}\n" for n in range(200)))
    folder = configure(**NAMES)

    def change():
        name, chance = f"{draw.choice('abxy')}.csv", draw.random()
        if chance < 0.6:
            save(name, HEADER, *lines(draw))
        elif chance < 0.75:
            (folder / name).unlink(missing_ok=True)
        elif chance < 0.9:
            keywords = draw.choice([[], ["t0w2", "t1w55"]])
            configure(**NAMES, near_copies=draw.choice(["keep", "drop"]), keywords=keywords)
        elif shards := sorted(folder.rglob("*.parquet")):
            draw.choice(shards).unlink()

    def killed_run():
        last, writes = draw.randrange(12), count()

        def write_or_die(*arguments, **options):
            if next(writes) == last:
                raise Killed
            return write(*arguments, **options)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Shards, "write", write_or_die)
            take_in(folder)

    for _ in range(8):
        change()
        killed_run()
        change()
        kept = take_in(folder)
        fresh = tmp_path_factory.mktemp("fresh") / "study"
        shutil.copytree(folder, fresh, ignore=shutil.ignore_patterns(".claimloop"))
        assert kept == take_in(fresh)
        rows = Study(folder).shards.scan("rows", kept).collect()
        assert rows.equals(Study(fresh).shards.scan("rows", kept).collect())
        once = rows.filter(~pl.col("reason").is_in(["duplicate id", "id reused"]).fill_null(False))
        assert spans_of(kept.values()).equals(day_spans(once.lazy()))


def test_a_new_day_writes_its_own_month_alone_and_finds_the_first_of_a_chain(save, configure):
    save("a.csv", HEADER, f"first,2020-01-01,{edition(0, 0)}\n")
    save("b.csv", HEADER, f"second,2020-02-01,{edition(0, 1)}\nother,2020-03-01,Other\n")
    take_in(folder := configure(**NAMES))
    before = {path: path.stat().st_ino for path in folder.rglob("2020-*.parquet")}
    save("c.csv", HEADER, f"third,2020-03-02,{edition(0, 3)}\nfirst,2020-03-02,{edition(0, 0)}\n")
    take_in(folder)
    assert {path.stem for path, inode in before.items() if path.stat().st_ino != inode} == {"2020-03"}
    rows = Study(folder).shards.read("rows", "2020-03").select("copy_of", "reason")
    assert rows.rows() == [(None, None), ("first", None), (None, "duplicate id")]


def test_the_first_row_of_an_id_counts_though_its_month_is_kept_apart(save, configure):
    save("a.csv", HEADER, "1,2020-02-01,One\n2,2020-01-01,Two\n2,2020-02-01,Two\n3,2020-02-01,Three\n")
    take_in(folder := configure(**NAMES))
    assert Study(folder).shards.read("rows", "2020-02")["reason"].to_list() == [None, "duplicate id", None]
