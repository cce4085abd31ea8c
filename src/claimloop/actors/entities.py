"""Wikidata's replies, cut down to what a study keeps, and read as profiles."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import MAXYEAR, MINYEAR, date
from typing import Any

from claimloop.actors.profiles import Fact, Profile, days_of, name_key

ITEM_ID = re.compile(r"Q[1-9]\d{0,11}")
PROPERTIES = {
    "gender": "P21",
    "occupation": "P106",
    "positions": "P39",
    "party": "P102",
    "religion": "P140",
    "ideology": "P1142",
}
PERSON, ORGANIZATION = "person", "organization"

_INSTANCE_OF, _HUMAN, _PARTY = "P31", "Q5", "Q7278"
_START, _END, _POINT_IN_TIME = "P580", "P582", "P585"
# Seat, legal form, chair, chief executive, parent, head's office, employees and members: what organizations
# have. Their classes are too many to list.
_OF_ORGANIZATIONS = ("P159", "P1454", "P488", "P169", "P749", "P2388", "P1128", "P2124")
_FICTIONAL_ORGANIZATION, _FICTIONAL_UNIVERSE = "Q14623646", "P1080"
_BORN, _DIED, _FOUNDED, _DISSOLVED = "P569", "P570", "P571", "P576"
_ADULT, _OLDEST = 18, 120
_YEAR, _DAY = 9, 11  # precisions of a time

Entity = dict[str, Any]


def hits_of(reply: dict[str, Any], name: str) -> dict[str, Any]:
    """Of a search, the items that bear the very name. A search also finds whatever begins with it."""
    hits, key = reply["search"], name_key(name)
    ids = [
        hit["id"]
        for hit in hits
        for names in [[hit.get("label", ""), hit.get("match", {}).get("text", ""), *hit.get("aliases", ())]]
        if ITEM_ID.fullmatch(hit["id"]) and key in map(name_key, names)
    ]
    return {"ids": ids, "more": "search-continue" in reply and bool(ids) and hits[-1]["id"] == ids[-1]}


def label_of(raw: dict[str, Any], languages: Sequence[str], kind: str = "labels") -> str | None:
    terms = raw.get(kind) or {}
    return next((terms[language]["value"] for language in languages if language in terms), None)


def entity_of(raw: dict[str, Any], languages: Sequence[str], attributes: Sequence[str]) -> Entity:
    claims = raw.get("claims") or {}
    classes = {_item(claim) for claim in claims.get(_INSTANCE_OF, ())}
    organization = _PARTY in classes or any(name in claims for name in _OF_ORGANIZATIONS)
    organization &= not (_FICTIONAL_ORGANIZATION in classes or _FICTIONAL_UNIVERSE in claims)
    return {
        "id": raw["id"],
        "revision": raw.get("lastrevid"),
        "label": label_of(raw, languages),
        "description": label_of(raw, languages, "descriptions"),
        "kind": PERSON if _HUMAN in classes else ORGANIZATION if organization else None,
        "years": _years(claims, _HUMAN in classes),
        "is_party": _PARTY in classes,
        "facts": {
            attribute: _all_facts(claims.get(name, ()))
            for attribute, name in PROPERTIES.items()
            if attribute in attributes
        },
    }


def values_of(entity: Entity, attributes: Sequence[str]) -> list[str]:
    """The items whose labels a profile needs."""
    return [fact["item"] for name in attributes for fact in entity["facts"].get(name, ())]


def profile_of(entity: Entity, attributes: Sequence[str], label: Callable[[str], str | None]) -> Profile:
    name = entity["label"] or entity["id"]
    facts = [
        Fact(attribute, label(fact["item"]) or fact["item"], *_dates(fact), fact["preferred"])
        for attribute in attributes
        for fact in entity["facts"].get(attribute, ())
    ]
    facts.sort(key=lambda fact: (fact.start or date.min, fact.preferred), reverse=True)
    if entity["is_party"]:
        facts.append(Fact("party", name))
    if description := entity["description"]:
        # A description has no dates of its own, but one that names a year was not true until that was over.
        years = [int(year) for year in re.findall(r"\b(?:1\d|20)\d\d\b", description)]
        facts.append(Fact("description", description, date(max(years) + 1, 1, 1) if years else None))
    return Profile(name, tuple(facts), entity["id"])


def _years(claims: dict[str, Any], person: bool) -> list[int]:
    """The first and the last year in which the news could quote it: a person's as an adult."""

    def years(name: str) -> list[int]:
        kept = (claim for claim in claims.get(name, ()) if claim.get("rank") != "deprecated")
        times = (claim["mainsnak"].get("datavalue", {}).get("value", {}) for claim in kept)
        return [int(found[0]) for time in times if (found := re.match(r"[+-]\d+", time.get("time", "")))]

    starts = [year + _ADULT for year in years(_BORN)] if person else years(_FOUNDED)
    ends = years(_DIED) or [year + _OLDEST for year in years(_BORN)] if person else years(_DISSOLVED)
    return [min(starts, default=MINYEAR), max(ends, default=MAXYEAR)]


def _dates(fact: dict[str, Any]) -> tuple[date | None, date | None]:
    start, end = (date.fromisoformat(fact[key]) if fact[key] else None for key in ("start", "end"))
    return start, end


def _item(claim: dict[str, Any]) -> str | None:
    """None for 'no value', 'unknown value' and a statement that is marked as wrong."""
    value = claim["mainsnak"].get("datavalue", {}).get("value")
    if claim.get("rank") == "deprecated" or not isinstance(value, dict):
        return None
    return value.get("id") or f"Q{value['numeric-id']}"


def _all_facts(claims: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Where 'no value' is preferred, a value without an end has ended, and nobody knows when."""
    ended = any(c.get("rank") == "preferred" and c["mainsnak"].get("snaktype") == "novalue" for c in claims)
    return [fact for claim in claims for fact in _facts(claim) if fact["end"] or not ended]


def _facts(claim: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Several starts or ends on one statement are several terms."""
    if not (item := _item(claim)):
        return
    qualifiers = claim.get("qualifiers") or {}
    starts, ends = (
        [snak for snak in qualifiers.get(name, ()) if snak["snaktype"] != "novalue"]
        for name in (_START, _END)
    )
    if not (starts or ends):
        starts = ends = qualifiers.get(_POINT_IN_TIME, [])
    firsts = sorted(days[0] for snak in starts if (days := _days(snak)))
    lasts = sorted(days[1] if (days := _days(snak)) else date.min for snak in ends)
    for first in firsts or [date.min]:
        last = next((day for day in lasts if day >= first), None)
        last = last or (date.min if date.min in lasts else None)
        dates = {"start": first.isoformat() if firsts else None, "end": last and last.isoformat()}
        yield {"item": item, **dates, "preferred": claim.get("rank") == "preferred"}


def _days(snak: dict[str, Any]) -> tuple[date, date] | None:
    """The first and last day that a time may mean. None if it is unknown, or vaguer than a year."""
    value = snak.get("datavalue", {}).get("value", {})
    found = re.match(r"\+(\d+)-(\d\d)-(\d\d)", value.get("time", ""))
    if not found or value["precision"] < _YEAR:
        return None
    try:
        return days_of(*[int(part) for part in found.groups()][: min(value["precision"], _DAY) - _YEAR + 1])
    except ValueError:
        return None
