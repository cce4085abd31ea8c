"""Discovery in a study: its passages and its models, handed to the library."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import polars as pl

from claimloop.adapters.models import Advance
from claimloop.adapters.progress import progress
from claimloop.corpus.languages import UNDETERMINED
from claimloop.corpus.tables import read_cells
from claimloop.discovery.drafting import with_clauses
from claimloop.discovery.fact_checks import checks_of
from claimloop.discovery.judging import Judge, Pair
from claimloop.discovery.proposing import Proposal, propose
from claimloop.discovery.sampling import draw, with_latest
from claimloop.discovery.sentences import FEWEST_AUTHORS, Sentences, sentences_of
from claimloop.discovery.summarizing import summaries
from claimloop.discovery.trends import Shares
from claimloop.errors import ClaimloopError, suggest
from claimloop.estimation.calendar import period_of
from claimloop.hashing import lottery
from claimloop.sentence_types.scheme import TYPES
from claimloop.settings import MAX_CLAIM_CHARS
from claimloop.state.candidates import (
    TABLE,
    Candidate,
    Discovery,
    Example,
    FactCheck,
    Options,
    corpus_version,
)
from claimloop.state.counts import period_in_use
from claimloop.state.pilots import embedded
from claimloop.state.plan import Plan
from claimloop.state.reading import sources
from claimloop.state.sentence_types import known_language
from claimloop.state.study import Study

MOST_FACT_CHECKS = 100_000
_EXAMPLES = 4
_KEY = ["doc_id", "position"]
_WIDER, _CLAUSES, _MOST_WIDENED = 7, 3, 15_000  # passages and clauses for each sampled passage, up to so many
_FACT_CHECK_COLUMNS = {
    "claim": ("claim", "claimReviewed", "claim_text", "statement", "text"),
    "verdict": ("verdict", "rating", "reviewRating.alternateName", "textualRating", "label"),
    "url": ("url", "link"),
}


class StudyModels:
    """Implements `discovery.judging.Models`."""

    def __init__(self, study: Study) -> None:
        self.study = study

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        return embedded(self.study, list(texts)) if len(texts) > 1000 else self.study.embedder.vectors(texts)

    def logits(self, pairs: Sequence[Pair]) -> np.ndarray:
        return self.study.scorer.of_pairs(pairs)

    def state_something(self, wordings: Sequence[str], languages: Sequence[str]) -> list[bool]:
        """English wordings have passed the rules of `clauses`, and need no further model."""
        typer = self.study.typer
        typed = {
            wording: code
            for wording, code in zip(wordings, languages, strict=True)
            if code != "en" and code in (*typer.languages, UNDETERMINED)
        }
        types = typer.probabilities(list(typed), list(typed.values())).argmax(axis=1)
        empty = {wording for wording, number in zip(typed, types, strict=True) if TYPES[number] == "other"}
        return [wording not in empty for wording in wordings]

    def summaries(self, groups: Sequence[Sequence[str]]) -> list[str | None]:
        if not (model := self.study.language_model):
            return [None] * len(groups)
        with self.progress("Wording clusters", len(groups)) as advance:
            return summaries(model, groups, advance)

    def progress(self, doing: str, total: int) -> AbstractContextManager[Advance]:
        return progress(doing, total, self.study.progress_file)


def read_fact_checks(path: Path) -> pl.DataFrame:
    """`claim`, `verdict` and `url`, under any of their usual names."""
    _, cells = read_cells(path, [], [name for names in _FACT_CHECK_COLUMNS.values() for name in names])
    present = {role: [n for n in names if n in cells.columns] for role, names in _FACT_CHECK_COLUMNS.items()}
    columns = {role: pl.coalesce(*names, pl.lit(None, pl.String)) for role, names in present.items()}
    checks = cells.select(**columns).drop_nulls("claim").unique(maintain_order=True)
    if checks.is_empty():
        raise ClaimloopError(
            f"{path} holds no fact-checks. It needs a column 'claim' with the claims that were checked, and "
            "may have 'verdict' and 'url'."
        )
    if checks.height > MOST_FACT_CHECKS:
        raise ClaimloopError(
            f"{path} holds over {MOST_FACT_CHECKS:,} fact-checks. Keep those on your subject."
        )
    return checks.with_columns(pl.col("claim").str.head(MAX_CLAIM_CHARS))


def discover_in(plan: Plan, options: Options, fact_checks: pl.DataFrame | None) -> Discovery:
    study, models = plan.study, StudyModels(plan.study)
    by = _source(plan, options.by)
    passages, widened = _passages(plan, by), min(options.sample, _MOST_WIDENED)
    sample = _sample(plan, passages, options.sample)
    frame = sentences_of(sample)
    sentences = Sentences(frame, embedded(study, frame["text"].to_list()))
    proposals = []
    if frame.height:
        more = sentences_of(_sample(plan, passages, _WIDER * widened))
        pool = with_clauses(sentences, more, _CLAUSES * widened, models)
        proposals = propose(sentences, pool, models, study.settings.wordings, options.top)
    shares = Shares(sample, period_in_use(plan))
    checks = _checks(models, sentences, [proposal.support.wording for proposal in proposals], fact_checks)
    latest = sample.filter("latest")["period"].sort()
    return Discovery(
        options=options,
        candidates=[
            _candidate(number, proposal, shares, own)
            for number, (proposal, own) in enumerate(zip(proposals, checks, strict=True), 1)
        ],
        passages=passages.height,
        sampled=sample.height,
        by=by,
        spans=shares.spans,
        latest_from=latest[0] if len(latest) else None,
        notes=_notes(plan, sentences),
        claims=study.settings.wordings,
        corpus=corpus_version(plan),
        table=study.results / TABLE,
    )


def _source(plan: Plan, by: str | None) -> str:
    columns = sources(plan)
    if by and by not in columns:
        raise ClaimloopError(f"The documents have no column '{by}' to sample by. {suggest(by, columns)}")
    return by or ("author" if plan.has_authors else columns[0])


def _passages(plan: Plan, by: str) -> pl.DataFrame:
    """All of them, without their text. The last run's range and sample play no part."""
    study = plan.study
    periods = (
        study.shards.scan("sources").filter(~pl.col("stray")).select("day", period_of(period_in_use(plan)))
    )
    documents = plan.scan("documents").filter(pl.col("reason").is_null())
    passages = (
        plan.scan("passages")
        .select(*_KEY, chars=pl.col("model_text").str.len_chars())
        .join(documents.select("doc_id", "day", source=by), on="doc_id")
        .join(periods, on="day", how="left")
        .collect()
    )
    if passages.is_empty():
        raise ClaimloopError(
            f"The corpus has no documents. `claimloop status {study.root}` says what was excluded."
        )
    draws = [lottery(f"{position} {doc_id}") for doc_id, position in passages.select(_KEY).iter_rows()]
    return with_latest(passages.with_columns(lottery=pl.Series(draws)))


