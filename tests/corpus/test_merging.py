"""Repeated ids and near-copies."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimloop.corpus.identity import Repeats
from claimloop.corpus.merging import find_copies, groupable, prepare, with_copies
from claimloop.corpus.reading import no_rows
from claimloop.errors import ClaimloopError
from claimloop.settings import CorpusSettings

START = datetime(2020, 10, 1, tzinfo=UTC)


def merged(*rows, batch=3, **corpus):
    corpus = CorpusSettings(files=["a"], **corpus)
    usual = {"row": 1, "file": "a", "retweet": False, "own_id": False}
    read = pl.DataFrame([usual | row for row in rows], schema=no_rows(corpus).schema)
    frame = pl.concat(prepare(read[start : start + batch], start) for start in range(0, len(rows), batch))
    frame = Repeats(frame.lazy()).mark(frame)
    in_order = groupable(frame, corpus).sort("time", nulls_last=True, maintain_order=True)
    return with_copies(frame, find_copies(in_order.lazy(), 0, None), corpus)


def prose(seed, length=200):
    draw = random.Random(seed)
    return [f"w{draw.randrange(3000)}" for _ in range(length)]


def test_a_post_counts_once_and_its_text_under_another_id_again():
    rows = merged(*({"doc_id": key, "text": text} for key, text in ["1a", "1a", "2a", "2b"]))
    assert rows["reason"].to_list() == [None, "duplicate id", None, "id reused"]


def test_an_unusable_row_does_not_take_the_id():
    rows = merged({"doc_id": "1", "text": "", "reason": "empty text"}, {"doc_id": "1", "text": "a"})
    assert rows["reason"].to_list() == ["empty text", None]


def test_rows_without_ids_get_ids_that_do_not_depend_on_their_order():
    rows = [{"text": text} for text in "abab"]
    ids = merged(*rows)["doc_id"]
    assert ids.n_unique() == 4
    assert set(ids) == set(merged(*reversed(rows))["doc_id"])


def test_a_column_that_is_no_id_is_refused_unless_a_format_vouches_for_it():
    rows = [{"doc_id": "ann", "text": f"post {n}", "row": n} for n in range(9)]
    with pytest.raises(ClaimloopError, match=r"8 rows have the id .* 'ann' in a, row 1"):
        merged(*rows)
    assert merged(*(row | {"own_id": True} for row in rows))["reason"].null_count() == 1


@given(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=20), st.integers(2, 9))
def test_the_first_row_of_each_id_is_the_document(keys, batch):
    rows = merged(*({"doc_id": key, "text": key} for key in keys), batch=batch)
    assert rows["reason"].is_null().arg_true().to_list() == sorted(map(keys.index, set(keys)))


def test_editions_are_grouped_under_the_earliest_and_other_texts_are_not():
    first = [{"doc_id": f"first {n}", "text": " ".join(prose(n)), "time": START} for n in range(100)]
    editions = [
        {
            "doc_id": f"edition {n}",
            "text": " ".join(["Late:", *prose(n)[:190]]).upper(),
            "time": START + timedelta(40),
        }
        for n in range(100)
    ]
    halves = [
        {"doc_id": f"half {n}", "text": " ".join(prose(n)[:100] + prose(-n - 1000, 100))} for n in range(100)
    ]
    rows = merged(*editions, *first, *halves, batch=70)
    assert rows["copy_of"].to_list() == [row["doc_id"] for row in first] + [None] * 200
    assert rows["reason"].count() == 0


def test_a_pasted_text_counts_once_if_the_study_says_so():
    words = " ".join(prose(1, 20))
    texts = [f"@senator{n} {words} https://t.co/{n}" for n in range(3)] + ["Thank you all"] * 2
    rows = merged(*({"doc_id": str(n), "text": text} for n, text in enumerate(texts)), near_copies="drop")
    assert rows["reason"].to_list() == [None, "near-copy", "near-copy", None, None]


def test_texts_without_spaces_are_compared_by_character():
    text = "市议会决定在整个冬天关闭这座旧桥居民对此表示担忧商户要求得到补偿并且希望尽快修好"
    assert merged({"doc_id": "1", "text": text}, {"doc_id": "2", "text": f"{text}吗"})["copy_of"][1] == "1"


def test_a_group_is_never_led_by_a_row_that_a_filter_excludes():
    words = " ".join(prose(1))
    rows = merged(
        {"doc_id": "1", "text": f"{words} bridge", "retweet": True},
        {"doc_id": "2", "text": words},
        {"doc_id": "3", "text": f"{words} bridge"},
        {"doc_id": "4", "text": f"{words} bridge"},
        keywords=["bridge"],
    )
    assert rows["copy_of"].to_list() == [None, None, None, "3"]
