"""The cache of scores and vectors, against a dictionary."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimloop.adapters.cache import Cache, saving
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import CachedEmbedder, CachedScorer
from claimloop.adapters.packed import Scores, Vectors
from claimloop.hashing import fingerprint, text_hash

HASHES = np.array([text_hash(str(number)) for number in range(400)])


@settings(max_examples=25)
@given(st.lists(st.integers(0, 150), max_size=8), st.sampled_from([1, 384, 9000]), st.integers(0, 99))
def test_the_first_value_of_each_hash_comes_back(sizes, width, seed):
    luck, first = np.random.default_rng(seed), {}
    with TemporaryDirectory() as folder:
        cache = Cache(Path(folder, "cache"))
        scores, vectors = Scores(cache, "scores"), Vectors(cache, "vectors")
        for size in sizes:
            hashes, values = luck.choice(HASHES, size), luck.random((size, width), np.float32)
            scores.add(hashes, values[:, 0])
            vectors.add(hashes, values)
            for hashed, value in zip(hashes, values, strict=True):
                first.setdefault(hashed, value)
        asked = luck.choice(HASHES, 500)
        known = np.isin(asked, list(first))
        np.testing.assert_array_equal(scores.get(asked), [first.get(h, [np.nan])[0] for h in asked])
        np.testing.assert_array_equal(vectors.has(asked), known)
        expected = np.array([first[h] for h in asked[known]], np.float16)
        assert np.array_equal(vectors.get(asked[known]).ravel(), expected.ravel())
        assert not Scores(cache, "other").has(asked).any()


def test_writers_side_by_side_lose_nothing_and_a_deleted_cache_is_empty(tmp_path):
    scores = Scores(Cache(tmp_path / "cache"), "key")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda rows: scores.add(HASHES[rows], rows), np.arange(400).reshape(20, 20)))
    assert scores.get(HASHES).tolist() == list(range(400))
    (tmp_path / "cache").unlink()
    assert not scores.has(HASHES).any()


def test_a_vector_takes_little_more_room_than_its_numbers(tmp_path):
    luck, vectors = np.random.default_rng(0), Vectors(Cache(tmp_path / "cache"), "key")
    for _ in range(10):
        vectors.add(luck.integers(2**62, size=2100), np.ones((2100, 384), np.float32))
    assert (tmp_path / "cache").stat().st_size / 21_000 < 830


def test_a_cache_with_a_row_for_each_output_needs_no_model(tmp_path):
    (tmp_path / "model").mkdir()
    source, cache = ModelSource("model", tmp_path), Cache(tmp_path / "cache")
    scorer, embedder = CachedScorer(source, cache), CachedEmbedder(source, cache)
    rows = [
        (fingerprint("score", scorer._identity, "A claim."), 1.5),
        (fingerprint("embedding", embedder._identity), np.array([0, 1], "<f2").tobytes()),
    ]
    with closing(sqlite3.connect(cache.path)) as old, old:
        old.execute(
            "CREATE TABLE outputs (key, text_hash, value, PRIMARY KEY (key, text_hash)) WITHOUT ROWID"
        )
        for key, value in rows:
            old.execute("INSERT INTO outputs VALUES (?, ?, ?)", (text_hash(key), text_hash("old"), value))
    Scores(cache, rows[0][0]).add(np.array([text_hash("new")]), np.array([-2.0]))
    Vectors(cache, rows[1][0]).add(np.array([text_hash("new")]), np.array([[1.0, 0]]))
    assert scorer.of_pairs([(text, "A claim.") for text in ("old", "new", "old")]).tolist() == [1.5, -2, 1.5]
    assert embedder.vectors(["old", "new", "old"]).tolist() == [[0, 1], [1, 0], [0, 1]]
    assert embedder.missing(["old", "unseen", "new", "unseen"]) == ["unseen"]


def test_an_interrupted_reader_keeps_what_it_has():
    stored = []
    with pytest.raises(KeyboardInterrupt), saving(stored.extend) as keep:
        keep([1, 2])
        raise KeyboardInterrupt
    assert stored == [1, 2]
