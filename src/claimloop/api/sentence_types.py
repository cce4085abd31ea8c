"""Adding sentence types to any table."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimloop.adapters.cache import Cache
from claimloop.adapters.copies import read_to_copy, write_copy
from claimloop.adapters.progress import progress, up_to
from claimloop.adapters.sentence_types import SentenceTyper, folder_of
from claimloop.corpus.languages import UNDETERMINED
from claimloop.errors import ClaimloopError
from claimloop.sentence_types.languages import language_code, languages_of
from claimloop.sentence_types.scheme import TYPES
from claimloop.sentence_types.texts import judge_texts

_AT_ONCE = 5000


@dataclass(frozen=True)
class Labelled:
    table: pl.DataFrame
    counts: dict[str, int]  # of the rows of each type
    note: str | None  # on the rows that were left blank for their language


def label_sentence_types(
    table: Path | str,
    out: Path | str,
    *,
    column: str = "text",
    language: str | None = None,
    model: Path | str | None = None,
) -> Labelled:
    """Copy a table to `out` with a column `sentence_type`, blank where the text is blank or in a language
    that the model does not cover. `language` is that of all texts; without it each text's is detected."""
    out = Path(out).expanduser()
    cells, texts = read_to_copy(Path(table).expanduser(), out, column, ["sentence_type"])
    # Outlasts a killed run, so that the next one goes on where it stopped.
    work = out.with_name(f".{out.name}.claimloop")
    typer = SentenceTyper(folder_of(model), work, Cache(work / "cache.sqlite"))
    rows = pl.DataFrame({"text": texts}).with_row_index().filter(pl.col("text").str.contains(r"\S"))
    rows = rows.with_columns(
        language=pl.lit(language_code(language)) if language else languages_of(rows["text"])
    )
    rows, note = _covered(rows, typer.languages)
    types = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    with progress("Sentence types", len(rows)) as advance:
        for part in rows.iter_slices(_AT_ONCE):
            with up_to(len(part), advance) as step:

                def probabilities(sentences: Sequence[str], codes: Sequence[str]) -> NDArray[np.float32]:
                    return typer.probabilities(sentences, codes, step)

                judged = judge_texts(part["text"].to_list(), part["language"].to_list(), probabilities)
            types.scatter(part["index"], judged["sentence_type"])
    cells = cells.with_columns(sentence_type=types)
    write_copy(cells, out)
    shutil.rmtree(work, ignore_errors=True)
    counts = Counter(types)
    return Labelled(cells, {name: counts[name] for name in TYPES}, note)


def _covered(rows: pl.DataFrame, covered: Sequence[str]) -> tuple[pl.DataFrame, str | None]:
    """The rows that the model can read, and a note on the rest."""
    kept = rows.filter(pl.col("language").is_in(covered))
    if len(kept) == len(rows):
        return rows, None
    others = Counter(rows["language"]) - Counter(kept["language"])
    names = ["too short to tell" if code == UNDETERMINED else code for code, _ in others.most_common(5)]
    message = (
        f"The model covers {' and '.join(covered)}, and the language of {others.total():,} of {len(rows):,} "
        f"texts is {', '.join(names)}."
    )
    advice = (
        f"If they are {' or '.join(covered)}, say which with --language. "
        "For another language, train a model with `claimloop sentence-types train`."
    )
    if not len(kept):
        raise ClaimloopError(f"{message} {advice}")
    return kept, f"{message} They were left blank. {advice}"
