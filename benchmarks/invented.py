"""Invented posts, one file a day, with twelve claims planted in them."""

from datetime import date, datetime, time, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl


def _words(listed: str) -> list[str]:
    return [word.replace("_", " ") for word in listed.split()]


FIRST_DAY = date(2020, 1, 1)
AUTHORS = 200_000
THINGS = [
    "airport",
    "bypass",
    "harbour",
    "hospital",
    "library",
    "lottery",
    "museum",
    "quarry",
    "railway",
    "reservoir",
    "stadium",
    "tramway",
]
VERDICTS = ["dangerous", "dangerous", "wonderful", "unfinished"]
CLAIMS = {thing: f"The {thing} is dangerous." for thing in THINGS}

_WHO = _words("""
    baker teacher plumber mayor nurse vicar pilot farmer dentist student painter butcher lawyer gardener
    driver neighbour cousin landlord chemist tailor singer miner sailor banker porter waiter builder
""")
_DID = _words("""
    bought painted repaired dropped borrowed forgot photographed carried measured ordered washed
    returned discovered wrapped counted delivered polished traded described collected opened weighed
""")
_KIND = _words("""
    yellow heavy broken ancient wooden little expensive curious muddy shiny second crooked foreign
    purple narrow frozen golden plastic empty famous secret spare
""")
_WHAT = _words("""
    bicycle ladder kettle violin basket lantern carpet mirror wheelbarrow telescope umbrella suitcase
    clock blanket hammer teapot saddle cabinet compass bucket parcel candle trumpet jacket notebook
    anchor
""")
_WHEN = _words("""
    this_morning last_night before_breakfast after_the_storm during_the_match on_the_way_home
    at_the_market behind_the_school without_a_word for_the_first_time in_a_great_hurry near_the_river
    by_mistake
""")
_OPENINGS = [
    "I think that",
    "Everyone knows that",
    "Let me be clear,",
    "It turns out that",
    "They agree that",
]
_GERMAN = "Heute war ich mit meinen Kindern im Wald spazieren, und danach haben wir Kuchen gegessen. #"
_TAGS = pl.Series(["".join(parts) for parts in product(map("".join, product("bdklmnrt", "aeio")), repeat=3)])

SETTINGS = """\
[corpus]
files = "posts/*.jsonl"
text = "text"
id = "id"
time = "time"
author = "author"
keep = ["region"]
languages = ["en"]
""" + "".join(f'\n[claims.{name}]\ntext = "{text}"\n' for name, text in CLAIMS.items())


def posts(day: int, count: int) -> pl.DataFrame:
    """A quarter speak of a claim's subject. A few are retweets, German, or copies of a text or a row."""
    chance = np.random.default_rng(day)

    def any_of(words: list[str] | pl.Series) -> pl.Series:
        return pl.Series(words).gather(chance.integers(len(words), size=count))

    def event() -> pl.Expr:
        return pl.format("The {} {} the {} {} {}.", *map(any_of, (_WHO, _DID, _KIND, _WHAT, _WHEN)))

    def one_in(many: int) -> pl.Series:
        return pl.Series(chance.integers(many, size=count) == 0)

    opinion = pl.format("{} the {} is {}.", *map(any_of, (_OPENINGS, THINGS, VERDICTS)))
    text, tag = pl.col("text"), any_of(_TAGS)
    author = pl.Series((AUTHORS * chance.random(count) ** 3).astype(np.int64))
    midnight = datetime.combine(FIRST_DAY + timedelta(day), time())
    rows = pl.select(
        id=(10**18 + day * 10**9 + pl.int_range(count)).cast(pl.String),
        time=midnight + pl.duration(seconds=pl.int_range(count) * 86400 // count),
        author=pl.format("account{}", author),
        region=pl.format("region {}", author % 8),
        text=pl.format(
            "{} {} {} #{}", event(), pl.when(one_in(4)).then(opinion).otherwise(event()), event(), tag
        ),
    ).with_columns(
        text=pl.when(one_in(50))
        .then(pl.lit(_GERMAN) + tag)
        .when(one_in(30))
        .then("RT @somebody: " + text)
        .when(one_in(30))
        .then(text.shuffle(day))
        .otherwise(text)
    )
    return pl.concat([rows, rows.filter(one_in(200))])


def write_day(study: Path, day: int, count: int) -> None:
    (study / "posts").mkdir(parents=True, exist_ok=True)
    posts(day, count).write_ndjson(study / "posts" / f"{FIRST_DAY + timedelta(day)}.jsonl")
