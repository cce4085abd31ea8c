"""A few documents and their passages or statements, in memory."""

from collections.abc import Iterable, Sequence

import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.hashing import text_hash
from claimloop.state.excerpts import rows_of
from claimloop.state.materials import MATERIALS, PASSAGES, Key, Material
from claimloop.state.plan import Plan


class Texts:
    def __init__(self, plan: Plan, doc_ids: Iterable[str | None], material: Material = PASSAGES) -> None:
        self.material = material
        ids = set(doc_ids)
        documents = rows_of(plan, "documents", ids).filter(pl.col("reason").is_null())
        self.documents = documents.select("doc_id", "time", "author", "language", "text")
        self.passages = rows_of(plan, material.spans, ids).sort("doc_id", "position")
        self._text = dict(self.documents.select("doc_id", "text").iter_rows())
        spans = self.passages.select("doc_id", "start_char", "end_char").iter_rows()
        self._positions = dict(zip(spans, self.passages["position"], strict=True))

    def text(self, doc_id: str, start_char: int | None = None, end_char: int | None = None) -> str:
        text: str = self._text[doc_id]
        return text[start_char:end_char]

    def item_hash(self, key: Key) -> int:
        """Of the text of the item that a span counts towards."""
        return text_hash(self.text(*self.material.key_of(self.material.item_of(key))))

    def position(self, answer: Entry) -> int | None:
        return self._positions.get(answer.key)

    def holds(self, answer: Entry) -> bool:
        """Whether the text that was answered is still in the corpus. If not, the answer is set aside."""
        if answer.doc_id is None or answer.doc_id not in self._text:
            return False
        if answer.start_char is not None and self.position(answer) is None:
            return False
        return answer.text_hash == text_hash(self.text(*answer.key))


def texts_of(plan: Plan, entries: Sequence[Entry]) -> dict[Material, Texts]:
    """The entries' documents, in each material that is in place."""
    ids = [entry.doc_id for entry in entries]
    return {material: Texts(plan, ids, material) for material in MATERIALS if plan.current(material.spans)}
