"""Asking a coder about one claim or viewpoint, for the terminal, label files and the workbench alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import product
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.calibration.consensus import VALUES, votes
from claimloop.calibration.fitting import Calibration, fit
from claimloop.errors import ClaimloopError
from claimloop.hashing import lottery, text_hash
from claimloop.state.excerpts import rows_of
from claimloop.state.items import item_ids
from claimloop.state.kept import kept
from claimloop.state.materials import PASSAGES, Key, Material
from claimloop.state.pilots import keys_of, pilot_of, worth_saving
from claimloop.state.plan import Plan
from claimloop.state.pools import ClaimPool
from claimloop.state.texts import Texts

_BEST_SCORED = 300
_MOST_LABELLED = 20_000


@dataclass(frozen=True)
class Question:
    """Does `document[start_char:end_char]` make the claim? Without a span it is about the whole document."""

    doc_id: str
    start_char: int | None
    end_char: int | None
    document: str
    time: datetime | None

    @property
    def key(self) -> Key:
        return self.doc_id, self.start_char, self.end_char

    @property
    def text(self) -> str:
        return self.document[self.start_char : self.end_char]

    def context(self, chars: int) -> tuple[str, str]:
        """Up to `chars` of the document before and after the span. An ellipsis marks a cut."""
        start, end = self.start_char or 0, self.end_char or len(self.document)
        before, after = self.document[max(start - chars, 0) : start], self.document[end : end + chars]
        if start > chars:
            before = "… " + before.split(" ", 1)[-1]
        if end + chars < len(self.document):
            after = after.rsplit(" ", 1)[0] + " …"
        return before.lstrip(), after.rstrip()

    @classmethod
    def about(cls, texts: Texts, key: Key) -> "Question":
        document = texts.documents.row(by_predicate=pl.col("doc_id") == key[0], named=True)
        return cls(*key, document["text"], document["time"])


class Coding:
    """With `items`, the questions are about whole documents, or a viewpoint's statements, and only those.

    Making one reads the shards and may run the models. After that it reads only new lines of the log.
    """

    def __init__(self, plan: Plan, claim: str, items: Collection[str] | None = None) -> None:
        self.plan, self.study, self.name, self.claim = plan, plan.study, claim, plan.study.subject(claim)
        self.material = material = self.study.material(claim)
        self.method = self.study.settings.calibration.method
        self._reading_log = Lock()
        self._known = {answer.request_id for answer in self.answers()}
        level = "document" if items is not None and material is PASSAGES else self.study.level(claim)
        pilot = pilot_of(plan, claim, level)
        self.pilot_to_save = pilot if worth_saving(plan, pilot, material) else None
        extra = _best_scored(plan, claim) if items is None else _in_scope(plan, material, items)
        self.pool = ClaimPool(plan, claim, level, keys_of(pilot), extra)
        self._fitted = lru_cache(1)(lambda answers: fit(self.method, self.pool.pool, dict(answers)))
        self.askable = ~self.pool.trained_on
        if items is not None:
            self.askable &= np.array([material.item_of(key) in items for key in self.pool.keys], bool)

    def answers(self) -> list[Entry]:
        """The claim's answers as they stand on disk now, other coders' included."""
        with self._reading_log:
            self.study.catch_up()
            return self.study.answers(self.name)

    def is_outdated(self) -> bool:
        """Whether answers have come from elsewhere that only a new `Coding` can place."""
        return self.study.level(self.name) != self.pool.level or any(
            answer.purpose == "calibration"
            and answer.request_id not in self._known
            and answer.key not in self.pool.items
            for answer in self.answers()
        )

    def votes(self, purpose: str) -> dict[int, dict[str, bool | None]]:
        return votes(self.answers(), self.pool.item_of, purpose)

    def verdicts(self) -> dict[int, bool | None]:
        return self.pool.verdicts(self.answers())

    def calibration(self) -> Calibration:
        return self._fitted(tuple(self.verdicts().items()))

    def question(self, item: int) -> Question:
        return Question.about(self.pool.texts, self.pool.keys[item])

    def find(self, key: Key) -> Question | None:
        """A question that was asked earlier, perhaps from another pool. None if the corpus has lost it."""
        if key in self.pool.items:
            return Question.about(self.pool.texts, key)
        texts = Texts(self.plan, [key[0]], self.material)
        spans = texts.passages.select("start_char", "end_char").rows()
        if spans and self.material is PASSAGES:
            spans.append((None, None))
        return Question.about(texts, key) if key[1:] in spans else None

    def record(self, question: Question, values: Mapping[str, str], **details: Any) -> None:
        """Save each coder's value, at once. `details` are further fields of `Entry`."""
        if wrong := set(values.values()) - VALUES.keys():
            raise ClaimloopError(f"An answer is yes, no or unsure, not '{wrong.pop()}'.")
        sample = self.pilot_to_save
        entries = [
            self._entry(
                coder=coder,
                value=value,
                doc_id=question.doc_id,
                start_char=question.start_char,
                end_char=question.end_char,
                text_hash=text_hash(question.text),
                sample=sample.id if sample else None,
                **details,
            )
            for coder, value in values.items()
        ]
        self.study.log.append(entries, sample)

    def last_answer(self, coder: str, purpose: str = "calibration") -> Entry | None:
        own = [a for a in self.answers() if (a.coder, a.purpose) == (coder, purpose)]
        placed = [answer for answer in own if self.pool.item_of(answer) is not None]
        return max(placed, key=lambda answer: answer.revision or 0, default=None)

    def undo(self, coder: str, request_id: str) -> Question | None:
        """Withdraw an answer and give its question. The log keeps both. A second call does nothing."""
        answer = next((answer for answer in self.answers() if answer.request_id == request_id), None)
        if answer is None or (item := self.pool.item_of(answer)) is None:
            return None
        undone = self._entry(
            coder=coder,
            value=None,
            purpose=answer.purpose,
            supersedes=request_id,
            request_id=f"undo-{request_id}",
        )
        self.study.log.append([undone])
        return self.question(item)

    def _entry(self, **fields: Any) -> Entry:
        return Entry(
            task=self.material.task,
            subject=self.name,
            wording=self.claim.text,
            codebook=self.claim.codebook,
            **fields,
        )


def _best_scored(plan: Plan, claim: str) -> list[Key]:
    """A rare claim's matches may be few in the pilot, so the highest scores can be asked about too."""
    material = plan.study.material(claim)
    if not (months := plan.current(material.scores)):
        return []

    def find() -> list[Key]:
        scores = plan.scan(material.scores).filter(claim=claim)
        best = scores.top_k(_BEST_SCORED, by=["logit", "doc_id", "position"]).collect()
        spans = rows_of(plan, material.spans, best["doc_id"]).join(
            best, on=["doc_id", "position"], how="semi"
        )
        return spans.select("doc_id", "start_char", "end_char").rows()

    shards = product([material.scores, material.spans], months)
    return list(map(tuple, kept(plan, f"best-{claim}", shards, find, claim)))


def _in_scope(plan: Plan, material: Material, items: Collection[str]) -> list[Key]:
    covered = pl.col("doc_id").is_in(pl.Series(list(items), dtype=pl.String).implode())
    ids = item_ids(plan, material).filter(covered).collect()["doc_id"]
    return [material.key_of(item) for item in sorted(ids, key=lottery)[:_MOST_LABELLED]]
