"""Matches against labels that calibration never saw."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimloop.api.labels import majority, no_items, read_labels
from claimloop.api.running import ready_for
from claimloop.estimation.validation import Confusion
from claimloop.state.items import counted_items, matched_items
from claimloop.state.study import Study, StudyPath
from claimloop.state.texts import Texts


@dataclass(frozen=True)
class Evaluation:
    claim: str
    state: str
    confusion: Confusion
    asked: int  # left out: asked about in calibration, or used in fine-tuning
    absent: int  # left out: not among the documents or statements of the last run
    undecided: int  # left out: unsure, or a tie between coders


def evaluate(study: StudyPath, labels: str | Path) -> list[Evaluation]:
    """Precision, recall and F1 of each labelled claim, measure or viewpoint, on the texts not asked about."""
    settings = Study(study).settings
    labelled = read_labels(labels, settings.names)
    plan = ready_for(study, "results")
    states = dict(plan.scan("claims").select("claim", "state").collect().iter_rows())
    results = []
    for name in (name for name in states if name in labelled):
        material = plan.study.material(name)
        counted = counted_items(plan, material).filter(pl.col("doc_id").is_in(list(labelled[name])))
        if not (present := set(counted.select("doc_id").collect()["doc_id"])):
            raise no_items(labels, name, next(iter(labelled[name])), material)
        claims = settings.claims_in(name)
        unseen = present - {material.item_of(a.key) for claim in claims for a in plan.study.answers(claim)}
        if seen := plan.study.trained_on(min(claims)):
            texts = Texts(plan, (material.key_of(item)[0] for item in unseen), material)
            unseen = {item for item in unseen if texts.item_hash(material.key_of(item)) not in seen}
        truth = {d: label for d in unseen if (label := majority(labelled[name][d])) is not None}
        matched = set(matched_items(plan, name))
        confusion = Confusion.of(list(truth.values()), [doc_id in matched for doc_id in truth])
        left_out = len(present) - len(unseen), len(labelled[name]) - len(present), len(unseen) - len(truth)
        results.append(Evaluation(name, states[name], confusion, *left_out))
    return results
