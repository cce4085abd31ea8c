import json
from datetime import date
from uuid import uuid4

import polars as pl
import pytest

from claimloop.actors.introductions import introduction, is_introduced
from claimloop.actors.linking import Quoted, actor_table
from claimloop.actors.profiles import Fact, Profile
from claimloop.actors.wording import in_words
from claimloop.adapters import web
from claimloop.adapters.wikidata import Wikidata
from claimloop.errors import ClaimloopError
from claimloop.state.actors import Actors, pick
from claimloop.state.study import Study

TABLE = """name,aliases,party,positions,religion,from,to
Ida Marsh,Mayor Marsh; Ida K. Marsh,Harbour Party,,Quaker,,2022-05
ida marsh,,Own List,Mayor; Chair,N/A,2022-06-01,
"""


def write_study(folder, service=None, more="", table=None):
    if table:
        (folder / "actors.csv").write_text(table)
        more += '\nfile = "actors.csv"'
    if service:
        more += f'\nwikidata = true\ncontact = "me@example.org"\nendpoint = "{service.url}/w/api.php"'
    (folder / "study.toml").write_text(f'[corpus]\nfiles = "*.txt"\n[statements]\n[actors]\n{more}')
    return folder


def rows(folder, *names, day="2023-01-01", title="mayor"):
    days = dict.fromkeys(names, day and date.fromisoformat(day))
    actors = Actors(Study(folder), {name: Quoted(first, [title]) for name, first in days.items()})
    actors.look_up()
    table = actor_table(days.items(), actors.links())
    return [table.filter(actor=name).row(0, named=True) for name in names]


def choose(folder, name, choice):
    pick(Study(folder), name, choice, "Ada", uuid4().hex)


def test_only_a_name_with_one_bearer_is_linked(service, tmp_path):
    names = ["Ida Marsh", "Dr Ida K. Marsh", "Harbour Party", "Tom Reed", "Marsh", "Ida Mar"]
    found = rows(write_study(tmp_path, service), *names)
    assert [(row["link"], row["name"], row["party"]) for row in found] == [
        ("matched", "Ida Marsh", "Green List"),
        ("matched", "Ida Marsh", "Green List"),
        ("matched", "Harbour Party", "Harbour Party"),
        ("ambiguous", "Tom Reed", None),
        ("ambiguous", "Marsh", None),
        ("not found", "Ida Mar", None),
    ]
    for request in service.requests:
        assert request.query["maxlag"] == "5" and "(me@example.org)" in request.headers["User-Agent"]


@pytest.mark.parametrize(
    ("day", "party", "positions", "description"),
    [
        ("2021-12-31", "Harbour Party", "councillor", None),
        ("2022-05-31", "Harbour Party", None, None),
        ("2022-06-01", "Green List", None, None),
        ("2023-01-01", "Green List", "mayor", "mayor since 2022"),
        (None, None, "mayor", "mayor since 2022"),
    ],
)
def test_attributes_are_those_of_the_day(service, tmp_path, day, party, positions, description):
    (row,) = rows(write_study(tmp_path, service), "Ida Marsh", day=day)
    assert (row["party"], row["positions"], row["description"]) == (party, positions, description)
    assert ("mayor" in row["knowledge"]) == (positions == "mayor")


def test_religion_is_kept_only_if_asked_for_and_nothing_is_fetched_twice(service, tmp_path):
    (row,) = rows(write_study(tmp_path, service), "Ida Marsh")
    (snapshot,) = (tmp_path / "wikidata").iterdir()
    assert row["religion"] is None and "Q401" not in snapshot.read_text()
    snapshot.rename(snapshot.with_name("2020-02-02.json"))
    service.requests.clear()
    assert rows(tmp_path, "Ida Marsh") == [row | {"looked_up_on": date(2020, 2, 2)}] and not service.requests
    (row,) = rows(write_study(tmp_path, service, "religion = true"), "Ida Marsh")
    assert row["religion"] == "Quakers" and "Quakers" in row["knowledge"]


