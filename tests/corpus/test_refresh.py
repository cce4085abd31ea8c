"""Files that change, grow and go, and what a run says about them."""

import os
import threading
import time

import polars as pl
import pytest

import claimloop
from claimloop.adapters import arrivals
from claimloop.adapters.shards import Digest, Shards
from claimloop.errors import ClaimloopError
from claimloop.state import parsing

NAMES = {"files": ["*.csv"], "id": "id", "time": "time"}
HEADER = "id,time,text\n"


def run(study):
    return claimloop.run(study, until="passages")


def test_a_removed_document_leaves_the_results_and_the_shards(save, configure, query):
    save("a.csv", HEADER, "1,2020-10-01,Stays\n2,2020-10-02,Regretted\n3,2020-11-01,Regretted too\n")
    other = save("b.csv", HEADER, "1,2020-10-01,Stays\n4,2020-12-01,Regretted as well\n")
    study = configure(**NAMES)
    assert run(study).exclusions == {"duplicate id": 1}
    save("a.csv", HEADER, "1,2020-10-01,Stays\n")
    other.unlink()
    run(study)
    assert query(study, "SELECT text FROM documents") == [("Stays",)]
    shards = [pl.read_parquet(path) for path in study.rglob("*.parquet")]
    assert {text for shard in shards if "text" in shard.columns for text in shard["text"]} == {"Stays"}


def test_unchanged_rows_follow_changed_authors_and_settings(save, configure, query):
    def run_with(party, **corpus):
        save("people.tsv", f"user\tparty\nann\t{party}\n")
        study = configure(**NAMES, author="user", **corpus)
        with (study / "study.toml").open("a") as file:
            file.write('[authors]\nfile = "people.tsv"\nkey = "user"\n')
        run(study)
        return query(study, "SELECT party, p.text FROM documents JOIN passages p USING (doc_id) ORDER BY 2")

    save("a.csv", "id,time,user,text\n1,2020-10-01,ann,It rains. We stay.\n2,2020-10-01,bob,Rain\n")
    assert run_with("Left") == [("Left", "It rains. We stay."), (None, "Rain")]
    assert run_with("Right", split="sentences") == [
        ("Right", "It rains."),
        (None, "Rain"),
        ("Right", "We stay."),
    ]
    assert run_with("Right", split="sentences", keywords=["rain"]) == [(None, "Rain")]


def test_a_file_saved_a_moment_ago_is_read_and_no_other(save, configure, capsys):
    save("a.csv", HEADER, "1,2020-10-01,Old\n")
    run(study := configure(**NAMES))
    capsys.readouterr()
    os.utime(save("b.csv", HEADER, "2,2020-11-01,New\n"))
    assert run(study).documents == 2
    assert capsys.readouterr().err.splitlines() == ["Reading files: 1 to do", "Filtering rows: 1 to do"]


def test_a_growing_file_keeps_its_earlier_rows_until_it_is_complete(save, configure, query, monkeypatch):
    monkeypatch.setattr(arrivals, "_PATIENCE_SECONDS", 0)
    path, study = save("a.csv", HEADER, "1,2020-10-01,Old\n"), configure(**NAMES | {"files": ["*.csv*"]})
    run(study)
    save("b.csv", HEADER, "2,2020-10-01,Finished\n")
    save("c.csv.crdownload", HEADER, "3,2020-10-01,Half")
    finished = threading.Event()

    def write_slowly():
        with path.open("a", buffering=1) as file:
            while not finished.wait(0.02):
                file.write("4,2020-10-01,Arriving\n")

    os.utime(path)
    (writer := threading.Thread(target=write_slowly)).start()
    try:
        status = run(study)
    finally:
        finished.set()
        writer.join()
    assert query(study, "SELECT text FROM documents") == [("Old",), ("Finished",)]
    assert any("a.csv was still being written" in note for note in status.notes)
    assert not any("being written" in note for note in run(study).notes)
    assert query(study, "SELECT count(*) FROM documents") == [(3,)]


def test_a_file_that_changes_while_it_is_read_is_not_taken(save, configure, monkeypatch):
    path, read_files = save("a.csv", HEADER, "1,2020-10-01,Ha"), parsing.read_files

    def read_then_grow(*arguments):
        yield from read_files(*arguments)
        path.write_text(f"{HEADER}1,2020-10-01,Half no more\n")

    monkeypatch.setattr(parsing, "read_files", read_then_grow)
    with pytest.raises(ClaimloopError, match=r"a\.csv is still being written"):
        run(configure(**NAMES))


def test_a_file_dated_in_the_future_is_not_waited_for_for_ever(save):
    os.utime(path := save("a.csv", HEADER), (time.time() + 10**6,) * 2)
    assert arrivals.still_growing([path], 0.01) == set()


def test_many_exclusions_are_the_first_note_and_strays_are_pointed_out(save, configure, capsys):
    good = (f"{n},2020-10-01,Fine\n" for n in range(6))
    save("a.csv", HEADER, *good, "a,last week,Vague\nb,soon,Vaguer\nc,0,From 1970 \ufffd\n")
    first, *notes = run(configure(**NAMES)).notes
    assert first.startswith("2 of 9 rows (22%) are excluded as 'unreadable time'")
    assert first.endswith("a.csv, row 8: Vague\n  a.csv, row 9: Vaguer")
    early = capsys.readouterr().err
    assert "excluded as 'unreadable time'" in early
    assert "Vague" not in early
    assert any("1970-01-01" in note for note in notes)
    assert any("garbled" in note for note in notes)


def test_near_copies_across_months_are_counted_once_on_request(save, configure, query):
    text = "Tell the council to keep the old bridge open for the whole of this winter"
    save("a.csv", HEADER, f"late,2020-11-01,{text}!\nearly,2020-10-01,{text}\n")
    assert "1 document is a near-copy" in run(configure(**NAMES)).notes[0]
    study = configure(**NAMES, near_copies="drop")
    run(study)
    assert query(study, "SELECT doc_id, reason FROM exclusions") == [("late", "near-copy")]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"keep": ["txt"]}, "no column 'txt'"),
        ({"columns": {"news/*": {"text": "body"}}}, "applies to no file"),
    ],
)
def test_a_name_that_no_file_has_is_refused(save, configure, corpus, message):
    save("a.csv", HEADER, "1,2020-10-01,Text\n")
    with pytest.raises(ClaimloopError, match=message):
        run(configure(**NAMES | corpus))


def test_a_shard_written_in_batches_equals_one_written_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("claimloop.adapters.shards._ROWS", 2)
    frame, shards = pl.DataFrame({"path": list("abcde")}), Shards(tmp_path)
    shards.write("results", "all", frame.iter_slices(1), "inputs", {})
    shards.drop_damaged()
    assert shards.stamp("results").digest == str(Digest().add(frame))
    assert [batch.height for batch in shards.batches("results", ["all"])] == [2, 2, 1]
    assert shards.read("results").equals(frame)
