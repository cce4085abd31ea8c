"""An invented town's posts, whose true labels are known, and helpers for studies of them."""

import random
import socket
from datetime import datetime, timedelta

import duckdb
import polars as pl

SMALL_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
SENTENCES = {
    "taxes": [
        "Taxes are far too high in {place}.",
        "We pay too much tax in {place}, and {person} agrees.",
        "The tax burden in {place} is crushing {person}.",
        "{person} cannot afford these excessive taxes any longer.",
        "Local taxes have become unbearably high for {person} and all of {place}.",
    ],
    "buses": [
        "The buses in {place} are always late.",
        "{person} waited an hour again because the bus was late.",
        "No bus to {place} ever arrives on time.",
        "Delayed buses keep {person} standing in {place} every morning.",
    ],
    None: [
        "Taxes are low in {place}, says {person}.",
        "The bus to {place} was right on time for {person}.",
        "{person} baked a plum cake for the fair in {place}.",
        "It rained all afternoon in {place}.",
        "The library in {place} has a new reading room.",
        "{person} won the chess match last night.",
        "A heron was seen by the pond in {place}.",
        "{person} is looking for a used bicycle.",
    ],
}
PLACES = ["the old town", "the harbour district", "the northern suburbs", "the valley", "our village"]
PEOPLE = ["my neighbour", "the baker", "my aunt", "the young teacher", "our plumber", "the florist"]
SETTINGS = f"""\
[study]
period = "week"

[corpus]
files = ["posts/*.csv"]
id = "id"
text = "text"
time = "time"
author = "author"
keep = ["channel"]

[authors]
file = "accounts.csv"
key = "author"

[scoring]
model = "{SMALL_MODEL}"

# The claims of the study.
[claims.taxes]
text = "Taxes are too high."
codebook = "Yes if the writer says so."

[claims.buses]
text = "The buses are late."

[measures.complaints]
any = ["taxes", "buses"]
"""


def posts(count=180, first_day="2021-09-01", days=90, seed=0):
    """`topic` is the claim that a post makes, if any."""
    luck, start, rows = random.Random(seed), datetime.fromisoformat(first_day), []
    for number in range(count):
        (topic,) = luck.choices(list(SENTENCES), [3, 2, 5])
        text = luck.choice(SENTENCES[topic]).format(place=luck.choice(PLACES), person=luck.choice(PEOPLE))
        rows.append(
            {
                "id": str(10**18 + seed * 10**6 + number),
                "time": (start + timedelta(days=days * (number + 0.5) / count)).isoformat(timespec="seconds"),
                "author": f"user{luck.randrange(12)}",
                "channel": luck.choice(["forum", "letter"]),
                "text": text[0].upper() + text[1:],
                "topic": topic,
            }
        )
    return pl.DataFrame(rows, schema=dict.fromkeys(rows[0], pl.String))


def truth(rows):
    """A label file's table."""
    return pl.concat(
        rows.select(
            "id", claim=pl.lit(claim), answer=pl.when(topic=claim).then(pl.lit("yes")).otherwise(pl.lit("no"))
        )
        for claim in ("taxes", "buses")
    )


def write_study(folder, rows=None):
    rows = posts() if rows is None else rows
    (folder / "posts").mkdir(parents=True)
    rows.write_csv(folder / "posts" / "first.csv")
    truth(rows).write_csv(folder / "gold.csv")
    accounts = {"author": [f"user{n}" for n in range(12)], "party": ["green", "blue"] * 6}
    pl.DataFrame(accounts).write_csv(folder / "accounts.csv")
    (folder / "study.toml").write_text(SETTINGS, encoding="utf-8")
    return folder


def edit(study, old, new):
    path = study / "study.toml"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def query(study, sql):
    with duckdb.connect(study / "results" / "study.duckdb", read_only=True) as connection:
        return connection.sql(sql).pl()


def tables(study):
    """Every published table, as rows in a fixed order."""
    names = query(study, "SHOW TABLES")["name"]
    return {name: query(study, f'FROM "{name}" ORDER BY ALL').rows() for name in names}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
