"""Sentences and their labels, from a table or from a study."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from claimloop.adapters.cache import Cache
from claimloop.api.running import update
from claimloop.corpus.cleaning import clean
from claimloop.corpus.formats import no_column
from claimloop.corpus.names import fold
from claimloop.corpus.tables import read_cells
from claimloop.errors import ClaimloopError
from claimloop.sentence_types.languages import language_code, languages_of
from claimloop.sentence_types.scheme import TYPES
from claimloop.sentence_types.training.labels import Labels, class_named, main_languages, one_of
from claimloop.state.plan import Plan
from claimloop.state.sentence_answers import study_labels
from claimloop.state.study import Study

TEXT_COLUMNS = ("text", "sentence")
# E0 is the strict majority of the paper's table, which the paper settles on.
LABEL_COLUMNS = ("sentence_type", "label", "factual", "E0")
MAX_SENTENCE_CHARS = 20_000


@dataclass(frozen=True)
class Origin:
    """A table, or a study with its passages in place."""

    path: Path
    plan: Plan | None

    @classmethod
    def at(cls, source: str | Path) -> "Origin":
        path = Path(source).expanduser()
        if path.is_file() and path.name != "study.toml":
            return cls(path, None)
        if not path.exists():
            raise ClaimloopError(f"There is no {path}. Name a table, or a study's folder.")
        plan = Plan(Study(path))
        if not plan.months or not plan.is_current("sources") or plan.stale("passages"):
            update(path, until="passages")
            plan = Plan(Study(path))
        return cls(path, plan)

    def labels(
        self, column: str | None, label: Sequence[str], domain: str | None, languages: Sequence[str]
    ) -> tuple[Labels, list[str]]:
        """The labels, and their languages."""
        if self.plan is None:
            rows = _labelled_rows(self.path, column, label, domain)
        elif column or label:
            raise ClaimloopError("--column and --label name a table's columns. Leave them out for a study.")
        else:
            rows, own = study_labels(self.plan, domain), self.plan.study.settings.corpus.languages
            found = Counter(code for code in rows["language"] if code in own)
            languages = languages or [code for code, _ in found.most_common()] or own
        if not len(Labels.of(rows)):
            where = "Give some on the workbench's page Types." if self.plan else "Fill in its labels."
            raise ClaimloopError(f"{self.path} has no labelled sentences. {where}")
        rows, codes = with_languages(rows, languages)
        return Labels.of(rows), codes

    def texts(self, column: str | None) -> pl.Series:
        names = [column] if column else TEXT_COLUMNS
        cells = read_cells(self.path, [], names, others=True)[1]
        return cells[_first_of(names, cells, self.path)].drop_nulls()


@contextmanager
def scratch() -> Iterator[tuple[Path, Cache]]:
    """A place for the pins and outputs of models that belong to no study."""
    with TemporaryDirectory(prefix="claimloop-") as folder:
        yield Path(folder), Cache(Path(folder, "cache.sqlite"))


def with_languages(rows: pl.DataFrame, stated: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """Gives each row one of the `stated` languages, or else of the main ones."""
    codes = list(dict.fromkeys(map(language_code, stated)))
    if len(codes) == 1:
        return rows.with_columns(language=pl.lit(codes[0])), codes
    if "language" not in rows.columns or rows["language"].has_nulls():
        rows = rows.with_columns(language=languages_of(rows["text"]))
    if not (codes := codes or main_languages(rows["language"])):
        raise ClaimloopError("The language of the sentences cannot be told. State it with --language.")
    return rows.with_columns(one_of(codes)), codes


def _labelled_rows(path: Path, column: str | None, label: Sequence[str], domain: str | None) -> pl.DataFrame:
    """Several label columns are several coders, and so are the values of a column `coder`."""
    texts, named = [column] if column else TEXT_COLUMNS, [*label, *filter(None, [domain])]
    numbers, cells = read_cells(path, named, [*texts, *(label or LABEL_COLUMNS), "coder"], others=True)
    if cells.is_empty():
        raise ClaimloopError(f"{path} has no rows.")
    text = cells[_first_of(texts, cells, path)].fill_null("")
    if len(long := numbers.filter(text.str.len_chars() > MAX_SENTENCE_CHARS)):
        raise ClaimloopError(
            f"{path}, row {long[0]} has more than {MAX_SENTENCE_CHARS:,} characters. Label single sentences."
        )
    if not label and len(found := [name for name in LABEL_COLUMNS if name in cells.columns]) > 1:
        raise ClaimloopError(f"{path} has the columns {' and '.join(found)}. Choose one with --label.")
    shared = pl.DataFrame({"text": clean(text)}).with_columns(
        language=pl.lit(None, pl.String),
        domain=cells[domain] if domain else pl.lit(None, pl.String),
        coder=cells["coder"].str.normalize("NFKC").str.to_lowercase().fill_null("")
        if "coder" in cells.columns
        else pl.lit(""),
    )
    is_papers = {"sentence", "document_type"} <= {*map(fold, cells.columns)}
    frames = []
    for name in dict.fromkeys(label or [_first_of(LABEL_COLUMNS, cells, path)]):
        papers_numbers = bool(re.fullmatch("e[0-4]", fold(name))) or (is_papers and name == "label")
        given = cells[name].drop_nulls().unique(maintain_order=True)
        classes = {cell: class_named(cell, papers_numbers=papers_numbers) for cell in given}
        for cell in (cell for cell, found in classes.items() if found is None):
            raise ClaimloopError(
                f"{path}, row {numbers.filter(cells[name] == cell)[0]}: '{cell:.40}' under '{name}' is not a "
                f"label. Write {', '.join(TYPES)}, or else yes and no for factual or not."
            )
        named_classes = pl.Series([classes.get(cell) for cell in cells[name]], dtype=pl.String)
        frames.append(shared.with_columns(pl.col("coder") + f"\n{name}", label=named_classes))
    return pl.concat(frames).drop_nulls("label")


def _first_of(names: Sequence[str], cells: pl.DataFrame, path: Path) -> str:
    if found := [name for name in names if name in cells.columns]:
        return found[0]
    option = "--label" if names == LABEL_COLUMNS else "--column"
    raise ClaimloopError(f"{no_column(path, names[0], cells.columns)} Name the right one with {option}.")
