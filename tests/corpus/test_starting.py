"""`init`, and the study that it writes."""

import re

import pytest
from town import edit
from typer.testing import CliRunner

import claimloop
from claimloop.cli.main import app
from claimloop.errors import ClaimloopError
from claimloop.state.study import Study

TEXT = "The council has voted to close the old bridge for the winter"
TWEET = {"id": "1", "author_id": "7", "created_at": "2020-10-01T14:03:00Z", "text": TEXT, "__twarc": {}}


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        (
            "id,thread_id,timestamp,author,subject,body,unix_timestamp",
            "{n},1,2020-10-01 14:03:00,ann,Bridge,{text},1601560980",
            ["body", "id", "unix_timestamp", "author"],
        ),
        (
            "Page Name,User Name,Facebook Id,Page Created,Post Created,Post Created Date,URL,Message",
            "Crier,crier,77,2009-01-01 10:00:00,2020-10-01 14:03:00 EDT,2020-10-01,https://a.example/{n},{text}",
            ["Message", "URL", "Post Created", "Facebook Id"],
        ),
        (
            "id,local_time,timestamp_utc,user_screen_name,text,user_id,user_created_at",
            "{n},2020-10-01T16:03:00,1601560980,ann,{text},7,2009-01-01T10:00:00",
            ["text", "id", "timestamp_utc", "user_id"],
        ),
        ("nr;wann;inhalt", "{n};13.10.2020;{text}", ["inhalt", None, "wann", None]),
    ],
    ids=["4CAT", "CrowdTangle", "minet", "unknown names"],
)
def test_a_tables_columns_are_proposed(save, tmp_path, header, row, expected):
    path = save("a.csv", f"{header}\n", *(row.format(n=n, text=f"{TEXT} {n}") + "\n" for n in range(5)))
    started = claimloop.init(tmp_path / "study", [path])
    assert list(started.columns.values()) == expected
    assert (started.preview.height, started.languages, started.problem) == (3, ["en"], None)
    assert Study(tmp_path / "study").settings.corpus.text == expected[0]


def test_formats_share_a_study_and_init_shows_each(save, tmp_path, query):
    comment = {
        "id": "a1",
        "subreddit": "town",
        "created_utc": 1601560980,
        "author": "max",
        "body": "Sad news",
    }
    files = [
        save("tweets.jsonl", TWEET | {"title": "Not its text"}),
        save("RC_2020-10.json", comment),
        save("news/a.csv", "title,date\nA headline for the day,2020-11-02\n"),
        save("news/b.csv", "date,title\n2020-11-03,Another headline\n"),
        save("letters.csv", "ID;Message;Sender\nx;Dear editor;zoe\n"),
    ]
    given = [*files[:2], tmp_path / "news", files[-1]]
    shown = CliRunner().invoke(app, ["init", str(tmp_path), *map(str, given)]).output
    for line in (
        "tweets.jsonl: Twitter API v2",
        ": Reddit",
        "a.csv and 1 more: table",
        "text = Message",
        "Sad news",
    ):
        assert line in shown
    claimloop.run(tmp_path, until="passages")
    assert query(tmp_path, "SELECT text, author, day::text, subreddit FROM documents ORDER BY text") == [
        ("A headline for the day", None, "2020-11-02", None),
        ("Another headline", None, "2020-11-03", None),
        ("Dear editor", "zoe", None, None),
        ("Sad news", "max", "2020-10-01", "town"),
        (TEXT, "7", "2020-10-01", None),
    ]


def test_text_files_take_date_and_author_from_their_names(save, tmp_path, query):
    save(
        "texts/2020-10-01_hill.txt",
        "Friends, neighbours, all,\nwe meet, at last, here,\nin the rain, again, now.",
    )
    save("texts/2020-11-02_ross.txt", "Café society", encoding="utf-16")
    save("texts/2020-11-03_ross.txt", "")
    claimloop.init(tmp_path, [tmp_path / "texts"])
    status = claimloop.run(tmp_path, until="documents")
    assert status.exclusions == {"empty text": 1}
    assert query(tmp_path, "SELECT doc_id, author, day::text, text[:4], file FROM documents") == [
        ("2020-10-01_hill", "hill", "2020-10-01", "Frie", "texts/2020-10-01_hill.txt"),
        ("2020-11-02_ross", "ross", "2020-11-02", "Café", "texts/2020-11-02_ross.txt"),
    ]


def test_text_files_take_date_and_author_from_a_sheet(save, tmp_path, query):
    save("texts/a/1850.txt", "One speech")
    save("texts/b/1850.txt", "Another speech")
    sheet = "File,Date,Speaker\na/1850.txt,13/01/2020,Hill\nb/1850.txt,02/03/2020,{}\n"
    save("texts/list.csv", sheet.format("Ross"))
    claimloop.init(tmp_path, [tmp_path / "texts"])
    claimloop.run(tmp_path, until="documents")
    save("texts/list.csv", sheet.format("Moss"))
    claimloop.run(tmp_path, until="documents")
    assert query(tmp_path, "SELECT doc_id, author, day::text FROM documents") == [
        ("a/1850", "Hill", "2020-01-13"),
        ("b/1850", "Moss", "2020-03-02"),
    ]


def test_a_number_in_a_name_is_a_year_only_if_the_study_says_so(save, read):
    path = save("hill 1850.txt", "A speech")
    assert read(path)["time"].to_list() == [None]
    assert read(path, file_names="* {time}")["time"][0].year == 1850
    with pytest.raises(ClaimloopError, match="'hill 1850' does not fit"):
        read(path, file_names="{time}_{author}")


def test_what_init_cannot_settle_is_said_and_the_study_still_written(save, tmp_path):
    started = claimloop.init(
        tmp_path, [save("a.csv", f"date,text\n01/02/2020,{TEXT}\n")], ["Yes, it closes."]
    )
    assert "date_order" in started.problem
    assert list(Study(tmp_path).settings.wordings.values()) == ["Yes, it closes."]
    with pytest.raises(ClaimloopError, match="exists already"):
        claimloop.init(tmp_path, [tmp_path / "a.csv"])


def test_a_whole_series_of_files_becomes_a_pattern_and_a_part_of_one_does_not(save, tmp_path):
    days = [save(f"in [new]/posts_2020-10-0{n}.csv", f"text\n{TEXT} {n}\n") for n in range(1, 8)]
    save("in [new]/accounts.csv", "user,party\nann,Blue\n")
    claimloop.init(tmp_path / "whole", days)
    claimloop.init(tmp_path / "part", days[:-1])
    later = save("in [new]/posts_2021-01-01.csv", f"text\n{TEXT}\n")
    assert list(Study(tmp_path / "whole").files.values()) == [*days, later]
    assert list(Study(tmp_path / "part").files.values()) == days[:-1]


def test_the_study_file_names_the_unused_columns_and_its_examples_work(save, tmp_path):
    file = claimloop.init(tmp_path, [save("a.json", [{"text": TEXT, "outlet": "Crier", "a\nb": 1}])]).file
    assert 'such as ["outlet", "a\\nb"]' in file.read_text()
    file.write_text(re.sub(r"^# (?=\[|\w+ = )", "", file.read_text(), flags=re.M))
    edit(tmp_path, "keep = []", 'keep = ["outlet"]')
    edit(tmp_path, '"one_claim", "another_claim"', '"cycle_lanes"')
    assert set(Study(tmp_path).settings.subjects) == {"cycle_lanes", "safety"}
