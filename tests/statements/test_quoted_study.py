"""A study of articles, from study.toml to the table of statements."""

import json
import shutil
from datetime import date

import news
import pytest
from mock_server import serving
from town import edit, query
from typer.testing import CliRunner

import claimloop
from claimloop.cli.main import app


@pytest.fixture(scope="module")
def _quoted_once(tmp_path_factory):
    folder = news.write_study(tmp_path_factory.mktemp("news"))
    claimloop.run(folder)
    return folder


@pytest.fixture
def quoted(_quoted_once, tmp_path):
    return shutil.copytree(_quoted_once, tmp_path / "news")


def test_a_study_without_claims_gets_its_statements(_quoted_once):
    found = query(_quoted_once, "FROM statements ORDER BY doc_id, position")
    assert found.select("doc_id", "actor", "kind", "text").rows() == news.STATEMENTS
    assert found.select("position", "outlet", "day").row(1) == (1, "Coast Courier", date(2022, 3, 7))
    spans = (
        "SELECT d.text[start_char + 1 : end_char] = s.text FROM statements s JOIN documents d USING (doc_id)"
    )
    assert query(_quoted_once, spans).to_series().all()
    status = claimloop.status(_quoted_once)
    assert status.up_to_date
    assert "11 statements; dropped: 1 no named actor, 1 off the topic." in status.notes


def test_a_study_without_claims_has_a_bundle_of_who_is_quoted(quoted):
    rebuilt = claimloop.rebuild(claimloop.export(quoted, columns=["outlet"]).bundle)
    assert (rebuilt.same, rebuilt.different) == (["voices"], [])
    report = (rebuilt.folder / "report.html").read_text(encoding="utf-8")
    assert "statements.quoted-by-actor" in report
    assert not [actor for _, actor, _, _ in news.STATEMENTS if actor in report]


def test_discovery_says_when_there_is_nothing_to_propose_viewpoints_from(quoted):
    edit(quoted, "[statements]", "[statements]\nsimilarity = 0.99")
    shown = CliRunner().invoke(app, ["discover", str(quoted), "--viewpoints"]).output
    assert "no statement was found" in shown and "accept" not in shown


def test_a_range_and_a_sample_limit_the_statements(quoted):
    claimloop.run(quoted, start="2022-04-01", end="2022-04-05", until="statements")
    assert query(quoted, "SELECT DISTINCT doc_id FROM statements").item() == "n4"
    claimloop.run(quoted, sample=2)
    sampled = {*query(quoted, "FROM documents")["doc_id"]}
    assert {*query(quoted, "FROM statements")["doc_id"]} == sampled - {"n6"}


def test_a_study_that_turns_the_step_off_loses_its_table(quoted):
    edit(quoted, f'[statements]\ntopic = "{news.TOPIC}"', "")
    assert claimloop.run(quoted).up_to_date
    assert "statements" not in query(quoted, "SHOW TABLES")["name"]
    with pytest.raises(claimloop.ClaimloopError, match="does not use it"):
        claimloop.run(quoted, until="statements")


def test_an_unknown_outlet_is_refused(quoted):
    edit(quoted, "[statements]", '[statements]\noutlet = "paper"')
    with pytest.raises(claimloop.ClaimloopError, match="'paper' under"):
        claimloop.run(quoted)


def test_other_languages_need_the_language_model_whose_words_must_be_in_the_article(tmp_path):
    text = (
        "Der Windpark wird im nächsten Jahr gebaut. „Die Anlagen bringen der Küste viele Arbeitsplätze“, "
        "sagte Marta Lindqvist am Montag. Der Strom werde für alle billiger, erklärte Lindqvist."
    )
    study = news.write_study(tmp_path, rows=[("g1", "2022-03-01", "Küstenblatt", text)])
    edit(study, f'[statements]\ntopic = "{news.TOPIC}"', 'languages = ["de"]\n[statements]')
    assert any("1 document was not searched" in note for note in claimloop.run(study).notes)
    assert query(study, "FROM statements").is_empty()

    said = {
        "Die Anlagen bringen der Küste sehr viele Arbeitsplätze.": "Marta Lindqvist",
        "Der Strom werde für alle billiger": "Lindqvist",
        "Die Vögel werden darunter leiden": "Marta Lindqvist",
        "Der Windpark wird im nächsten Jahr gebaut": "Tobias Okafor",
    }
    reply = json.dumps({"statements": [{"statement": words, "speaker": who} for words, who in said.items()]})
    choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
    refused = ["Windpark"]

    def answer(request):
        faltering = any(word in json.dumps(request.body) for word in refused)
        return (400, {"error": {"message": "not now"}}) if faltering else (200, {"choices": [choice]})

    with serving(answer) as server:
        edit(study, "[statements]", f'[language_model]\nmodel = "m"\nendpoint = "{server.url}"\n[statements]')
        assert any("no usable reply" in note for note in claimloop.run(study, until="statements").notes)
        refused.clear()
        status = claimloop.run(study)
    assert query(study, "SELECT actor, kind, text FROM statements ORDER BY position").rows() == [
        ("Marta Lindqvist", "direct", "Die Anlagen bringen der Küste viele Arbeitsplätze"),
        ("Marta Lindqvist", "indirect", "Der Strom werde für alle billiger"),
    ]
    assert "2 statements; dropped: 1 not in the article, 1 no named actor." in status.notes
