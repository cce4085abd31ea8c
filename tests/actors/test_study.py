"""From articles to the table `actors`, with a pick in the workbench."""

import shutil

from town import query
from visitor import Visitor

import claimloop
from claimloop.state.plan import Plan
from claimloop.state.study import Study
from claimloop.workbench.app import create_app

ARTICLES = """id,time,text
1,2022-05-31T20:00Z,"Councillor Ida Marsh said that the harbour needs a new ferry before the winter."
2,2022-05-31T23:30Z,"Ida Marsh said that the old bridge will be closed to all cars."
3,,"Tom Reed said that the town has spent far too much on its roads."
"""
SETTINGS = """[study]
timezone = "Europe/Berlin"
[corpus]
files = "**/*.[cj]s*"
id = "id"
time = "time"
[statements]
[actors]
wikidata = true
contact = "me@example.org"
endpoint = "{}"
"""


def test_a_pick_and_the_snapshot_outlive_the_cache(service, tmp_path):
    def published():
        return query(tmp_path, "SELECT name, link, party FROM actors ORDER BY actor, day").rows()

    (tmp_path / "articles.csv").write_text(ARTICLES)
    (tmp_path / "study.toml").write_text(SETTINGS.format(service.url))
    assert any("1 name is ambiguous" in note for note in claimloop.run(tmp_path).notes)
    marsh = [("Ida Marsh", "matched", "Harbour Party"), ("Ida Marsh", "matched", "Green List")]
    assert published() == [*marsh, ("Tom Reed", "ambiguous", None)]
    assert Plan(Study(tmp_path)).todo() == []

    ada = Visitor(create_app(tmp_path), "Ada")
    ada.client.post("/stop", follow_redirects=False)
    page = ada.get("/actors")
    assert "spent far too much" in page.words and "Ida Marsh" not in page.words and "<b>" not in page.html
    form = next(form for form in page.forms if "actor" in form.fields)
    assert "picked by Ada" in ada.send(form, choice="Q104").words
    claimloop.run(tmp_path)
    assert published() == [*marsh, ("Tom Reed", "picked", "Harbour Party")]
    assert query(tmp_path, "FROM wordings").is_empty()

    service.requests.clear()
    shutil.rmtree(tmp_path / ".claimloop")
    claimloop.run(tmp_path)
    assert published()[-1] == ("Tom Reed", "picked", "Harbour Party") and not service.requests

    (tmp_path / "actors.csv").write_text("name,party\nIda Marhs,Own List\nTom Reed,Other\n")
    (tmp_path / "study.toml").write_text(SETTINGS.partition("wikidata")[0] + 'file = "actors.csv"')
    assert (
        "2 statements are by names that actors.csv lacks, most often: Ida Marsh."
        in claimloop.run(tmp_path).notes
    )
