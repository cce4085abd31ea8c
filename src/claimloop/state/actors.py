"""A study's actors: from its own table, then from coders' picks, then from Wikidata."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Self

import polars as pl

from claimloop.actors.entities import ITEM_ID, PERSON
from claimloop.actors.introductions import introduction, is_introduced
from claimloop.actors.linking import Candidate, Link, Quoted, State, sole_bearer
from claimloop.actors.profiles import ATTRIBUTES, SENSITIVE, Profile, name_key, speaker_key
from claimloop.actors.table import read_actors
from claimloop.adapters.answers import Entry
from claimloop.adapters.directory import Directory
from claimloop.adapters.progress import progress
from claimloop.errors import ClaimloopError
from claimloop.hashing import text_hash
from claimloop.state.plan import Plan
from claimloop.state.study import Study

NOBODY = "none"


def pick(study: Study, name: str, choice: str | None, coder: str, request_id: str) -> None:
    """Record who a name is: an item's id or address, NOBODY, or None to withdraw the last pick."""
    if choice not in (NOBODY, None):
        choice = (choice or "").strip().rpartition("/")[2].upper()
        if not ITEM_ID.fullmatch(choice):
            raise ClaimloopError("That is no id of a Wikidata item. Go back, and give one such as Q42.")
    last = study.picks.get(_hash(name))
    entry = Entry(
        task="actor",
        subject="",
        wording="",
        coder=coder,
        value=choice,
        purpose="link",
        text_hash=_hash(name),
        supersedes=last.request_id if last else None,
        request_id=request_id,
    )
    study.log.append([entry])


class Actors:
    def __init__(self, study: Study, quoted: Mapping[str, Quoted]) -> None:
        self._quoted = quoted
        self._study, settings = study, study.settings.actors
        attributes = [name for name in ATTRIBUTES if name not in SENSITIVE or getattr(settings, name)]
        self._table = read_actors(study.actors_file, attributes) if study.actors_file else {}
        self._by_item = {own.wikidata_id: own for own in self._table.values() if own.wikidata_id}
        self._directory = None
        if settings.wikidata:
            language = settings.language or next(iter(study.settings.corpus.languages), "en")
            self._directory = Directory(settings, language, attributes, study.snapshot_folder)

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """Those of the statements that have been extracted, if any."""
        if not (plan.months and plan.current("statements")):
            return cls(plan.study, {})
        columns = [pl.min("day")]
        if plan.study.settings.actors.wikidata:
            columns.append(introduction().drop_nulls().unique())
        names = plan.scan("statements").group_by("actor").agg(columns).sort("actor").collect()
        return cls(plan.study, {name: Quoted(*told) for name, *told in names.iter_rows()})

    def look_up(self) -> None:
        """Ask Wikidata what the snapshot lacks, if the study opts in. A name in the table is not sent."""
        if not (directory := self._directory):
            return
        unlisted = [name for name in self._quoted if not self._in_table(name)]
        total, note = len(directory.unsearched(unlisted)), self._study.progress_file
        with directory.fetching(), progress("Looking names up in Wikidata", total, note) as advance:
            directory.fetch_names(unlisted, advance)
            chosen = (item for name in self._quoted if (item := self._choice(name)[1]))
            to_check = (bearer.wikidata_id for name in unlisted if (bearer := self._bearer(name)))
            directory.fetch_profiles([*chosen, *to_check])

    def links(self) -> dict[str, Link]:
        return {name: self._link(name) for name in self._quoted}

    def picked(self, name: str) -> Entry | None:
        entry = self._study.picks.get(_hash(name))
        return entry if entry and entry.value else None

    def _in_table(self, name: str) -> Profile | None:
        return self._table.get(speaker_key(name)) or self._table.get(name_key(name))

    def _choice(self, name: str) -> tuple[State, str | None]:
        if own := self._in_table(name):
            return "table", own.wikidata_id
        if self._directory and (entry := self.picked(name)):
            return ("rejected", None) if entry.value == NOBODY else ("picked", entry.value)
        if not (found := self._directory and self._directory.candidates(name)):
            return "not looked up", None
        if (bearer := self._bearer(name)) and self._is_confirmed(name, bearer):
            return "matched", bearer.wikidata_id
        return "ambiguous" if found[0] else "not found", None

    def _bearer(self, name: str) -> Candidate | None:
        candidates, more = (self._directory and self._directory.candidates(name)) or ([], False)
        return None if more else sole_bearer(name, self._quoted[name].first_day, candidates)

    def _is_confirmed(self, name: str, bearer: Candidate) -> bool:
        """Most people are not in Wikidata, so a name alone does not show that the speaker is."""
        if bearer.kind != PERSON:
            return True
        profile = self._directory and self._directory.profile(bearer.wikidata_id)
        return bool(profile and is_introduced(profile, self._quoted[name].introductions))

    def _link(self, name: str) -> Link:
        state, item = self._choice(name)
        own = self._in_table(name)
        if not (directory := self._directory):
            return Link(state, own)
        candidates = [] if own else (directory.candidates(name) or ([], False))[0]
        profile, day = (directory.profile(item), directory.looked_up_on(item)) if item else (None, None)
        if state == "picked" and day and not profile:
            state = "not found"
        if profile:
            own = own or self._listed(profile)
        return Link(state, _merged(own, profile), candidates, date.fromisoformat(day) if day else None)

    def _listed(self, profile: Profile) -> Profile | None:
        """The table's entry on an actor who was found under a name that the table lacks."""
        namesake = self._in_table(profile.name)
        return self._by_item.get(profile.wikidata_id or "") or (
            namesake if namesake and not namesake.wikidata_id else None
        )


def _merged(own: Profile | None, found: Profile | None) -> Profile | None:
    """Wikidata gives the attributes on which the table is silent, if the table names the item."""
    if not (own and own.wikidata_id and found):
        return own or found
    given = {fact.attribute for fact in own.facts}
    added = tuple(fact for fact in found.facts if fact.attribute not in given)
    return replace(own, facts=own.facts + added, wikidata_id=found.wikidata_id)


def _hash(name: str) -> int:
    return text_hash(speaker_key(name))