def test_picks_follow_merged_items_and_can_be_withdrawn(service, tmp_path):
    write_study(tmp_path, service)
    service.merged["Q900"] = "Q104"
    picks = {
        "Tom Reed": "Q105",
        "T. Reed": "wiki/q900",
        "Ida Marsh": "none",
        "A": "Q901",
        "B": "Q99999999999",
    }
    for name, choice in picks.items():
        choose(tmp_path, name, choice)
    assert [(row["link"], row["name"]) for row in rows(tmp_path, *picks)] == [
        ("picked", "Tom Reed (Q105)"),
        ("picked", "Tom Reed (Q104)"),
        ("rejected", "Ida Marsh"),
        ("not found", "A"),
        ("not found", "B"),
    ]
    choose(tmp_path, "Tom Reed", None)
    assert rows(tmp_path, "Tom Reed")[0]["link"] == "ambiguous"
    assert b"Reed" not in (tmp_path / "answers.sqlite").read_bytes()
    with pytest.raises(ClaimloopError, match="such as Q42"):
        choose(tmp_path, "Tom Reed", "Q1|Q2")


def test_items_are_fetched_in_batches(service):
    ids = [f"Q{number}" for number in range(1, 121)]
    found = dict(Wikidata(service.url, "me@example.org").entities(ids, "labels", ["en"]))
    assert [*found] == ids and sum(map(bool, found.values())) == 5 and len(service.requests) == 3


