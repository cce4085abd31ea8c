"""The words that decide a sentence's type."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from claimloop.adapters.files import replacing
from claimloop.adapters.progress import progress
from claimloop.adapters.sentence_types import SentenceTyper, folder_of
from claimloop.api.sentence_sources import Origin, scratch, with_languages
from claimloop.corpus.cleaning import clean
from claimloop.corpus.languages import UNDETERMINED
from claimloop.errors import ClaimloopError
from claimloop.hashing import lottery
from claimloop.report.spreadsheets import write_csv
from claimloop.sentence_types.languages import languages_of
from claimloop.sentence_types.scheme import TYPES
from claimloop.sentence_types.texts import sentences_of
from claimloop.sentence_types.training.explaining import MAX_WORDS, mean_values, word_values, words_of
from claimloop.sentence_types.training.labels import TWO_CLASSES
from claimloop.state.sentence_answers import drawn_sentences, sentences_at

SAMPLE = 100


@dataclass(frozen=True)
class Explained:
    words: pl.DataFrame  # `word`, over a corpus its `uses`, and a SHAP value for each class
    sentences: int
    probabilities: dict[str, float]  # the mean over the sentences
    without_words: dict[str, float]  # the probabilities of an empty text, which the values start from


def explain_sentence_types(
    source: str | Path | None = None,
    *,
    sentence: str | None = None,
    model: str | Path | None = None,
    column: str | None = None,
    language: str | None = None,
    sample: int = SAMPLE,
    out: str | Path | None = None,
) -> Explained:
    """The SHAP value of each word of a `sentence`, or its mean over a sample of a table's or a study's.

    Without `model` it is the study's own, or else the built-in one.
    """
    if (source is None) == (sentence is None):
        raise ClaimloopError("Name either a table or a study, or one sentence with --sentence.")
    if sample < 1:
        raise ClaimloopError(f"A sample needs at least one sentence, not {sample}.")
    if out and ((out := Path(out).expanduser()).exists() or out.suffix.lower() != ".csv"):
        raise ClaimloopError(f"{out} exists already, or does not end in .csv. Name a new CSV file.")
    origin = None if source is None else Origin.at(source)
    if origin and origin.plan and not model and (named := origin.plan.study.typer.model):
        model = origin.plan.study.root / Path(named).expanduser()
    with scratch() as (root, cache):
        typer = SentenceTyper(folder_of(model), root, cache)
        rows = _drawn(origin, column, language, sample) if origin else _one(sentence or "", language)
        if not origin and rows["language"][0] == UNDETERMINED and len(typer.languages) > 1:
            raise ClaimloopError("The sentence is too short to tell its language. State it with --language.")
        if origin:
            rows = rows.filter(pl.col("language").is_in([*typer.languages, UNDETERMINED]))
        sizes = pl.Series([len(words_of(text)) for text in rows["text"]], dtype=pl.Int64)
        if (rows := rows.filter(sizes.is_between(1, MAX_WORDS)).head(sample)).is_empty():
            raise ClaimloopError(
                f"There is no sentence of 1 to {MAX_WORDS} words and marks to explain, in a language of the "
                f"model ({', '.join(typer.languages)})."
            )
        classes = TWO_CLASSES if typer.saved and typer.saved.classes == TWO_CLASSES else TYPES

        def probabilities(texts: Sequence[str], codes: Sequence[str]) -> np.ndarray:
            return typer.probabilities(texts, codes).reshape(len(texts), len(classes), -1).sum(axis=2)

        def of_variants(code: str, texts: list[str]) -> np.ndarray:
            return probabilities(texts, [code] * len(texts))

        def mean(texts: Sequence[str]) -> dict[str, float]:
            means = probabilities(texts, rows["language"].to_list()).mean(axis=0)
            return dict(zip(classes, means.tolist(), strict=True))

        overall, empty, tables = mean(rows["text"].to_list()), mean([""] * len(rows)), []
        with progress("Explaining sentences", len(rows) if origin else 0) as advance:
            for text, code in rows.select("text", "language").rows():
                tables.append(word_values(text, partial(of_variants, code), classes))
                advance(1)
    words = mean_values(tables) if origin else tables[0]
    if out:
        with replacing(Path(out)) as draft:
            write_csv(words, draft)
    return Explained(words, len(rows), overall, empty)


def _one(sentence: str, language: str | None) -> pl.DataFrame:
    return _in_language(clean(pl.Series([sentence])), language)


def _drawn(origin: Origin, column: str | None, language: str | None, size: int) -> pl.DataFrame:
    """Twice the sample, in random order, since some sentences may not do."""
    if origin.plan:
        rows = sentences_at(origin.plan, drawn_sentences(origin.plan, 2 * size))
        rows = rows.with_columns(pl.col("language").fill_null(UNDETERMINED))
        return with_languages(rows, [language])[0] if language else rows
    texts = pl.Series(sorted(origin.texts(column).unique(), key=lottery)[: 2 * size], dtype=pl.String)
    found = sentences_of(texts.to_list(), _in_language(clean(texts), language)["language"].to_list())
    order = np.argsort([lottery(f"sentence {text}") for text in found["sentence"]])
    return found[order].select("language", text="sentence")


def _in_language(texts: pl.Series, language: str | None) -> pl.DataFrame:
    rows = pl.DataFrame({"text": texts})
    return (
        with_languages(rows, [language])[0] if language else rows.with_columns(language=languages_of(texts))
    )
