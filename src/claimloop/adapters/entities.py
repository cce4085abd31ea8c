"""The named-entity model behind the cache. A sentence that several outlets print is read once."""

import json
from collections.abc import Sequence

from claimloop.adapters.models import CachedModel
from claimloop.hashing import fingerprint


class CachedTagger(CachedModel):
    def entities(self, sentences: Sequence[str]) -> list[list[tuple[int, int, str]]]:
        stored = self._stored(fingerprint("entities", self._identity), sentences)
        return [list(map(tuple, json.loads(found))) for found in stored]

    def _kind(self) -> type:
        from claimloop.statements.tagger import Tagger

        return Tagger
