"""From a name to one actor, or to none: a wrong party is worse than an unknown one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from claimloop.actors.entities import PERSON
from claimloop.actors.profiles import ATTRIBUTES, SEPARATOR, Profile, honorific_of, name_key
from claimloop.actors.wording import in_words

State = Literal["table", "matched", "picked", "ambiguous", "rejected", "not found", "not looked up"]

SCHEMA = pl.Schema(
    {"actor": pl.String(), "day": pl.Date()}
    | dict.fromkeys(["name", "wikidata_id", "link", *ATTRIBUTES, "knowledge"], pl.String())
    | {"looked_up_on": pl.Date()}
)


@dataclass(frozen=True)
class Candidate:
    """`kind` is None for what is not known to be a person or an organization."""

    wikidata_id: str
    label: str
    description: str | None
    kind: str | None
    years: Sequence[int]  # the first and the last in which it could be quoted


@dataclass(frozen=True)
class Quoted:
    """What the articles tell of a name."""

    first_day: date | None
    introductions: Sequence[str] = ()


@dataclass(frozen=True)
class Link:
    state: State
    profile: Profile | None = None
    candidates: Sequence[Candidate] = ()
    looked_up_on: date | None = None


def sole_bearer(name: str, first_quoted: date | None, candidates: Sequence[Candidate]) -> Candidate | None:
    """The only person or organization of that name, unless the speaker is evidently another."""
    speakers = [candidate for candidate in candidates if candidate.kind]
    if len(speakers) != 1:
        return None
    (speaker,), key, honorific = speakers, name_key(name), honorific_of(name)
    if first_quoted and not speaker.years[0] <= first_quoted.year <= speaker.years[1]:
        return None
    if speaker.kind != PERSON:
        return None if honorific else speaker
    surname_alone = " " not in key and (honorific or key != name_key(speaker.label))
    titled = name.lower().startswith("the ") and not speaker.label.lower().startswith("the ")
    return None if surname_alone or titled else speaker


def actor_table(quoted: Iterable[tuple[str, date | None]], links: dict[str, Link]) -> pl.DataFrame:
    """A row for each name and day."""
    names, rows = _distinct_names(links), []
    for actor, day in quoted:
        link = links[actor]
        profile = link.profile or Profile(actor)
        held = profile.on(day)
        knowledge = in_words(profile.name, former_positions=profile.former_positions(day), **held)
        cells = (SEPARATOR.join(held[attribute]) or None for attribute in ATTRIBUTES)
        rows.append(
            (actor, day, names[actor], profile.wikidata_id, link.state, *cells, knowledge, link.looked_up_on)
        )
    return pl.DataFrame(rows, schema=SCHEMA, orient="row").sort("actor", "day")


def _distinct_names(links: dict[str, Link]) -> dict[str, str]:
    """Two actors of one name must not be counted as one, so a linked one then carries its id."""
    own = {
        actor: (link.profile.name, link.profile.wikidata_id) if link.profile else (actor, None)
        for actor, link in links.items()
    }
    bearers = defaultdict(set)
    for name, item in own.values():
        bearers[name].add(item)
    return {
        actor: f"{name} ({item})" if item and len(bearers[name]) > 1 else name
        for actor, (name, item) in own.items()
    }