def _sample(plan: Plan, passages: pl.DataFrame, size: int) -> pl.DataFrame:
    documents = plan.scan("documents").filter(pl.col("reason").is_null())
    return (
        plan.scan("passages")
        .select(*_KEY, "text")
        .join(draw(passages, size).lazy(), on=_KEY)
        .join(documents.select("doc_id", "author", "time", known_language(plan)), on="doc_id")
        .sort("lottery", *_KEY)
        .collect()
    )


def _checks(
    models: StudyModels, sentences: Sentences, wordings: list[str], known: pl.DataFrame | None
) -> list[list[FactCheck]]:
    if known is None or not wordings:
        return [[] for _ in wordings]
    return [
        [FactCheck(**known.row(place, named=True), relation=relation) for place, relation in own.items()]
        for own in checks_of(Judge(models, sentences, wordings), wordings, known["claim"].to_list())
    ]


def _candidate(number: int, proposal: Proposal, shares: Shares, checks: list[FactCheck]) -> Candidate:
    support = proposal.support
    said = support.sentences.frame[support.confirmed].unique(
        support.sentences.speakers, keep="first", maintain_order=True
    )
    return Candidate(
        number=number,
        wording=support.wording,
        rough_share=shares.overall(support),
        latest_share=shares.in_latest(support),
        trend=shares.over_time(support),
        voices=support.voices,
        examples=[Example(**row) for row in said.head(_EXAMPLES).iter_rows(named=True)],
        new=proposal.new,
        covered_by=proposal.covered_by,
        generated=proposal.draft.generated,
        fact_checks=checks,
    )


def _notes(plan: Plan, sentences: Sentences) -> list[str]:
    notes = []
    if plan.has_authors and sentences.speakers != "author":
        notes.append(
            f"The sample has under {FEWEST_AUTHORS} authors, so one of them alone can make a candidate."
        )
    told = [code for code in sentences.languages if code != UNDETERMINED]
    if 2 * told.count("en") < len(told) and not plan.study.language_model:
        notes.append("Outside English, candidates are whole sentences. A [language_model] words them better.")
    return notes
