"""Fine-tuning the study's model on its labels."""

import json
from pathlib import Path

import polars as pl

from claimloop.adapters.files import write_text
from claimloop.adapters.progress import progress
from claimloop.api.labels import majority, read_labels
from claimloop.api.running import ready_for
from claimloop.calibration.consensus import verdicts
from claimloop.errors import ClaimloopError
from claimloop.hashing import text_hash
from claimloop.state.plan import Plan
from claimloop.state.pools import Key, scored
from claimloop.state.study import TRAINED_ON, Study, StudyPath
from claimloop.state.texts import Texts

MIN_LABELS = 50


def finetune(study: StudyPath, out: str | Path, *, labels: str | Path | None = None) -> int:
    """Train a copy of the study's model on a label file, or else on the answers, and save it in `out`.

    Returns the number of examples. The folder lists the documents it saw, by hash, so that calibration and
    evaluation can leave them out.
    """
    out = Path(out).expanduser()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ClaimloopError(f"{out} exists already. Choose a new folder for the model.")
    labelled = read_labels(labels, Study(study).settings.claims) if labels else None
    plan = ready_for(study, "passages")
    examples, seen = [], set(plan.study.trained_on)
    for claim, wording in plan.study.settings.wordings.items():
        if labelled is None:
            known = _answered(plan, claim)
        else:
            known = {
                (doc_id, None, None): majority(votes) for doc_id, votes in labelled.get(claim, {}).items()
            }
        texts = Texts(plan, (key[0] for key in known))
        by_document = texts.passages.partition_by("doc_id", as_dict=True)
        for (doc_id, start_char, _), yes in known.items():
            if yes is not None and (passages := by_document.get((doc_id,))) is not None:
                examples.append((_example(plan, claim, passages, start_char), wording, yes))
                seen.add(text_hash(texts.text(doc_id)))
    n_yes = sum(yes for *_, yes in examples)
    if len(examples) < MIN_LABELS or n_yes in (0, len(examples)):
        raise ClaimloopError(
            f"Fine-tuning needs at least {MIN_LABELS} labels on the study's documents, both yes and no, and "
            f"gains from hundreds. There are {n_yes} yes and {len(examples) - n_yes} no. "
            "Give more with --labels."
        )
    from claimloop.scoring.finetune import finetune as train

    with progress("Fine-tuning, in per cent", 100) as advance:
        train(
            plan.study.scorer.source.folder(),
            examples,
            out,
            progress=lambda done, total: advance(100 * done // total - 100 * (done - 1) // total),
        )
    write_text(out / TRAINED_ON, json.dumps(sorted(seen)))
    return len(examples)


def _answered(plan: Plan, claim: str) -> dict[Key, bool | None]:
    answers = plan.study.answers(claim)
    texts = Texts(plan, (answer.doc_id for answer in answers))
    return verdicts(
        answers, lambda a: (a.doc_id, a.start_char, a.end_char) if a.doc_id and texts.holds(a) else None
    )


def _example(plan: Plan, claim: str, passages: pl.DataFrame, start_char: int | None) -> str:
    """A long document's label goes to the passage that the model finds most like the claim."""
    if start_char is not None:
        passages = passages.filter(start_char=start_char)
    texts: list[str] = passages["model_text"].to_list()
    return texts[int(scored(plan.study, claim, texts).argmax())] if len(texts) > 1 else texts[0]
