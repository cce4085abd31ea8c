"""A study that is published month by month, as a large one is."""

import random
import shutil

import duckdb
import polars as pl
import town
from town import query

import claimloop
from claimloop.adapters import outputs
from claimloop.state import volumes
from claimloop.state.examples import shortlists
from claimloop.state.plan import Plan
from claimloop.state.study import Study
from claimloop.state.tables import tables


def test_each_refresh_gives_the_rows_and_texts_of_a_first_publication(calibrated_study, monkeypatch):
    study, luck, copies, copy = calibrated_study, random.Random(0), [], shutil.copyfile
    monkeypatch.setattr(outputs, "_drawn", lambda chart: dict.fromkeys(outputs._KINDS, picture))
    picture = next(study.glob("results/figures/*.png")).read_bytes()
    monkeypatch.setattr(shutil, "copyfile", lambda old, new: copies.append(new.name) or copy(old, new))
    known = town.posts()
    late = town.posts(8, "2021-11-20", days=12, seed=3).with_columns(
        text=pl.Series([*luck.sample(known.drop_nulls("topic")["text"].to_list(), 7), "It rained."])
    )
    late = late.with_columns(
        time=pl.when(text="It rained.").then(pl.lit("2021-12-02T10:00:00")).otherwise("time")
    )
    monkeypatch.setattr(volumes, "LEAST_ROWS", 1)
    for rows, options in [(late[1:6], {}), (late, {}), (late[1:6], {"end": "2021-11-22"})]:
        rows.write_csv(study / "posts" / "late.csv")
        claimloop.run(study, **options)
        plan = Plan(Study(study))
        kept = shortlists(plan, 3).collect()
        shutil.rmtree(plan.study.shards.folder / "examples")
        assert shortlists(plan, 3).collect().equals(kept)
        matches = query(study, "SELECT claim, doc_id FROM matches")
        assert sorted(kept.select("claim", "doc_id").rows()) == sorted(matches.rows())
        with duckdb.connect(plan.study.database, read_only=True) as file:
            for name, table in tables(plan).items():
                assert file.sql(f'FROM "{name}"').pl().rows() == table.collect().rows(), name
    assert copies.count("study.duckdb") == 2
    published = {name: table.collect() for name, table in tables(plan).items()}
    monkeypatch.setattr(volumes, "LEAST_ROWS", 10**6)
    for name in ("documents", "exclusions", "passages", "scores", "matches"):
        assert published[name].sort(pl.all()).equals(tables(plan)[name].collect().sort(pl.all()))
