"""Adding each text's central claim to any table, and training a model to write it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimloop.adapters.copies import read_to_copy, write_copy
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.language_model import CachedLanguageModel, language_model
from claimloop.adapters.models import CachedEmbedder, CachedScorer
from claimloop.adapters.normalizer import usual_method
from claimloop.adapters.progress import in_per_cent, progress
from claimloop.corpus.languages import UNDETERMINED, detect_languages
from claimloop.errors import ClaimloopError, suggest
from claimloop.normalization import normalizer
from claimloop.normalization.examples import NO_CLAIM, Example, read_examples
from claimloop.settings import (
    ENGLISH_EMBEDDING,
    ENGLISH_MODEL,
    MAX_SHOTS,
    MULTILINGUAL_EMBEDDING,
    MULTILINGUAL_MODEL,
    NormalizationMethod,
)

BASE_MODEL = "google/flan-t5-base"
MIN_PAIRS = 10


@dataclass(frozen=True)
class Normalization:
    table: pl.DataFrame
    without_claim: int
    notes: dict[str, int]  # how often the extractive claim took the model's place, and why


def normalize(
    table: Path | str,
    out: Path | str,
    *,
    column: str = "text",
    model: str | None = None,
    endpoint: str | None = None,
    method: str | None = None,
    examples: Path | str | None = None,
    shots: int = 3,
) -> Normalization:
    """Copy a table to `out` with a column `normalized`: each text's central claim, or "no claim".

    Without `model` and `method` the claim is extracted. With them a language model writes it, and
    `normalized_method` and `normalized_note` tell where the extracted claim took its place.
    """
    if method and method not in get_args(NormalizationMethod):
        raise ClaimloopError(
            f"There is no method '{method}'. {suggest(method, get_args(NormalizationMethod))}"
        )
    if not 0 <= shots <= MAX_SHOTS:
        raise ClaimloopError(f"A prompt cannot hold {shots} examples. Give --shots from 0 to {MAX_SHOTS}.")
    writes = method != "extractive" and bool(model or endpoint or method)
    if not writes and (model or endpoint or examples):
        raise ClaimloopError(
            "The extractive method uses no model and no examples. Leave them out, or give --model with "
            "another method."
        )
    added = ["normalized", "normalized_method", "normalized_note"][: 3 if writes else 1]
    out = Path(out).expanduser()
    cells, texts = read_to_copy(Path(table).expanduser(), out, column, added)
    pairs = Path(examples).expanduser() if examples else None
    own = read_examples(pairs) if pairs else []
    if pairs and out.exists() and out.samefile(pairs):
        raise ClaimloopError(f"{out} holds the examples. Name a new file.")
    writer = None
    if writes:
        writer = writer_for(
            language_model(model, endpoint), cast("NormalizationMethod | None", method), own, shots
        )
    with progress("Normalizing", len(texts)) as advance:
        found = normalizer.normalize(texts.to_list(), writer, advance)
    claims = found.with_columns(pl.col("normalized").fill_null(NO_CLAIM))
    cells = cells.hstack([values.alias(name) for name, values in zip(added, claims, strict=False)])
    write_copy(cells, out)
    notes = found["note"].drop_nulls().value_counts(sort=True)
    return Normalization(cells, found["normalized"].null_count(), dict(notes.iter_rows()))


def writer_for(
    model: CachedLanguageModel, method: NormalizationMethod | None, examples: Sequence[Example], shots: int
) -> normalizer.Writer:
    """Outside a study, each post's language picks the gate's model, and the examples' the embedding."""
    cache, folder = model.cache, model.cache.path.parent

    def entails(pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        english, found = _in_english([post for post, _ in pairs]), np.empty(len(pairs), np.float32)
        for name, places in ((ENGLISH_MODEL, english), (MULTILINGUAL_MODEL, ~english)):
            scorer = CachedScorer(ModelSource(name, folder), cache)
            found[places] = scorer.of_pairs([pairs[at] for at in np.flatnonzero(places).tolist()])
        return found

    mostly_english = not examples or _in_english([post for post, _ in examples]).mean() >= 0.8
    embedding = ModelSource(ENGLISH_EMBEDDING if mostly_english else MULTILINGUAL_EMBEDDING, folder)
    embed = CachedEmbedder(embedding, cache).vectors
    return normalizer.Writer(method or usual_method(model), model, entails, embed, examples, shots)


def finetune_normalizer(
    pairs: Path | str, out: Path | str, *, base: str = BASE_MODEL, epochs: int = 3
) -> int:
    """Train a copy of a sequence-to-sequence model on a table with `text` and `normalized`, into `out`.

    Returns the number of pairs.
    """
    examples = read_examples(Path(pairs).expanduser())
    if len(examples) < MIN_PAIRS:
        raise ClaimloopError(
            f"Fine-tuning needs at least {MIN_PAIRS} pairs, and gains from hundreds; {pairs} has "
            f"{len(examples)}. Add more, or give them to `claimloop normalize` as --examples."
        )
    if epochs < 1:
        raise ClaimloopError(f"Fine-tuning cannot run for {epochs} epochs. Ask for 1 or more.")
    source = language_model(base).source
    assert source
    from claimloop.normalization.training import finetune

    with in_per_cent("Fine-tuning") as reach:
        finetune(source.folder(), examples, Path(out).expanduser(), epochs, reach)
    return len(examples)


def _in_english(texts: list[str]) -> NDArray[np.bool_]:
    return detect_languages(pl.Series(texts, dtype=pl.String)).is_in(["en", UNDETERMINED]).to_numpy()
