"""Asking a coder about one claim. The terminal, label files and the workbench all go through here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.calibration.consensus import VALUES
from claimloop.calibration.fitting import Calibration, fit, next_question
from claimloop.errors import ClaimloopError
from claimloop.hashing import lottery, text_hash
from claimloop.state.pilots import keys_of, pilot_of, worth_saving
from claimloop.state.plan import Plan
from claimloop.state.pools import ClaimPool, Key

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


class Coding:
    """With `documents`, the questions are about whole documents, and only about those."""

    def __init__(self, plan: Plan, claim: str, documents: Collection[str] | None = None) -> None:
        self.study, self.name, self.claim = plan.study, claim, plan.study.claim(claim)
        self.method = self.study.settings.calibration.method
        level = self.study.level(claim) if documents is None else "document"
        pilot = pilot_of(plan, claim, level)
        self._pilot_to_save = pilot if worth_saving(plan, pilot) else None
        extra = _best_scored(plan, claim) if documents is None else _in_scope(plan, documents)
        self.pool = ClaimPool(plan, claim, level, keys_of(pilot), extra)
        self.askable = ~self.pool.trained_on
        if documents is not None:
            self.askable &= np.array([key[0] in documents for key in self.pool.keys], bool)

    def answers(self) -> list[Entry]:
        """The claim's answers as they stand on disk now, other coders' included."""
        self.study.entries = self.study.log.entries()
        return self.study.answers(self.name)

    def verdicts(self) -> dict[int, bool | None]:
        return self.pool.verdicts(self.answers())

    def calibration(self) -> Calibration:
        return fit(self.method, self.pool.pool, self.verdicts())

    def next_question(self) -> Question | None:
        item = next_question(self.method, self.pool.pool, self.verdicts(), self.askable)
        return None if item is None else self.question(item)

    def question(self, item: int) -> Question:
        doc_id, start_char, end_char = self.pool.keys[item]
        document = self.pool.texts.documents.row(by_predicate=pl.col("doc_id") == doc_id, named=True)
        return Question(doc_id, start_char, end_char, document["text"], document["time"])

    def record(self, question: Question, values: Mapping[str, str], **details: Any) -> None:
        """Save each coder's value, at once. `details` are further fields of `Entry`."""
        if wrong := set(values.values()) - VALUES.keys():
            raise ClaimloopError(f"An answer is yes, no or unsure, not '{wrong.pop()}'.")
        sample = self._pilot_to_save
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

    def undo(self, coder: str, **details: Any) -> Question | None:
        """Withdraw the coder's last answer, and give its question. The log keeps both."""
        own = [a for a in self.answers() if a.coder == coder and self.pool.item_of(a) is not None]
        if not own:
            return None
        last = max(own, key=lambda answer: answer.revision or 0)
        undone = self._entry(
            coder=coder, value=None, purpose=last.purpose, supersedes=last.request_id, **details
        )
        self.study.log.append([undone])
        item = self.pool.item_of(last)
        return None if item is None else self.question(item)

    def _entry(self, **fields: Any) -> Entry:
        return Entry(subject=self.name, wording=self.claim.text, codebook=self.claim.codebook, **fields)


def _best_scored(plan: Plan, claim: str) -> list[Key]:
    """A rare claim's matches may be few in the pilot, so the corpus's highest scores can be asked about too."""
    if not plan.current("scores"):
        return []
    scores = plan.scan("scores").filter(pl.col("claim") == claim)
    best = scores.top_k(_BEST_SCORED, by=["logit", "doc_id", "position"])
    spans = plan.scan("units").join(best, on=["doc_id", "position"], how="semi")
    return spans.select("doc_id", "start_char", "end_char").collect().rows()


def _in_scope(plan: Plan, documents: Collection[str]) -> list[Key]:
    covered = pl.col("doc_id").is_in(pl.Series(list(documents), dtype=pl.String).implode())
    ids = plan.scan("units").filter(covered).select("doc_id").unique().collect()["doc_id"]
    return [(doc_id, None, None) for doc_id in sorted(ids, key=lottery)[:_MOST_LABELLED]]
