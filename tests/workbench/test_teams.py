"""Several coders on one claim, here and on other laptops."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import town
from visitor import Visitor, logged, true_answer

import claimloop
from claimloop.state.study import Study


def opposite(doc_id):
    return {"yes": "no", "no": "yes"}[true_answer(doc_id)]


def returned(packet, at="2030-01-01T10:00:00.000Z", say=true_answer):
    """What a packet's page saves."""
    held = json.loads(re.search(r'id="packet">(.*?)</script>', packet, re.DOTALL)[1])
    answers = [{"asked": q["asked"], "value": say(q["asked"]["doc_id"]), "at": at} for q in held["questions"]]
    return json.dumps({"format": held["format"], "coder": held["coder"], "answers": answers})


def test_coders_at_the_same_time_split_the_questions_but_for_the_shared_ones(app, ready):
    coders = [Visitor(app, name) for name in ("Ada", "Ben", "Cy")]
    assert len({coder.get("/answer/taxes").question.doc_id for coder in coders}) == 3
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda coder: coder.answer("/answer/taxes?upto=16"), coders))
    for coder in coders:
        coder.answer("/answer/taxes?upto=16")
    answers = pl.DataFrame([{"doc_id": e.doc_id, "coder": e.coder} for e in logged(ready)])
    assert not answers.is_duplicated().any()
    counts = answers.group_by("doc_id", maintain_order=True).len()["len"].to_list()
    assert 16 <= len(counts) <= 18 and counts == ([3, 1, 1, 1] * 5)[: len(counts)]


def test_everyone_practises_on_the_same_texts_which_never_count(ada, ben, ready):
    assert "Take the practice round" in ada.get("/answer/taxes").words
    own, _ = ada.answer("/answer/taxes?round=practice")
    assert {true_answer(doc_id) for doc_id in own} == {"yes", "no"}
    others, page = ben.answer("/answer/taxes?round=practice", say=opposite)
    assert own == others and page.html.count(">you differ<") == 5
    assert "0 answers" in ada.get("/diagnose/taxes").words
    assert not set(own) & set(ben.answer("/answer/taxes")[0])
    assert "practice 5 shared questions" in ada.get("/teams/taxes").words


def test_a_disagreement_counts_as_unsure_until_it_is_settled(ada, ben, ready):
    town.edit(ready, "[scoring]", "[team]\noverlap = 1\n[scoring]")
    asked, _ = ada.answer("/answer/taxes?upto=12")
    ben.answer("/answer/taxes?upto=12", 1, say=opposite)
    assert "11 shared questions will show here" in ben.get("/teams/taxes").words
    ben.answer("/answer/taxes?upto=12")
    page = ada.get("/teams/taxes")
    assert page.question.doc_id == asked[0] and "For now unsure" in page.words and "Raw 92%" in page.words
    for coder, value in ((ada, "no"), (ben, "no"), (ada, "yes")):
        page = coder.send(coder.get("/teams/taxes").question, value=value)
    assert "Settled by Ada as yes" in page.words and "Raw 92%" in page.words

    claimloop.update(ready)
    table = town.query(ready, "SELECT claim, purpose, questions, disagreements, raw FROM agreement")
    assert table.rows() == [("taxes", "calibration", 12, 1, pytest.approx(11 / 12))]
    assert ada.get("/teams/taxes").html.count('class="line series-') == 2 * 3  # lines, and their keys


def test_answers_under_an_older_codebook_are_shown_and_can_be_given_again(ada, ready):
    asked, _ = ada.answer("/answer/taxes", 3)
    ada.post("/read/save", claim="taxes", wording="Taxes are too high.", codebook="Local taxes only.")
    assert "3 answers under an older codebook: Yes if the writer says so." in ada.get("/teams/taxes").words
    assert ada.answer("/answer/taxes?round=review", say=lambda _: "no")[0] == asked
    assert {(a.value, a.codebook) for a in Study(ready).answers("taxes")} == {("no", "Local taxes only.")}
    assert "under an older codebook" not in ada.get("/teams/taxes").words


def test_a_packet_asks_the_shared_questions_and_merges_once(ada, ready):
    asked, _ = ada.answer("/answer/taxes", 5)
    packet = ada.post("/teams/taxes/packet", coder="Cy", size=12).html
    answers = returned(packet)

    def merge(content):
        return ada.post("/teams/taxes/merge", files={"file": ("cy.json", content)}).words

    assert "New answers from Cy: 12." in merge(answers)
    assert "Known already: 12." in merge(answers)
    assert "Known already: 12." in merge(returned(packet, "2029-01-01T10:00:00Z", opposite))
    theirs = [entry.doc_id for entry in logged(ready, coder="Cy")]
    assert theirs[:2] == asked[::4] and len(set(theirs) | set(asked)) == 15
    assert "15 answers" in ada.get("/diagnose/taxes").words
    assert "is not a file of answers" in merge(packet)
    assert "on no text of this study" in merge(answers.replace('"doc_id": "1', '"doc_id": "2'))
    town.edit(ready, "Taxes are too high.", "We pay too much tax.")
    assert "has been reworded: 12." in merge(returned(packet, "2031-01-01T10:00:00Z"))
    assert not Study(ready).answers("taxes")


def test_a_packet_alone_calibrates_a_claim(ready, tmp_path):
    with pytest.raises(claimloop.ClaimloopError, match=r"study\.html"):
        claimloop.packet(ready, ready / "study.toml", coder="Cy")
    packet = claimloop.packet(ready, tmp_path / "cy.html", coder="Cy", claims=["taxes"])
    (tmp_path / "cy.json").write_text(returned(packet.read_text(encoding="utf-8")))
    assert [merged.added for merged in claimloop.merge(ready, [tmp_path / "cy.json"])] == [20]
    matched = set(town.query(ready, "SELECT doc_id FROM matches WHERE claim = 'taxes'")["doc_id"])
    true = set(town.posts().filter(topic="taxes")["id"])
    assert len(matched ^ true) <= 0.2 * len(true)
    assert claimloop.status(ready).claims[0].state != "uncalibrated"
