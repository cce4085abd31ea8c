"""What lets a large corpus refresh quickly, on a small one: blocks, kept days and excerpts."""

import random
import shutil
from datetime import date
from zlib import crc32

import numpy as np
import polars as pl
import pytest
import town
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import claimloop
from claimloop.adapters.models import CachedEmbedder, CachedModel, CachedScorer
from claimloop.state import blocks, excerpts, screening
from claimloop.state.plan import Plan
from claimloop.state.study import Study

STEPS = ("pilot", "calibrations", "embeddings", "scores", "matches")


@given(st.lists(st.tuples(st.integers(1, 5), st.lists(st.integers(0, 30), min_size=1, max_size=3))))
def test_blocks_hold_whole_documents_and_a_later_day_changes_only_the_last(documents):
    rows = [(str(n), date(2021, 1, day), text) for n, (day, texts) in enumerate(documents) for text in texts]
    schema = {"doc_id": pl.String, "day": pl.Date, "text_hash": pl.Int64}
    units = pl.DataFrame(rows, schema, orient="row").sort("day", maintain_order=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_TEXTS", 8)
        found, earlier = blocks.blocks(units), blocks.blocks(units.filter(pl.col("day").dt.day() < 5))[:-1]
    assert [row for block in found for row in block.rows()] == units.rows()
    assert sum(block["doc_id"].n_unique() for block in found) == len(documents)
    assert all(block["text_hash"].n_unique() >= 8 for block in found[:-1])
    assert [block.rows() for block in found[: len(earlier)]] == [block.rows() for block in earlier]


def vector(text):
    total = sum(np.random.default_rng(crc32(word.encode())).normal(size=16) for word in text.split())
    return total / np.linalg.norm(total)


@pytest.fixture
def read(monkeypatch):
    """The inputs of two models that cost nothing: a bag of words, and a scorer that knows the sentences."""
    inputs, claims = [], {"Taxes are too high.": "taxes", "The buses are late.": "buses"}

    def logit(text, wording):
        starts = tuple(sentence.split("{")[0] for sentence in town.SENTENCES[claims[wording]])
        return 8 * text.startswith(tuple(filter(None, starts))) - 5 + vector(text)[0]

    def stream(self, kind, some):
        inputs.extend(some)
        outputs = [logit(*one) if isinstance(one, tuple) else vector(one) for one in some]
        yield np.arange(len(some)), np.array(outputs, np.float32)

    monkeypatch.setattr(CachedModel, "_stream", stream)
    for model in (CachedScorer, CachedEmbedder):
        monkeypatch.setattr(model, "_kind", lambda self: None)
    return inputs


def day_of(day, seed):
    rows, luck = town.posts(100, day, 1, seed), random.Random(seed)
    return rows.with_columns(
        text=pl.col("text") + pl.Series([f" No. {luck.randrange(999)}" for _ in range(100)])
    )


def test_a_refresh_screens_only_the_changed_blocks_and_equals_a_first_run(tmp_path, read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_TEXTS", 250)
    monkeypatch.setattr(excerpts, "SCANNED_UP_TO", 0)
    days = ["2021-08-31", *(f"2021-09-0{day}" for day in range(1, 8))]
    rows = pl.concat(day_of(day, seed) for seed, day in enumerate(days))
    folder = town.write_study(tmp_path / "town", rows)
    town.edit(folder, "[scoring]", '[scoring]\nscreen = "always"')
    claimloop.calibrate(folder, labels=folder / "gold.csv")

    sizes, start = [], screening.Block.__init__
    monkeypatch.setattr(
        screening.Block, "__init__", lambda *given: sizes.append(given[2].height) or start(*given)
    )
    day_of("2021-09-08", 8).write_csv(folder / "posts" / "later.csv")
    claimloop.run(folder, until="scores")
    assert sizes == [200]

    gone = random.Random(0).sample(rows["id"][400:].to_list(), 30)
    rows.filter(~pl.col("id").is_in(gone)).write_csv(folder / "posts" / "first.csv")
    claimloop.run(folder, until="matches")
    plan = Plan(Study(folder))
    refreshed = {step: plan.scan(step).collect() for step in STEPS}
    assert refreshed["matches"].height and len(read) == len(set(read))
    for step in ("documents", "passages", "units"):
        copied = pl.read_parquet(plan.study.work / "excerpts" / step / "rows.parquet")
        assert copied.height and not copied["doc_id"].is_in(gone).any()

    for seed in range(5):
        ids, share = random.Random(seed).sample(rows["id"].to_list(), seed**3), seed**2 / 12
        expected = plan.scan("passages").filter(pl.col("doc_id").is_in(ids)).collect()
        assert_frame_equal(excerpts.rows_of(plan, "passages", [*ids, None, "other"]), expected)
        expected = plan.scan("units").filter(pl.col("lottery") < share).collect()
        assert_frame_equal(excerpts.drawn_rows(plan, "units", share), expected)
        for path in plan.study.work.glob("excerpts/*/*") if seed == 2 else ():
            path.write_bytes(path.read_bytes()[:150])

    monkeypatch.setattr(excerpts, "SCANNED_UP_TO", 10**6)
    shutil.rmtree(folder / ".claimloop")
    claimloop.run(folder, until="matches")
    for step in STEPS:
        assert_frame_equal(Plan(Study(folder)).scan(step).collect(), refreshed[step], check_exact=True)