def test_it_waits_when_told_and_keeps_its_replies_when_it_gives_up(service, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(web, "pause", lambda attempt, at_least: waits.append(at_least) or 0)
    lag = (200, {"error": {"code": "maxlag"}}, {"Retry-After": "5"})
    service.faults = [lag, (429, b"slow down", {"Retry-After": "30"}), None, *[(503, b"")] * 6]
    with pytest.raises(ClaimloopError, match="stays busy"):
        rows(write_study(tmp_path, service), "Ida Marsh", "Tom Reed")
    assert waits[:2] == [5, 30]
    service.requests.clear()
    assert rows(tmp_path, "Ida Marsh", "Tom Reed")[0]["link"] == "matched"
    assert [request.query["search"] for request in service.requests if "search" in request.query] == [
        "Tom Reed"
    ]


@pytest.mark.parametrize("fault", [(403, b"no"), (200, b"<html>"), (301, b""), (200, {"search": [1]})])
def test_a_reply_that_is_not_wikidatas_is_not_taken_for_an_unknown_name(service, tmp_path, fault):
    service.faults = [fault]
    with pytest.raises(ClaimloopError, match="'endpoint'"):
        rows(write_study(tmp_path, service), "Ida Marsh")
    assert rows(tmp_path, "Ida Marsh")[0]["link"] == "matched"


@pytest.mark.parametrize("name", ["Douglas-Adams", "Q6-Q42-P31"])
def test_recorded_replies(service, tmp_path, shared_data, name):
    def recorded(name):
        return 200, json.loads((shared_data / "formats" / "wikidata" / f"{name}.json").read_bytes())

    write_study(tmp_path, service)
    service.faults = [(200, {"search": [{"id": "Q42", "label": "Douglas Adams"}]})]
    service.faults += [recorded(f"wbgetentities-{name}")]
    service.entities["Q6581097"] = {"id": "Q6581097", "labels": {"en": {"value": "male"}}, "aliases": {}}
    service.entities["Q6625963"] = {"id": "Q6625963", "labels": {"en": {"value": "novelist"}}, "aliases": {}}
    (row,) = rows(tmp_path, "Douglas Adams", day="2000-01-01", title="novelist")
    assert (row["wikidata_id"], row["gender"]) == ("Q42", "male") and "writer" in row["knowledge"]
    assert rows(tmp_path, "Douglas Adams", title="novelist")[0]["link"] == "ambiguous"  # he died in 2001

    for item, reply in {"Q6": "Q6-Q42-P31", "Q7": "bogus", "Q8": "1234567890-missing"}.items():
        service.faults = [recorded(f"wbgetentities-{reply}")]
        assert [*Wikidata(service.url, "me@example.org").entities([item], "info", ["en"])] == [(item, None)]

    service.faults = [recorded("wbsearchentities-abc")]
    for item in (hit["id"] for hit in service.faults[0][1]["search"]):
        service.entities[item] = {"id": item, "claims": {"P159": []}}
    assert rows(tmp_path, "ABC")[0]["link"] == "ambiguous"


def test_the_table_works_offline(tmp_path):
    write_study(tmp_path, table=TABLE)
    before, other = rows(tmp_path, "MAYOR MARSH", "Tom Reed", day="2022-05-31")
    assert (before["name"], before["party"], before["religion"]) == ("Ida Marsh", "Harbour Party", None)
    assert (other["link"], other["knowledge"]) == ("not looked up", None)
    (after,) = rows(tmp_path, "Ms Ida Marsh", day="2022-06-01")
    assert (after["link"], after["party"], after["positions"]) == ("table", "Own List", "Mayor; Chair")


def test_days_may_be_written_as_a_spreadsheet_saves_them(tmp_path):
    write_study(tmp_path, table="Name;Party;From;To\nA;Old;;31/05/2022\nA;New;01/06/2022;\n")
    assert [rows(tmp_path, "A", day=day)[0]["party"] for day in ("2022-05-31", "2022-06-01")] == [
        "Old",
        "New",
    ]


def test_the_table_comes_first_and_wikidata_fills_its_gaps(service, tmp_path):
    write_study(tmp_path, service, table="name,party,wikidata_id\nI. Marsh,Own List,Q101\nTom Reed,Other,\n")
    found = rows(tmp_path, "I. Marsh", "Tom Reed", "Ida Marsh")
    assert [(row["name"], row["party"], row["positions"]) for row in found] == [
        ("I. Marsh", "Own List", "mayor"),
        ("Tom Reed", "Other", None),
        ("I. Marsh", "Own List", "mayor"),
    ]
    assert "Reed" not in str([request.query for request in service.requests])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,party,from\nA,B,01/02/2020", "no clear date"),
        ("name,party,from,to\nA,B,2021,2020", "lies before"),
        ("name,aliases\nA,C\nB,C", "also names A"),
        ("name,party\n,B", "has no name"),
        ("name,wikidata_id\nA,42", "such as Q42"),
        ("name,party,until\nA,B,2020", "Rename it 'to'"),
        ("name,team\nA,B", "no column of attributes"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, table, message):
    with pytest.raises(ClaimloopError, match=message):
        rows(write_study(tmp_path, table=table), "A")


def test_looking_up_needs_the_opt_in_and_a_contact(service, tmp_path):
    write_study(tmp_path, more=f'contact = "me@example.org"\nendpoint = "{service.url}"')
    assert rows(tmp_path, "Ida Marsh")[0]["link"] == "not looked up" and not service.requests
    with pytest.raises(ClaimloopError, match="'contact'"):
        Study(write_study(tmp_path, more="wikidata = true"))


def test_attributes_in_words():
    assert in_words("Ida Marsh") is None
    assert in_words("Ida Marsh", gender="female", party="Green List", occupation=["vet", "poet", "cook"]) == (
        "Ida Marsh (female) belongs to Green List; has worked as vet, poet and cook."
    )


def test_a_namesake_who_cannot_be_the_speaker_is_not_linked(service, tmp_path):
    def year(number):
        return [{"mainsnak": {"datavalue": {"value": {"time": f"{number:+05}-01-01T00:00:00Z"}}}}]

    def bearer(label, **claims):
        item = f"Q{500 + len(service.entities)}"
        service.entities[item] = {"id": item, "labels": {"en": {"value": label}}, "aliases": {}}
        service.entities[item]["claims"] = claims

    human, seat = {key: service.entities["Q101"]["claims"][key] for key in ("P31", "P39")}, {"P159": []}
    bearer("Una Late", **human, P569=year(1950), P570=year(2022))
    bearer("Una Young", **human, P569=year(2006))
    bearer("Una Ancient", **human, P569=year(-60))
    bearer("Old League", **seat, P576=year(1990))
    bearer("Moon Works", **seat, P1080=[])
    bearer("Vane", **seat)
    bearer("Lark", **human)
    bearer("Night Mayor", **human)
    bearer("Una Grown", **human, P569=year(2005), P570=year(2023))
    doubtful = ["Una Late", "Una Young", "Una Ancient", "Old League", "Moon Works", "Mr Vane", "Ms Lark"]
    doubtful, plain = [*doubtful, "the Night Mayor"], ["Vane", "Lark", "Dr Una Grown"]
    links = [row["link"] for row in rows(write_study(tmp_path, service), *doubtful, *plain)]
    assert links == ["ambiguous"] * len(doubtful) + ["matched"] * len(plain)
    choose(tmp_path, "Una Young", "Q101")
    assert rows(tmp_path, "Una Young")[0]["link"] == "picked"


def test_a_living_namesake_is_asked_about(service, tmp_path):
    (row,) = rows(write_study(tmp_path, service), "Ida Marsh", title="shopkeeper")
    assert (row["link"], row["party"], row["wikidata_id"]) == ("ambiguous", None, None)
    service.requests.clear()
    choose(tmp_path, "Ida Marsh", "Q101")
    assert (
        rows(tmp_path, "Ida Marsh", title="shopkeeper")[0]["party"] == "Green List" and not service.requests
    )


@pytest.mark.parametrize(
    ("context", "introduced"),
    [
        ("Prime Minister Dame Ida Marsh said so.", True),
        ("So said the former PM, Ida Marsh.", True),
        ("Ida Marsh, a retired vet, said so.", True),
        ("Ida Marsh (Labour) said so.", True),
        ("Ida Marsh MP said so.", True),
        ("Sen. Ida Marsh said so.", True),
        ("Ida Marsh said that the minister was wrong.", False),
        ("They met the minister. Ida Marsh said so.", False),
        ("Union member Ida Marsh, of the United Kingdom, said so.", False),
        ("Ida Marsh, who has written to the minister, said so.", False),
        ("She said so to the minister ", False),
    ],
)
def test_an_introduction_stands_next_to_the_name(context, introduced):
    offices = ["Prime Minister of the United Kingdom", "member of the 58th Parliament of the United Kingdom"]
    facts = [Fact("positions", office) for office in (*offices, "United States senator")]
    profile = Profile("Ida Marsh", (*facts, Fact("party", "Labour Party"), Fact("occupation", "vet")))
    said = pl.DataFrame({"actor": ["Ida Marsh"], "context": [context]}).select(introduction()).to_series()
    assert is_introduced(profile, said.drop_nulls()) == introduced


def test_a_party_is_over_where_no_value_is_preferred(service, tmp_path):
    marsh = service.entities["Q101"]
    parties = [
        *service.entities["Q104"]["claims"]["P102"],
        {"mainsnak": {"snaktype": "novalue"}, "rank": "preferred"},
    ]
    service.entities["Q101"] = marsh | {"claims": marsh["claims"] | {"P102": parties}}
    (row,) = rows(write_study(tmp_path, service), "Ida Marsh")
    assert (row["link"], row["party"]) == ("matched", None)


def test_mr_reed_is_not_ms_reed(service, tmp_path):
    write_study(tmp_path, service, table="name,aliases,party\nAnn Lee,Ms Lee,Red\nKay,,Blue\n")
    choose(tmp_path, "Mr Reed", "Q104")
    found = rows(tmp_path, "Mr. Reed", "Ms Reed", "Ms Lee", "Mr Lee", "Dr Kay")
    assert [row["party"] for row in found] == ["Harbour Party", None, "Red", None, "Blue"]
