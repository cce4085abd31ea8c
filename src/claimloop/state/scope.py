"""The part of the corpus that the models read: everything, some days, a sample, or a sample of some days."""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Self

from claimloop.adapters.files import write_text
from claimloop.hashing import fingerprint
from claimloop.state.study import Study

if TYPE_CHECKING:
    import polars as pl

UNDATED = "undated"


@dataclass(frozen=True)
class Scope:
    days: list[str] | None = None  # ISO dates, and UNDATED; None is every day, now and later
    sample: int | None = None

    def within(self, days: Iterable[str]) -> list[str]:
        return sorted(days if self.days is None else set(days) & set(self.days))

    def covers_day(self) -> "pl.Expr":
        import polars as pl  # `status` does without it

        day = pl.col("day").cast(pl.String).fill_null(UNDATED)
        return pl.lit(True) if self.days is None else day.is_in(self.days)

    @classmethod
    def load(cls, study: Study) -> Self:
        """The scope of the last run, which the published results have."""
        return cls(**_read(study).get("scope", {}))

    def save(self, study: Study, corpus_days: Collection[str], *, scored: bool = True) -> None:
        """Only days that were `scored` count as done, so that a range can follow a run that was stopped."""
        covered = self.within(corpus_days)
        scope = replace(self, days=None) if len(covered) == len(corpus_days) else self
        done = covered if scored else _done(study)
        note = {"scope": asdict(scope), "basis": _basis(study), "done": [] if self.sample else done}
        write_text(study.work / "scope.json", json.dumps(note))

    def with_earlier_days(self, study: Study) -> Self:
        """Ranges add up, so that a backfill can go in pieces, unless that would score old days anew."""
        if self.days is None or self.sample:
            return self
        return replace(self, days=sorted({*self.days, *_done(study)}))


def _done(study: Study) -> list[str]:
    note = _read(study)
    return note["done"] if note.get("basis") == _basis(study) else []


def _read(study: Study) -> dict:
    try:
        note: dict = json.loads((study.work / "scope.json").read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}
    return note


def _basis(study: Study) -> str:
    settings = study.settings
    corpus = settings.corpus.model_dump(include={"text", "languages", "keywords", "retweets", "split"})
    sought = [hypothesis for subject in settings.subjects.values() for hypothesis in subject.hypotheses]
    return fingerprint(corpus, settings.model, settings.scoring.revision, sorted(sought))
