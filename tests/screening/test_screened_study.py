"""The screen within a study, with real models."""

import shutil
from itertools import product

import polars as pl
import pytest
import town
from town import edit, query, tables

import claimloop

ALWAYS = '[scoring]\nscreen = "always"'


def chatter(month, seed):
    """Mostly small talk, with a few complaints."""
    things = ["bake bread", "paint a fence", "sing", "feed ducks", "knit", "play chess", "swim", "read"]
    talk = [
        f"I saw {who} {what} in {where}." for who, what, where in product(town.PEOPLE, things, town.PLACES)
    ]
    others = town.posts(len(talk), month, 28, seed).with_columns(text=pl.Series(talk), topic=None)
    return pl.concat([others, town.posts(30, month, 28, seed + 1)], how="vertical_relaxed")


@pytest.fixture(scope="module")
def _screened_once(tmp_path_factory):
    folder = town.write_study(tmp_path_factory.mktemp("screened"), chatter("2021-09-01", 10))
    edit(folder, "[scoring]", ALWAYS)
    claimloop.run(folder)
    return folder


@pytest.fixture
def screened(_screened_once, tmp_path):
    return shutil.copytree(_screened_once, tmp_path / "town")


def test_the_calibrated_matches_are_those_of_reading_everything(screened, pairs_read):
    status = claimloop.calibrate(screened, labels=screened / "gold.csv").status
    taxes = status.claims[0]
    assert (
        taxes.read_share == query(screened, "SELECT count(*) / 270 FROM scores WHERE claim = 'taxes'").item()
    )
    assert taxes.read_share < 0.6
    assert 0 < taxes.recall_low < taxes.recall == 1
    unscored = "FROM answers ANTI JOIN scores USING (claim, doc_id)"
    assert query(screened, unscored).is_empty()
    matches = tables(screened)["matches"]
    edit(screened, '"always"', '"never"')
    assert claimloop.run(screened).claims[0].recall_low == 1
    assert tables(screened)["matches"] == matches
    assert len(pairs_read) == len(set(pairs_read))


def test_a_new_month_leaves_the_others_as_they_were_and_pieces_equal_the_whole(screened):
    before = tables(screened)["scores"]
    chatter("2021-10-01", 20).write_csv(screened / "posts" / "october.csv")
    claimloop.run(screened)
    whole = tables(screened)
    september = (
        "FROM scores SEMI JOIN (FROM documents WHERE month(time AT TIME ZONE 'UTC') = 9) USING (doc_id)"
    )
    assert query(screened, f"{september} ORDER BY ALL").rows() == before
    shutil.rmtree(screened / ".claimloop" / "shards")
    claimloop.run(screened, start="2021-10-10")
    claimloop.run(screened, end="2021-10-09")
    assert tables(screened) == whole


def test_a_german_study_is_screened_with_the_multilingual_models(tmp_path):
    people = ["Meine Nachbarin", "Der Bäcker", "Unser Lehrer", "Die Ärztin", "Mein Onkel"]
    doings = ["backt gern Kuchen", "spielt oft Schach", "geht lange spazieren", "liest einen Roman"]
    times = ["am Montag", "im Sommer", "nach der Arbeit", "mit den Kindern", "jeden Abend"]
    talk = [" ".join(parts) + "." for parts in product(people, doings, times)]
    complaints = [f"{who} muss viel zu hohe Steuern zahlen." for who in people]
    pl.DataFrame({"text": talk + complaints}).write_csv(tmp_path / "posts.csv")
    (tmp_path / "study.toml").write_text(
        f'[corpus]\nfiles = "posts.csv"\nlanguages = ["de"]\n{ALWAYS}\n'
        '[claims.steuern]\ntext = "Die Steuern sind zu hoch."\n'
    )
    status = claimloop.calibrate(
        tmp_path, ask=lambda asked: "yes" if "Steuern" in asked.question.text else "no"
    )
    assert status.status.claims[0].read_share < 0.7
    assert set(query(tmp_path, "SELECT text FROM matches JOIN documents USING (doc_id)")["text"]) == set(
        complaints
    )
    assert "multilingual" in query(tmp_path, "SELECT embedding FROM study").item()
