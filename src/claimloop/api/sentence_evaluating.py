"""Scoring sentence types on labels that the model did not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from claimloop.adapters.files import replacing
from claimloop.adapters.progress import in_per_cent, progress, up_to
from claimloop.adapters.sentence_types import SentenceTyper, folder_of
from claimloop.api.sentence_sources import Origin, scratch
from claimloop.api.sentence_training import EPOCHS, Trainer, notes_on, sampled, trainer_for
from claimloop.calibration.agreement import Agreement
from claimloop.errors import ClaimloopError
from claimloop.report.spreadsheets import write_csv
from claimloop.sentence_types import scheme
from claimloop.sentence_types.training import classical, scores
from claimloop.sentence_types.training.labels import FACTUAL, NONE, NOT_FACTUAL, TWO_CLASSES, wording_hash
from claimloop.sentence_types.training.merging import BY_VOTES, check_method

FOLDS = 5
MAX_DOMAINS = 50


@dataclass(frozen=True)
class Evaluated:
    scores: pl.DataFrame  # by model and part; the part "all" pools the others
    confusion: pl.DataFrame  # by model and label, over all parts
    agreement: Agreement
    notes: list[str]


def evaluate_sentence_types(
    source: str | Path,
    *,
    model: str | Path | None = None,
    folds: int = FOLDS,
    domain: str | None = None,
    baselines: Sequence[str] = (),
    encoder: str | Path | None = None,
    epochs: int = EPOCHS,
    merge: str = "soft",
    column: str | None = None,
    label: Sequence[str] = (),
    languages: Sequence[str] = (),
    sample: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> Evaluated:
    """Score fine-tuning beside the baselines, holding out each of `folds` or each value of `domain` in turn.

    With `model`, a folder or "built-in", that model is scored instead, on sentences that it has not seen.
    A merge that uses a model cleans only the training parts: no model picks the labels that it is tested on.
    """
    if model and (encoder or baselines):
        raise ClaimloopError(
            "--model scores a finished model. Leave out --encoder and --baseline, or --model."
        )
    chosen, origin = classical.chosen_baselines(baselines), Origin.at(source)
    files = {name: Path(out).expanduser() / f"{name}.csv" for name in ("scores", "confusion")} if out else {}
    if out and (Path(out).expanduser().is_file() or any(path.exists() for path in files.values())):
        raise ClaimloopError(f"{out} is a file, or holds scores.csv or confusion.csv. Name a new folder.")
    labels, codes = origin.labels(column, label, domain, languages)
    labels = sampled(labels, sample, seed)
    check_method(merge, labels)
    truth = labels.strict_majority() if merge == "strict" else labels.soft_majority()
    if (truth == NONE).all():
        raise ClaimloopError("No sentence has a strict majority. Merge by 'soft', or label more twice.")
    notes = notes_on(labels, int((truth != NONE).sum()), merge)
    agreement = labels.agreement()  # before a strict majority leaves out the disputed sentences
    labels, truth = labels[np.flatnonzero(truth != NONE)], truth[truth != NONE]
    tested = labels.sentences.with_columns(
        label=pl.Series(labels.classes).gather(truth), part=pl.col("domain").fill_null("(blank)")
    )
    if model:
        found = _with_model(tested, labels.classes[0] in TWO_CLASSES, model)
        if seen := len(tested) - len(found):
            notes.append(f"Left out {seen:,} sentences that the model was trained on.")
    else:
        if not domain:
            _check_folds(folds, len(labels))
            numbers = pl.Series(scores.stratified_folds(truth, folds, seed) + 1).cast(pl.String)
            tested = tested.with_columns(part="fold " + numbers.str.zfill(len(str(folds))))
        elif not 1 < (count := tested["part"].n_unique()) <= MAX_DOMAINS:
            raise ClaimloopError(
                f"Leaving one domain out needs 2 to {MAX_DOMAINS} of them, and '{domain}' has {count:,}. "
                "Name another column."
            )
        with trainer_for(origin, labels, codes, encoder, epochs, merge, seed) as trainer:
            found = _held_out(tested, trainer, chosen)
        if merge not in BY_VOTES:
            notes.append(f"'{merge}' merged the training parts. The test labels are the soft majority's.")
    if origin.plan:
        notes.append(
            "These sentences were chosen by rule or for being hard: they are no sample of the corpus."
        )
    result = _summed_up(found, agreement, bool(domain or not model), notes)
    for name, path in files.items():
        with replacing(path) as draft:
            write_csv(getattr(result, name), draft)
    return result


def _check_folds(folds: int, sentences: int) -> None:
    if not 2 <= folds <= sentences:
        raise ClaimloopError(
            f"{sentences:,} labelled sentences cannot be cut into {folds} folds. "
            "Ask for 2 or more folds, and no more than there are sentences."
        )


def _held_out(tested: pl.DataFrame, trainer: Trainer, baselines: Sequence[str]) -> pl.DataFrame:
    parts, texts, classes = tested["part"].to_numpy(), trainer.labels.texts, pl.Series(trainer.labels.classes)
    wordings = np.array([wording_hash(text) for text in texts])
    unlike = {part: np.flatnonzero(~np.isin(wordings, wordings[parts == part])) for part in np.unique(parts)}
    # Merged first, so that a part with too few labels is refused before the slow work.
    training = {part: trainer.merged(rows) for part, rows in unlike.items()}
    vectors, frames = trainer.vectors, []
    with in_per_cent("Training and testing") as reach:

        def done(parts_before: int, steps: int, total: int) -> None:
            reach(parts_before + (steps / total if total else 1), len(training))

        for number, (part, (rows, labels)) in enumerate(training.items()):
            test = np.flatnonzero(parts == part)
            own = trainer.predict(rows, labels, test, partial(done, number))
            found = {"fine-tuned" if trainer.epochs else "head alone": own}
            found |= {name: classical.predict(name, texts, vectors, rows, labels, test) for name in baselines}
            frames += [
                tested[test].with_columns(model=pl.lit(name), predicted=classes.gather(predicted))
                for name, predicted in found.items()
            ]
    return pl.concat(frames)


def _with_model(tested: pl.DataFrame, two_classes: bool, model: str | Path) -> pl.DataFrame:
    with scratch() as (root, cache):
        typer = SentenceTyper(folder_of(model), root, cache)
        seen = set(typer.saved.trained_on if typer.saved else ())
        tested = tested.filter(
            pl.Series([wording_hash(text) not in seen for text in tested["text"]], dtype=pl.Boolean)
        )
        if tested.is_empty():
            raise ClaimloopError(
                "No sentence is left that the model was not trained on. "
                "Give it other labels, or leave out --model to cross-validate."
            )
        with progress("Sentence types", len(tested)) as advance, up_to(len(tested), advance) as step:
            found = typer.probabilities(tested["text"].to_list(), tested["language"].to_list(), step)
    names = [
        (FACTUAL if name in scheme.FACTUAL else NOT_FACTUAL) if two_classes else name for name in scheme.TYPES
    ]
    return tested.with_columns(
        model=pl.lit(str(model)), predicted=pl.Series(names).gather(found.argmax(axis=1))
    )


def _summed_up(found: pl.DataFrame, agreement: Agreement, by_part: bool, notes: list[str]) -> Evaluated:
    occurring = {*found["label"], *found["predicted"]}
    classes = [name for name in (*scheme.TYPES, *TWO_CLASSES) if name in occurring]
    rows, matrices = [], []
    for (model,), own in found.partition_by("model", as_dict=True).items():
        parts = own.sort("part").partition_by("part", as_dict=True) if by_part else {}
        for (part,), held in [((scores.ALL,), own), *parts.items()]:
            figures = scores.summary(held["label"].to_list(), held["predicted"].to_list())
            rows.append({"model": model, "part": part} | figures)
        matrix = scores.confusion(own["label"].to_list(), own["predicted"].to_list(), classes)
        matrices.append(matrix.select(pl.lit(model).alias("model"), pl.all()))
    return Evaluated(pl.DataFrame(rows), pl.concat(matrices), agreement, notes)
