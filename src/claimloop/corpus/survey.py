"""A first look at a new study's files: which kinds there are, and how each would be read."""

from collections import defaultdict
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path

import polars as pl

from claimloop.corpus import prose, text_files
from claimloop.corpus.columns import COMMON_NAMES, propose_columns
from claimloop.corpus.formats import read_records
from claimloop.corpus.reading import no_rows, read_files
from claimloop.corpus.source import Source
from claimloop.errors import ClaimloopError
from claimloop.settings import Columns, CorpusSettings

_GLANCE_BYTES = 2**17
_PREVIEW_ROWS = 3
_PREVIEW_TEXT_FILES = 100
_SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Kind:
    """Files that are read alike."""

    format: str
    files: list[str]
    patterns: list[str]  # that match these files and no others
    columns: Columns | None  # as proposed for a table; a known format needs none
    extras: list[str]
    preview: pl.DataFrame
    texts: pl.Series
    problem: str | None


def survey(root: Path, found: dict[str, list[str]]) -> tuple[list[Kind], CorpusSettings]:
    """From each pattern's files: their kinds, and the study's `files`, `file_names` and `sheet`."""
    names = list(dict.fromkeys(name for names in found.values() for name in names))
    texts = [name for name in names if _is_text_file(root / name)]
    corpus = CorpusSettings(files=list(found))
    if texts:
        found = _with_folders(root, found, texts)
        ids = {name: text_files.document_id(name, list(found)) for name in texts}
        sheets = (name for name in names if name.lower().endswith(_SHEETS) and _lists(root / name, ids))
        sheet = next(sheets, None)
        corpus = CorpusSettings(
            files=[pattern for pattern, matches in found.items() if matches != [sheet]],
            sheet=sheet,
            file_names=None if sheet else text_files.propose_file_names(ids.values()),
        )
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    if texts:
        alike[text_files.NAME, ()] = texts
    others = set(names).difference(texts, [corpus.sheet])
    for name in filter(others.__contains__, names):
        if signature := _signature(root / name):
            alike[signature].append(name)
    if not alike:
        raise ClaimloopError(f"{names[0]} has no rows. Start from a file that has some.")
    return [_kind(root, name, files, found, corpus) for (name, _), files in alike.items()], corpus


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() in prose.SUFFIXES and text_files.is_text_file(Source(path), COMMON_NAMES)


def _with_folders(root: Path, found: dict[str, list[str]], texts: list[str]) -> dict[str, list[str]]:
    """One pattern for text files that a shell listed from several folders, if their names repeat."""
    if len({Path(name).stem for name in texts}) == len(texts) or not set(texts) <= found.keys():
        return found
    folder = Path(commonpath(texts))
    for suffix in {Path(name).suffix for name in texts}:
        those = [name for name in texts if name.endswith(suffix)]
        if len(those) == len(list((root / folder).rglob(f"*{suffix}"))):
            found = {key: names for key, names in found.items() if key not in those}
            found[(folder / "**" / f"*{suffix}").as_posix()] = those
    return found


def _lists(sheet: Path, ids: dict[str, str]) -> bool:
    try:
        return 2 * len(text_files.sheet_rows(sheet, ids)) > len(ids)
    except ClaimloopError:
        return False


def _signature(path: Path) -> tuple[str, tuple[str, ...]] | None:
    """A file's format and, for a table, its columns. None if it has no rows."""
    records = next(read_records(Source(path, _GLANCE_BYTES), [], COMMON_NAMES), None)
    if records is None or not len(records.rows):
        return None
    return records.format, () if records.posts is not None else tuple(sorted(records.columns))


def _kind(
    root: Path, name: str, files: list[str], found: dict[str, list[str]], corpus: CorpusSettings
) -> Kind:
    columns = None if name == text_files.NAME else propose_columns(root / files[0])
    sample = files[: _PREVIEW_TEXT_FILES if name == text_files.NAME else 1]
    corpus = corpus.model_copy(update=columns.model_dump() if columns else {})
    rows, extras, problem = no_rows(corpus), [], None
    try:
        if batch := next(read_files({file: root / file for file in sample}, corpus, "UTC", root), None):
            rows = batch.rows.filter(pl.col("reason").is_null())
            extras = [] if name == text_files.NAME else list(batch.records.extras)
    except ClaimloopError as error:
        problem = str(error)
    own = set(files)
    patterns = [pattern for pattern, matches in found.items() if own.issuperset(matches)]
    patterns += sorted(own.difference(*(found[pattern] for pattern in patterns)))
    preview = rows.select("doc_id", "time", "author", "text").head(_PREVIEW_ROWS)
    return Kind(name, files, patterns, columns, extras, preview, rows["text"], problem)
