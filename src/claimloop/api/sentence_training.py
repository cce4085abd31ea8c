"""Training a model of sentence types."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import CachedEmbedder
from claimloop.adapters.progress import in_per_cent, progress
from claimloop.api.sentence_sources import Origin, scratch
from claimloop.calibration.agreement import Agreement
from claimloop.errors import ClaimloopError
from claimloop.hashing import lottery
from claimloop.scoring.folders import new_folder
from claimloop.sentence_types.scheme import TYPES
from claimloop.sentence_types.training.committee import Committee
from claimloop.sentence_types.training.labels import NONE, TWO_CLASSES, Indices, Labels, wording_hash
from claimloop.sentence_types.training.linear import Head, Vectors
from claimloop.sentence_types.training.merging import check_method, merge
from claimloop.sentence_types.training.saved import Saved
from claimloop.settings import ENGLISH_EMBEDDING, MULTILINGUAL_EMBEDDING

EPOCHS = 2
MIN_SENTENCES = 20
_ADVICE = "Give --encoder a text encoder: a folder, or a name on huggingface.co while you are online."


@dataclass(frozen=True)
class Trained:
    folder: Path
    counts: dict[str, int]  # of the sentences trained on
    languages: list[str]
    encoder: str
    agreement: Agreement
    notes: list[str]


def train_sentence_types(
    source: str | Path,
    out: str | Path,
    *,
    encoder: str | Path | None = None,
    epochs: int = EPOCHS,
    merge: str = "soft",
    column: str | None = None,
    label: Sequence[str] = (),
    languages: Sequence[str] = (),
    sample: int | None = None,
    seed: int = 0,
) -> Trained:
    """Fine-tune an encoder on a table of labels or on a study's, and save the model in the new folder `out`.

    With 0 `epochs` only the head is fitted. `label` names a table's label column, or one for each coder.
    """
    out = Path(out).expanduser()
    with new_folder(out) as draft:
        origin = Origin.at(source)
        labels, codes = origin.labels(column, label, None, languages)
        labels = sampled(labels, sample, seed)
        with trainer_for(origin, labels, codes, encoder, epochs, merge, seed) as trainer:
            rows, merged = trainer.merged(np.arange(len(labels)))
            trainer.vectors  # noqa: B018  Embedding has a progress bar of its own.
            with in_per_cent("Fine-tuning") as done:
                head = trainer.fit(rows, merged, draft, done)
            name, counts = trainer.embedder.source.name, labels.counts(merged)
            made = {"encoder": name, "revision": trainer.embedder.source.pin(), "merge": merge}
        Saved(
            classes=labels.classes,
            languages=tuple(codes),
            training=made | {"epochs": epochs, "seed": seed} | counts,
            head=head,
            trained_on=sorted(map(wording_hash, labels[rows].texts)),
        ).write(draft)
    notes = notes_on(labels, len(rows), merge)
    if labels.classes == TWO_CLASSES:
        notes.append(
            "The model tells factual from not factual. Within each, rules choose the type: "
            "prediction by the future tense, other by a closing ? or !."
        )
    elif unseen := [name for name in TYPES if not counts.get(name)]:
        notes.append(f"No sentence is labelled {' or '.join(unseen)}, so the model will never say so.")
    return Trained(out, counts, codes, name, labels.agreement(), notes)


@dataclass
class Trainer:
    """Trains on any rows of the labels. The untuned encoder reads each sentence once."""

    labels: Labels
    embedder: CachedEmbedder
    epochs: int
    method: str
    seed: int

    @cached_property
    def vectors(self) -> Vectors:
        from claimloop.scoring.loading import EMBEDDING_ADVICE

        texts = self.labels.texts
        try:
            with progress("Embedding", len(self.embedder.missing(texts))) as advance:
                return self.embedder.vectors(texts, advance)
        except ClaimloopError as error:
            raise ClaimloopError(str(error).replace(EMBEDDING_ADVICE, _ADVICE)) from None

    def merged(self, rows: Indices) -> tuple[Indices, Indices]:
        """Those of the rows that keep a label, and their labels."""

        def judge(labels: Indices) -> np.ndarray:
            committee = Committee(*self.sentences(rows), self.vectors[rows])
            return committee.held_out(labels, len(self.labels.classes))

        merged = merge(self.labels[rows], self.method if len(rows) >= MIN_SENTENCES else "soft", judge)
        kept = merged != NONE
        if kept.sum() < MIN_SENTENCES or len(np.unique(merged[kept])) < 2:
            found = ", ".join(f"{count:,} {name}" for name, count in self.labels.counts(merged).items())
            raise ClaimloopError(
                f"Training needs at least {MIN_SENTENCES} sentences and two classes; hundreds are better. "
                f"Merged by '{self.method}', the labels to train on are {found}. Label more sentences."
            )
        return rows[kept], merged[kept]

    def fit(self, rows: Indices, labels: Indices, out: Path, done: Callable[[int, int], None]) -> Head:
        from claimloop.sentence_types.training.encoder import finetune

        sentences = self.sentences(rows)
        head = Head.fit(*sentences, self.vectors[rows], labels, len(self.labels.classes))
        base = self.embedder.source.folder()
        return finetune(
            base, head, *sentences, labels, out, epochs=self.epochs, seed=self.seed, progress=done
        )

    def predict(
        self, rows: Indices, labels: Indices, test: Indices, done: Callable[[int, int], None]
    ) -> Indices:
        """Train on `rows`, and give the classes of the rows `test`."""
        from claimloop.scoring.embedder import Embedder

        texts, languages = self.sentences(test)
        with TemporaryDirectory(prefix="claimloop-") as folder:
            head = self.fit(rows, labels, Path(folder), done)
            vectors = Embedder(Path(folder)).embed(texts) if self.epochs else self.vectors[test]
        return head.scores(texts, languages, vectors).argmax(axis=1)

    def sentences(self, rows: Indices) -> tuple[list[str], list[str]]:
        chosen = self.labels.sentences[rows]
        return chosen["text"].to_list(), chosen["language"].to_list()


@contextmanager
def trainer_for(
    origin: Origin,
    labels: Labels,
    languages: Sequence[str],
    encoder: str | Path | None,
    epochs: int,
    method: str,
    seed: int,
) -> Iterator[Trainer]:
    """Without `encoder`, a study's own embedding model is used, and its cache with it."""
    check_method(method, labels)
    if epochs < 0:
        raise ClaimloopError(f"Training cannot run for {epochs} epochs. Ask for 0 or more.")
    if origin.plan and not encoder:
        yield Trainer(labels, origin.plan.study.embedder, epochs, method, seed)
        return
    name = str(encoder or (ENGLISH_EMBEDDING if languages == ["en"] else MULTILINGUAL_EMBEDDING))
    with scratch() as (root, cache):
        source = ModelSource.from_option(name, root)
        try:
            source.folder()
        except ClaimloopError:
            raise ClaimloopError(f"The encoder '{name}' cannot be found. {_ADVICE}") from None
        yield Trainer(labels, CachedEmbedder(source, cache), epochs, method, seed)


def sampled(labels: Labels, size: int | None, seed: int) -> Labels:
    if seed < 0:
        raise ClaimloopError(f"A seed is 0 or more, not {seed}.")
    if size is not None and size < 1:
        raise ClaimloopError(f"A sample needs at least one sentence, not {size}.")
    return labels[np.sort(np.argsort([lottery(f"{seed} {text}") for text in labels.texts])[:size])]


def notes_on(labels: Labels, kept: int, method: str) -> list[str]:
    left_out = {
        "labels that contradict the same coder's on the same sentence": labels.contradicted,
        f"of {len(labels):,} sentences, in merging by '{method}'": len(labels) - kept,
    }
    return [f"Left out {count:,} {what}." for what, count in left_out.items() if count]
