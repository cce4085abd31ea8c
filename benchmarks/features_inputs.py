"""What the features are timed on: parts of the public corpora that no step was profiled on."""

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from stand_in import makes

CLAIMS = {"vote": "Vote early.", "mask": "Wear a mask.", "relief": "Pass relief."}
SMALL_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
TWEET_STUDY = """\
[corpus]
files = "tweets/*.json"
id = "id"
text = "text"
time = "time"
author = "user_id"
languages = ["en"]
""" + "".join(f'[claims.{name}]\ntext = "{text}"\n' for name, text in CLAIMS.items())
NEWS_STUDY = """\
[corpus]
files = "../articles.csv"
id = "id"
keep = ["outlet"]
[statements]
[viewpoints.stricter]
definition = "Borders should be stricter."
claims = ["Stop the boats."]
"""
TUNING_STUDY = f"""\
[corpus]
files = "../paragraphs.csv"
id = "id"
retweets = "keep"
split = "never"
[scoring]
model = "{SMALL_NLI}"
[claims.climate_concern]
text = "People worry about the climate."
"""


@dataclass(frozen=True)
class Size:
    tweets: int
    sampled: int  # passages for discovery
    sentences: int
    labels: int
    posts: int
    pairs: int
    articles: int
    explained: int


SIZES = {
    "small": Size(
        tweets=1_000, sampled=100, sentences=20, labels=60, posts=20, pairs=10, articles=1, explained=1
    ),
    "large": Size(
        tweets=40_000,
        sampled=600,
        sentences=1_000,
        labels=240,
        posts=2_000,
        pairs=30,
        articles=6,
        explained=5,
    ),
}


def write_inputs(data: Path, size: Size, folder: Path) -> set[tuple[str, str]]:
    """Fill a new folder. Returns the ids and claims of the tweets' yes labels."""
    days = [
        json.loads(gzip.decompress(path.read_bytes())) for path in sorted(data.glob("congress/*.gz"))[-15:]
    ]
    step = max(sum(map(len, days)) // size.tweets, 1)
    (tweets := folder / "tweets" / "tweets").mkdir(parents=True)
    for number, day in enumerate(days):
        path = folder / "next-day.json" if day is days[-1] else tweets / f"{number:02}.json"
        path.write_text(json.dumps(day[::step]))
    labels = [
        (tweet["id"], name, makes(tweet["text"], claim))
        for day in days
        for tweet in day[::step]
        for name, claim in CLAIMS.items()
    ]
    labelled = pl.DataFrame(labels, schema=["id", "claim", "answer"], orient="row")
    labelled.unique(["id", "claim"], maintain_order=True).write_csv(folder / "labels.csv")
    for name, source, rows in [
        ("sentences", "sentence-types/debates-en.csv", size.sentences),
        ("typed", "sentence-types/news-en.csv", size.labels),
        ("posts", "normalization/posts-en.csv", size.posts),
        ("pairs", "normalization/posts-en.csv", size.pairs),
        ("articles", "immigration/articles.csv", size.articles),
        ("paragraphs", "labelled/climate/corpus.csv", size.labels),
        ("gold", "labelled/climate/gold.csv", size.labels),
    ]:
        table = pl.read_csv(data / source, infer_schema=False).tail(rows)
        renamed = {"reference": "normalized"} if name == "pairs" else {}
        table.rename(renamed).write_csv(folder / f"{name}.csv")
    for name, settings in {"tweets": TWEET_STUDY, "news": NEWS_STUDY, "tuning": TUNING_STUDY}.items():
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "study.toml").write_text(settings)
    return {(doc_id, claim) for doc_id, claim, yes in labels if yes}


def add_day(folder: Path) -> None:
    (folder / "next-day.json").rename(folder / "tweets" / "tweets" / "next.json")


def fill_packet(folder: Path) -> None:
    """As the packet's page does, for a coder who says no to everything."""
    packet = json.loads(re.search(r'id="packet">(.*?)</script>', (folder / "packet.html").read_text())[1])
    answers = [
        {"asked": question["asked"], "value": "no", "at": "2020-11-01T00:00:00Z"}
        for question in packet["questions"]
    ]
    returned = {"format": packet["format"], "coder": packet["coder"], "answers": answers}
    (folder / "returned.json").write_text(json.dumps(returned))
