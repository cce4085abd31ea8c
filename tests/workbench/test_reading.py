"""Reading the corpus, trying wordings and saving them."""

import re
import tomllib
from collections import Counter

import polars as pl
import pytest
import town
from visitor import POSTS, Visitor, logged

import claimloop
from claimloop.state import pilots, reading
from claimloop.state.plan import Plan
from claimloop.state.reading import Trials, read
from claimloop.state.stretches import stretches
from claimloop.state.study import Study
from claimloop.state.wordings import save_claim


def ids(page):
    return re.findall(r"<span>id (\d+)</span>", page.html)


def test_the_sample_spreads_over_time_and_source(ready):
    plan = Plan(Study(ready))
    found = read(plan, "channel")
    fortnights = Counter(((int(f.passage.doc_id) - 10**18) // 30, f.source) for f in found.passages)
    assert (found.total, fortnights.total(), len(fortnights)) == (180, 24, 12)
    assert read(plan, "channel") == found != read(plan, "channel", seed=1)


def test_search_finds_every_passage_with_all_the_words(ada):
    page = ada.get('/read?q=BUS+"the+valley"')
    texts = {doc_id: post["text"].lower() for doc_id, post in POSTS.items()}
    assert (
        set(ids(page)) == {d for d, text in texts.items() if "bus" in text and "the valley" in text} != set()
    )
    assert "<mark>the valley</mark>" in page.html
    assert "No passage holds" in ada.get("/read?q=(.*[").words


def test_a_large_corpus_is_searched_in_part_and_says_so(ada, monkeypatch):
    monkeypatch.setattr(reading, "_AT_A_GLANCE", 36)
    buses = {doc_id for doc_id, post in POSTS.items() if "bus" in post["text"].lower()}
    part = ada.get("/read?q=bus")
    assert set(ids(part)) < buses and "whole=1" in part.html
    assert f"Only 20.0% of the corpus was searched, and {len(ids(part))} passage" in part.words
    assert f"{len(buses)} passages" in ada.get("/read?q=bus&whole=1").words
    assert "No passage holds" not in ada.get("/read?q=zebra").words


@pytest.mark.parametrize("most", [12, 50, 179, 180])
def test_stretches_are_distinct_rows_of_the_stated_share_from_the_stated_months(ready, most):
    plan = Plan(Study(ready))
    for seed in range(3):
        part = stretches(plan, "passages", most, seed)
        found = part.rows.collect()["doc_id"]
        assert most - 12 < found.n_unique() == len(found) == round(180 * part.share) <= most
        assert set(found) <= set(plan.study.shards.scan("passages", part.months).collect()["doc_id"])


def test_a_wording_is_tried_recorded_saved_and_published(ada, ready):
    before = (ready / "study.toml").read_text()
    for _ in range(2):
        page = ada.post("/read/wording", wording="It is  raining.")
    assert "rained" in POSTS[ids(page)[0]]["text"]
    assert [(entry.wording, entry.coder) for entry in logged(ready, task="wording")] == [
        ("It is raining.", "Ada")
    ]
    overview = ada.post(
        "/read/save", wording="It is raining.", codebook='Say "yes"\r\nif wet.', new_name="rain"
    )
    assert "It is raining." in overview.words
    assert (ready / "study.toml").read_text().startswith(before)
    assert Study(ready).claim("rain").codebook == 'Say "yes"\nif wet.'
    claimloop.update(ready, until="units")
    assert ("rain", "It is raining.") in town.query(ready, "SELECT claim, wording FROM wordings").rows()


def test_a_match_outside_the_embedded_sample_is_found_by_its_words(ready, monkeypatch):
    monkeypatch.setattr(pilots, "_CANDIDATE_UNITS", 4)
    best = Trials(Plan(Study(ready))).best_matches("Somebody won at chess.")[0]
    assert "chess" in best.passage.text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"wording": " "}, "one plain sentence"),
        ({"wording": "Taxes are too high."}, "has this wording already"),
        ({"wording": "New.", "new_name": "taxes"}, "There is a claim 'taxes' already"),
        ({"wording": "New.", "new_name": "Complaints"}, "used twice"),
        ({"wording": "New.", "new_name": "a/b"}, "cannot be a name"),
    ],
)
def test_a_claim_that_would_break_the_study_is_not_saved(ada, ready, fields, words):
    before = (ready / "study.toml").read_bytes()
    assert words in ada.post("/read/save", **fields).words
    assert (ready / "study.toml").read_bytes() == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "claims",
    [
        '[corpus]\nfiles = "a"\n[claims.a]\ntext = "Old."  # why\n\n# last\n[measures.m]\nany = "a"',
        'claims = { a = { text = "Old." } }  # why\n# last\n[corpus]\nfiles = "a"\n',
        'claims.a.text = "Old."  # why\n# last\n[corpus]\nfiles = "a"\n',
    ],
)
def test_saving_keeps_the_comments_however_the_file_is_written(tmp_path, claims, newline):
    (tmp_path / "study.toml").write_text(claims, newline=newline)
    assert save_claim(Study(tmp_path), "", "Bees are dying.", "", "Ada", new=True) == "bees_dying"
    save_claim(Study(tmp_path), "a", "New.", "Strictly.", "Ada", new=False)
    text = (tmp_path / "study.toml").read_text()
    expected = {"a": {"text": "New.", "codebook": "Strictly."}, "bees_dying": {"text": "Bees are dying."}}
    assert tomllib.loads(text)["claims"] == expected
    assert "# why\n" in text and "# last\n[" in text
    assert [entry.wording for entry in logged(tmp_path, subject="a")] == ["Old.", "New."]


def test_texts_stay_text_and_a_sentence_comes_in_its_context(ready, open_app):
    text = "The fair opened. Taxes </script><img src=x> are too high. Then everyone went home."
    town.posts(1).with_columns(id=pl.lit('a"<b>\n1'), text=pl.lit(text)).write_csv(
        ready / "posts" / "first.csv"
    )
    town.edit(ready, 'keep = ["channel"]', 'split = "sentences"')
    claimloop.update(ready, until="units")
    ada = Visitor(open_app(ready), "<b>Ada")
    question = ada.get("/answer/taxes")
    assert "the marked passage" in question.words and text in question.words
    ada.answer("/answer/taxes", 1, say=lambda _: "yes")
    assert logged(ready)[0].doc_id == 'a"<b>\n1'
    pages = [question, ada.get("/read?q=<img"), ada.get("/teams/taxes")]
    for page in (*pages, ada.post("/teams/taxes/packet", coder="<b>Ben", size=3)):
        assert page.status == 200 and "<img src=x" not in page.html and "<b>" not in page.html
