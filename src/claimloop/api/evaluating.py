"""Matches against labels that calibration never saw."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimloop.api.labels import majority, no_documents, read_labels
from claimloop.api.running import ready_for
from claimloop.estimation.matching import matched_documents
from claimloop.estimation.validation import Confusion
from claimloop.hashing import text_hash
from claimloop.state.selection import counted_documents
from claimloop.state.study import Study, StudyPath
from claimloop.state.texts import Texts


@dataclass(frozen=True)
class Evaluation:
    claim: str
    state: str
    confusion: Confusion
    asked: int  # left out: asked about in calibration, or used in fine-tuning
    absent: int  # left out: not among the documents of the last run
    undecided: int  # left out: unsure, or a tie between coders


def evaluate(study: StudyPath, labels: str | Path) -> list[Evaluation]:
    """Precision, recall and F1 of each labelled claim or measure, on the documents not asked about."""
    settings = Study(study).settings
    labelled = read_labels(labels, [*settings.claims, *settings.measures])
    plan = ready_for(study, "results")
    states = dict(plan.scan("claims").select("claim", "state").collect().iter_rows())
    counted = set(counted_documents(plan).select("doc_id").collect()["doc_id"])
    texts = Texts(plan, (doc_id for documents in labelled.values() for doc_id in documents))
    results = []
    for name in (name for name in states if name in labelled):
        if not (present := labelled[name].keys() & counted):
            raise no_documents(labels, name, next(iter(labelled[name])))
        claims = settings.claims_in(name)
        asked = {answer.doc_id for claim in claims for answer in plan.study.answers(claim)}
        unseen = [d for d in present - asked if text_hash(texts.text(d)) not in plan.study.trained_on]
        truth = {d: label for d in unseen if (label := majority(labelled[name][d])) is not None}
        matched = set(
            matched_documents(plan.scan("matches")).filter(pl.col("claim") == name).collect()["doc_id"]
        )
        confusion = Confusion.of(list(truth.values()), [doc_id in matched for doc_id in truth])
        left_out = len(present) - len(unseen), len(labelled[name]) - len(present), len(unseen) - len(truth)
        results.append(Evaluation(name, states[name], confusion, *left_out))
    return results
