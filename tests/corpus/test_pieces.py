"""Shards that are built again from the pieces that changed."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimloop.adapters import pieces
from claimloop.adapters.shards import Shards

TEXTS = st.lists(st.text("ab ", max_size=6), max_size=20)


def words(rows):
    return rows.select(doc_id=pl.col("text").str.extract_all(r"\w+")).explode("doc_id").drop_nulls()


def build(shards, texts, batch, basis="", make=words):
    rows, notes = pl.DataFrame({"text": texts}, {"text": pl.String}), {}
    batches = [rows.clear(), *rows.iter_slices(batch)]
    frames = pieces.by_pieces(shards, "sketches", "all", notes, batches, make, basis, threads=2)
    shards.write("sketches", "all", frames, "", notes)
    assert shards.read("sketches").equals(words(rows))


@pytest.fixture(autouse=True, scope="module")
def _small_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "_PIECE_BYTES", 410)
        yield


@given(TEXTS, TEXTS, TEXTS, st.integers(1, 9))
def test_a_shard_built_over_another_equals_one_built_from_nothing(tmp_path_factory, start, old, new, batch):
    shards = Shards(tmp_path_factory.mktemp("shards"))
    build(shards, start + old + start, 5)
    build(shards, start + new + start, batch)


def test_added_rows_cost_only_the_last_pieces_and_another_basis_all(tmp_path):
    texts, made = [f"w{n}" for n in range(50)], []

    def make(rows):
        made.extend(rows["text"])
        return words(rows)

    build(Shards(tmp_path), texts[:40], 7)
    build(Shards(tmp_path), texts, 11, make=make)
    assert set(texts[40:]) <= set(made) <= set(texts[36:])
    build(Shards(tmp_path), texts, 11, "other settings", make)
    assert set(made) == set(texts)
