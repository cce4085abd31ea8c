"""Fine-tuning the study's model on its labels."""

import json
from pathlib import Path

from claimloop.adapters.classifiers import ByScoring
from claimloop.adapters.files import write_text
from claimloop.adapters.progress import in_per_cent
from claimloop.api.labels import Labels, majority, read_labels
from claimloop.api.running import ready_for
from claimloop.calibration.consensus import verdicts
from claimloop.errors import ClaimloopError
from claimloop.scoring.folders import check_unused
from claimloop.state.items import item_ids
from claimloop.state.materials import PASSAGES, Key
from claimloop.state.plan import Plan
from claimloop.state.pools import shown
from claimloop.state.study import TRAINED_ON, Study, StudyPath, trained_on
from claimloop.state.texts import Texts

MIN_LABELS = 50


def finetune(study: StudyPath, out: str | Path, *, labels: str | Path | None = None) -> int:
    """Train a copy of the study's model on a label file, or else on the answers, and save it in `out`.

    Returns the number of examples. The folder lists the documents and statements it saw, by hash, so that
    calibration and evaluation can leave them out.
    """
    out = Path(out).expanduser()
    check_unused(out)
    opened = Study(study)
    subjects = opened.settings.subjects
    labelled = read_labels(labels, subjects) if labels else None
    names = [name for name in subjects if (name in labelled if labelled else opened.answers(name))]
    materials = {opened.material(name) for name in names}
    plan = ready_for(study, "passages" if materials <= {PASSAGES} else opened.units_step(names))
    base = plan.study.scorer if PASSAGES in materials else plan.study.viewpoint_scorer
    examples, seen = [], trained_on(base)
    for name in names:
        known = _labelled(plan, name, labelled) if labelled else _answered(plan, name)
        texts = Texts(plan, (key[0] for key in known), plan.study.material(name))
        by_document = texts.passages.partition_by("doc_id", as_dict=True)
        classifier = ByScoring(base, subjects[name].hypotheses)
        for key, yes in known.items():
            if yes is not None and (units := by_document.get(key[:1])) is not None:
                units = units if key[1] is None else units.filter(start_char=key[1], end_char=key[2])
                examples.append((*classifier.best_pair(shown(plan.study, name, units)), yes))
                seen.add(texts.item_hash(key))
    n_yes = sum(yes for *_, yes in examples)
    if len(examples) < MIN_LABELS or n_yes in (0, len(examples)):
        raise ClaimloopError(
            f"Fine-tuning needs at least {MIN_LABELS} labels on the study's texts, both yes and no, and "
            f"gains from hundreds. There are {n_yes} yes and {len(examples) - n_yes} no. "
            "Give more with --labels."
        )
    from claimloop.scoring.finetune import finetune as train

    with in_per_cent("Fine-tuning") as reach:
        train(base.source.folder(), examples, out, progress=reach)
    write_text(out / TRAINED_ON, json.dumps(sorted(seen)))
    return len(examples)


def _labelled(plan: Plan, name: str, labels: Labels) -> dict[Key, bool | None]:
    material, given = plan.study.material(name), labels[name]
    if material is not PASSAGES:  # only a known id is sure to name a span
        known = set(item_ids(plan, material).collect()["doc_id"])
        given = {item: votes for item, votes in given.items() if item in known}
    return {material.key_of(item): majority(votes) for item, votes in given.items()}


def _answered(plan: Plan, name: str) -> dict[Key, bool | None]:
    answers = plan.study.answers(name)
    texts = Texts(plan, (answer.doc_id for answer in answers), plan.study.material(name))
    return verdicts(answers, lambda answer: answer.key if texts.holds(answer) else None)
