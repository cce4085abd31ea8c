"""Auditing one claim, measure or viewpoint, for the terminal, label files and the workbench alike."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.answers import Entry, Sample
from claimloop.calibration.consensus import VALUES
from claimloop.errors import ClaimloopError
from claimloop.estimation import sampling
from claimloop.hashing import fingerprint, text_hash
from claimloop.plurals import counted
from claimloop.state.audit_sizes import Size, Stage, offered
from claimloop.state.audits import (
    AUDIT,
    DRAW,
    audit_answers,
    audit_results,
    draw_history,
    drawn_items,
    draws,
    predictions,
    stored_frame,
)
from claimloop.state.coding import Question
from claimloop.state.excerpts import rows_of
from claimloop.state.items import item_ids, matched_items
from claimloop.state.kept import kept
from claimloop.state.materials import PASSAGES, Key
from claimloop.state.plan import Plan
from claimloop.state.texts import Texts


@dataclass(frozen=True)
class Progress:
    size: int  # the drawn documents that the corpus still has; 0 before a draw
    answered: int
    settled: int  # documents drawn so far, less those of a draw that the next one would replace

    @property
    def complete(self) -> bool:
        return 0 < self.size == self.answered


class Auditing:
    """Questions are about whole documents, and tell nothing of scores, strata or matches.

    For a viewpoint, statements and their ids take the place of documents throughout.

    Answering needs current `units`; `sizes` and `draw` need current `matches`. Each call reads the log anew.
    Only `draw` must read the whole corpus.
    """

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.study, self.name = plan, plan.study, name
        settings = self.study.settings
        self.wording = self.study.definition(name)
        self.material = self.study.material(name)
        claims = [claim for own, claim in settings.subjects.items() if own in settings.claims_in(name)]
        self.codebook = " ".join(
            claim.codebook if name in settings.subjects else f"“{claim.text}”: {claim.codebook}"
            for claim in claims
            if claim.codebook
        )
        self._draws: list[Entry] | None = None

    def present(self, items: Collection[str]) -> set[str]:
        """Those of some ids that are within the run's range or sample."""
        documents = items if self.material is PASSAGES else (item.rsplit("#", 1)[0] for item in items)
        # Where both hold the same, runs have indexed the spans already.
        units = rows_of(
            self.plan, self.material.spans if self.plan.is_whole else self.material.units, documents
        )
        keys = units.select("doc_id", "start_char", "end_char").iter_rows()
        return set(map(self.material.item_of, keys)).intersection(items)

    def progress(self) -> Progress:
        answered, basis = self.answered(), self._basis()
        return Progress(
            self._sample.height, len(answered), self._taken(self._draws if basis is None else basis)
        )

    def next_draw(self) -> Stage | None:
        """None while a draw that has answers is unfinished, and when nothing is left."""
        if (basis := self._basis()) is None:
            return None
        if self._outside(basis):
            return "top-up" if basis else "first"
        return "enlargement" if self._framed(basis) > self._taken(basis) else None

    def sizes(self) -> list[Size]:
        """The sizes on offer for the next draw. `draw` takes others too."""
        stage, basis = self._next()
        shards = product([self.material.matches, self.material.units], self.plan.months)
        matches = self._kept("matches", shards, lambda: len(matched_items(self.plan, self.name)))
        matching = matches / max(self._outside([]), 1)
        return offered(stage, self._framed(basis), self._taken(basis), self._outside(basis), matching)

    def draw(self, size: int, coder: str = "") -> None:
        """Draw `size` more documents, and store them with their frame, strata, order and probabilities.

        A draw that has no answer yet is replaced.
        """
        stage, basis = self._next()
        taken = self._taken(basis)
        if size < 1:
            raise ClaimloopError(f"An audit needs at least one answer, not {size}.")
        if stage == "enlargement" and size < min(taken, self._framed(basis) - taken):
            raise ClaimloopError(
                f"The audit of '{self.name}' is complete at {counted(taken, 'answer')}. Adding a few at a "
                "time until the result pleases would spoil its interval, so choose a size of at least "
                f"{2 * taken:,}."
            )
        frame = stored_frame(self.study, self.material, basis)
        planned, more = self._design(stage, frame, size)
        stratum, free = planned["stratum"].to_numpy(), planned["drawn"].is_null().to_numpy()
        luck = np.random.default_rng(abs(text_hash(f"{taken} {self.wording}")))
        picked = sampling.draw(stratum, free, more, luck)
        weight = np.bincount(stratum) / np.maximum(np.bincount(stratum, ~free) + more, 1)
        ids, weights = planned["doc_id"].gather(picked), weight[stratum[picked]].tolist()
        added = BytesIO()
        planned.slice(frame.height).select("doc_id", "stratum").write_parquet(added)
        items = tuple(
            (*self.material.key_of(item), weight) for item, weight in zip(ids, weights, strict=True)
        )
        sample = Sample(AUDIT, self.wording, self.material.item, items)
        earlier = draw_history(self.study, self.name)
        entry = self._entry(
            coder=coder,
            value=None,
            purpose=DRAW,
            sample=sample.id,
            supersedes=earlier[-1].request_id if taken < self._drawn.height else None,
            # Of two coders who draw at once, only one does.
            request_id=fingerprint(DRAW, self.name, self.wording, [entry.request_id for entry in earlier]),
        )
        self.study.log.append([entry], sample, added.getvalue())
        self._outside([*basis, entry], known=0)

    def questions(self) -> list[Question]:
        """The whole sample, in the order of asking."""
        self._refresh()
        return [self._question(doc_id) for doc_id in self._sample["doc_id"]]

    def next_question(self, taken: Collection[Key] = ()) -> Question | None:
        """The first document that nobody has answered; if possible not one of `taken`, on other screens."""
        answered = self.answered()
        waiting = [self.material.key_of(item) for item in self._sample["doc_id"] if item not in answered]
        return self.find(min(waiting, key=lambda key: key in taken)) if waiting else None

    def find(self, key: Key) -> Question | None:
        """The question on a document, if it is in the sample."""
        self._refresh()
        item = self.material.item_of(key)
        return self._question(item) if item in self._sample["doc_id"] else None

    def answers(self) -> list[Entry]:
        """The answers in force on the sample's texts as they are now."""
        self._refresh()
        return [answer for answer in audit_answers(self.study, self.name) if self._texts.holds(answer)]

    def answered(self) -> set[str]:
        return {self.material.item_of(answer.key) for answer in self.answers()}

    def record(self, question: Question, values: Mapping[str, str], **details: Any) -> None:
        """Save each coder's value, at once. `details` are further fields of `Entry`, such as `request_id`."""
        self.record_all([(question, values)], **details)

    def record_all(self, given: Collection[tuple[Question, Mapping[str, str]]], **details: Any) -> None:
        self._refresh()
        drawn, entries = dict(self._sample.select("doc_id", "drawn").iter_rows()), []
        for question, values in given:
            if wrong := set(values.values()) - VALUES.keys():
                raise ClaimloopError(f"An answer is yes, no or unsure, not '{wrong.pop()}'.")
            if (item := self.material.item_of(question.key)) not in drawn or not self._draws:
                raise ClaimloopError(
                    f"'{item}' is not in the audit of '{self.name}'. Ask for a new question."
                )
            about = {
                "purpose": AUDIT,
                "doc_id": question.doc_id,
                "start_char": question.start_char,
                "end_char": question.end_char,
                "text_hash": text_hash(question.text),
                "sample": self._draws[drawn[item] - 1].sample,
            }
            entries += [
                self._entry(coder=who, value=value, **about, **details) for who, value in values.items()
            ]
        self.study.log.append(entries)

    def last_answer(self, coder: str) -> Entry | None:
        own = (answer for answer in self.answers() if answer.coder == coder)
        return max(own, key=lambda answer: answer.revision or 0, default=None)

    def undo(self, coder: str, request_id: str) -> Question | None:
        """Withdraw an answer, once however often this is called, and give its question."""
        for answer in self.answers():
            if answer.request_id == request_id and answer.doc_id:
                undone = {"supersedes": request_id, "request_id": f"undo-{request_id}"}
                self.study.log.append([self._entry(coder=coder, value=None, purpose=AUDIT, **undone)])
                return self.find(answer.key)
        return None

    def _question(self, item: str) -> Question:
        return Question.about(self._texts, self.material.key_of(item))

    def _refresh(self) -> None:
        self.study.catch_up()
        if (drawn := draws(self.study, self.name)) != self._draws:
            self._drawn = drawn_items(self.study, self.material, drawn)
            present = pl.Series(list(self.present(self._drawn["doc_id"].to_list())), dtype=pl.String)
            self._sample = self._drawn.filter(pl.col("doc_id").is_in(present.implode()))
            ids = (self.material.key_of(item)[0] for item in self._sample["doc_id"])
            self._texts = Texts(self.plan, ids, self.material)
            self._draws = drawn

    def _basis(self) -> list[Entry] | None:
        """The draws that the next one adds to: all, or all but a last one without answers.

        None while a draw that has answers is unfinished.
        """
        answered, drawn = self.answered(), self._draws or []
        if not (waiting := set(self._sample["doc_id"]) - answered):
            return drawn
        # Answers outside the last run's range or sample are out of sight, but they hold their draw in place.
        begun = any(answer.sample == drawn[-1].sample for answer in audit_answers(self.study, self.name))
        last = set(self._sample.filter(drawn=len(drawn))["doc_id"])
        return drawn[:-1] if waiting == last and not begun else None

    def _next(self) -> tuple[Stage, list[Entry]]:
        """The kind of the next draw, and the draws that it adds to."""
        if (basis := self._basis()) is None or (stage := self.next_draw()) is None:
            why = "Finish it first" if basis is None else f"No {self.material.item} is left to draw"
            raise ClaimloopError(
                f"The audit of '{self.name}' has its size of {self._sample.height:,}. {why}."
            )
        if self.plan.stale(self.material.matches):
            raise ClaimloopError(
                f"An audit is drawn from the matches. Run `claimloop run {self.study.root}` first."
            )
        return stage, basis

    def _taken(self, drawn: list[Entry] | None) -> int:
        return self._drawn.filter(pl.col("drawn") <= len(drawn or ())).height

    def _framed(self, drawn: list[Entry]) -> int:
        """The items that the draws could take, whether or not the corpus still has them."""

        def count() -> int:
            stored = (BytesIO(self.study.log.frame(draw.sample or "")) for draw in drawn)
            return sum(pl.scan_parquet(frame).select(pl.len()).collect().item() for frame in stored)

        return self._kept(f"framed{len(drawn)}", [], count, drawn) if drawn else 0

    def _outside(self, drawn: list[Entry], known: int | None = None) -> int:
        """The items that none of the draws could take. A run counts them for a complete audit."""

        def count() -> int:
            if not drawn and self.material is PASSAGES:
                return self.plan.scan("units").select((pl.col("position") == 0).sum()).collect().item()
            if drawn and drawn == self._draws and self.plan.current(self.material.prevalence):
                audits = audit_results(self.plan, self.material)["audits"].collect()
                if (own := audits.filter(claim=self.name, complete=True, size=self._sample.height)).height:
                    return own["unaudited"].item()
            frame = stored_frame(self.study, self.material, drawn).lazy()
            outside = item_ids(self.plan, self.material).join(frame, on="doc_id", how="anti")
            return outside.select(pl.len()).collect().item()

        shards = product([self.material.units], self.plan.current(self.material.units))
        return self._kept(f"outside{len(drawn)}", shards, count if known is None else lambda: known, drawn)

    def _kept(
        self,
        what: str,
        shards: Iterable[tuple[str, str]],
        make: Callable[[], int],
        drawn: Iterable[Entry] = (),
    ) -> int:
        return kept(
            self.plan, f"audit-{what}-{self.name}", shards, make, self.name, [draw.sample for draw in drawn]
        )

    @cached_property
    def _predictions(self) -> pl.DataFrame:
        found = predictions(self.plan, self.name)
        return found.with_columns(chance=sampling.guess(found["match"].to_numpy(), found["value"].to_numpy()))

    def _design(self, stage: Stage, frame: pl.DataFrame, size: int) -> tuple[pl.DataFrame, np.ndarray]:
        """The frame after a draw of `size`, and what each stratum gives to that draw.

        A top-up takes new documents only, in strata of their own. An enlargement may also take documents that
        are absent now, so that their chance is the same should they come back.
        """
        old = frame.join(self._predictions, on="doc_id", how="left", maintain_order="left").with_columns(
            pl.col("match").fill_null(False), pl.col("chance").fill_null(strategy="mean")
        )
        source, skipped = old, 0
        if stage != "enlargement":
            new = self._predictions.join(frame, on="doc_id", how="anti", maintain_order="left")
            skipped = old["stratum"].n_unique()
            strata = sampling.stratify(new["match"].to_numpy(), new["value"].to_numpy(), size)
            source = new.with_columns(stratum=strata + skipped, drawn=pl.lit(None, pl.Int64))
        stratum = source["stratum"].to_numpy() - skipped
        taken = np.bincount(stratum, source["drawn"].is_not_null().to_numpy()).astype(np.int64)
        more = sampling.allocate(
            stratum, source["match"].to_numpy(), source["chance"].to_numpy(), size, taken
        )
        planned = old if stage == "enlargement" else pl.concat([old, source], how="diagonal")
        return planned.with_columns(pl.col("chance").fill_null(0.5)), np.pad(more, (skipped, 0))

    def _entry(self, **fields: Any) -> Entry:
        return Entry(
            task=self.material.audit_task,
            subject=self.name,
            wording=self.wording,
            codebook=self.codebook,
            **fields,
        )
