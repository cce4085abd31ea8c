"""Files that are one document each, with dates and authors from their names or from a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from claimloop.corpus import prose
from claimloop.corpus.formats import format_of
from claimloop.corpus.names import fold
from claimloop.corpus.records import Post, Records, batched, from_posts
from claimloop.corpus.source import Source
from claimloop.corpus.tables import read_cells
from claimloop.errors import ClaimloopError
from claimloop.settings import CorpusSettings

NAME = "text file"

_YEAR = r"(?:1[5-9]|20)\d\d"
_DAY = rf"(?<!\d)(?:{_YEAR}[-_.]\d\d?[-_.]\d\d?|\d\d?[-_.]\d\d?[-_.]{_YEAR}|{_YEAR}[01]\d[0-3]\d)(?!\d)"
# Unless the study says so, a bare 1850 is as likely a serial number as a year.
_ANY_DATE = rf"{_DAY}|{_YEAR}(?:[-_.][01]\d)?"


def is_text_file(source: Source, names: Sequence[str]) -> bool:
    return source.has_suffix(*prose.SUFFIXES) and format_of(source, names) is None


def read_texts(
    files: Mapping[str, Path], corpus: CorpusSettings, root: Path, names: Sequence[str]
) -> Iterator[Records]:
    """One record for each file, whose name is among the `posts` as `file`."""
    ids = {name: document_id(name, corpus.files) for name in files}
    listed = sheet_rows(root / Path(corpus.sheet).expanduser(), ids) if corpus.sheet else {}
    chars_read = 0

    def post(name: str) -> Post:
        nonlocal chars_read
        text = prose.text_of(Source(files[name])).strip()
        chars_read += len(text)
        extras = _from_name(ids[name], corpus.file_names) | listed.get(name, {})
        known = {fold(key): value for key, value in extras.items() if value}
        time = known.get("date") or known.get("time") or known.get("year")
        return Post(text, ids[name], time, known.get("author") or known.get("speaker"), extras=extras)

    for batch in batched(((name, post(name)) for name in files), lambda: chars_read):
        records = from_posts(NAME, [(1, found, {}) for _, found in batch], names)
        assert records.posts is not None
        yield replace(records, posts=records.posts.with_columns(file=pl.Series(name for name, _ in batch)))


def document_id(name: str, patterns: Sequence[str]) -> str:
    """A file's path below the folder that its pattern starts from, without its ending."""
    path = PurePosixPath(name)
    for pattern in patterns:
        parts = PurePosixPath(Path(pattern).expanduser().as_posix()).parts
        folder = PurePosixPath(*takewhile(lambda part: not re.search(r"[*?\[]", part), parts[:-1]))
        if path.is_relative_to(folder) and fnmatchcase(path.name, parts[-1]):
            return str(path.relative_to(folder).with_suffix(""))
    return path.stem


def sheet_rows(sheet: Path, ids: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Each listed file's row. The column that names most of the files is taken as the key."""
    spellings = [
        (fold(spelling), name)
        for name, key in ids.items()
        for path in [PurePosixPath(name)]
        for spelling in {
            name,
            key,
            key + path.suffix,
            path.name,
            path.stem,
            f"{path.parent.name}/{path.name}",
        }
    ]
    uses = Counter(spelling for spelling, _ in spellings)
    by_spelling = {spelling: name for spelling, name in spellings if uses[spelling] == 1}
    _, cells = read_cells(sheet, [], ["file", "filename", "id"], others=True)
    matched = {
        title: [by_spelling.get(fold((cell or "").replace("\\", "/"))) for cell in cells[title]]
        for title in cells.columns
    }
    key = max(matched, key=lambda title: len(set(filter(None, matched[title]))), default="")
    counts = Counter(filter(None, matched.get(key, ())))
    if not counts:
        raise ClaimloopError(
            f"{sheet} names none of the text files, such as '{PurePosixPath(next(iter(ids))).name}'. "
            "Give it a column with the files' names."
        )
    if (most := counts.most_common(1)[0])[1] > 1:
        raise ClaimloopError(f"{sheet} lists {most[0]} {most[1]} times. Keep one row for each file.")
    return {name: row for name, row in zip(matched[key], cells.drop(key).to_dicts(), strict=False) if name}


def propose_file_names(ids: Collection[str]) -> str | None:
    """A pattern for names that are a date, and perhaps a word before or after it."""
    for separator in "_- /":
        for pattern in (f"{{time}}{separator}{{author}}", f"{{author}}{separator}{{time}}"):
            found = [_pattern(pattern).fullmatch(key) for key in ids]
            authors = [match["author"] for match in found if match]
            if len(authors) == len(ids):
                are_names = all(re.fullmatch(r"[^\W\d_]+", author) for author in authors)
                are_repeated = 2 * len(set(authors)) <= len(ids)
                return pattern if are_names or are_repeated else pattern.replace("{author}", "*")
    return None


def _from_name(key: str, pattern: str | None) -> dict[str, Any]:
    if pattern is None:
        fields = {"time": found[0]} if (found := re.search(_DAY, key)) else {}
    elif found := _pattern(pattern).fullmatch(key):
        fields = found.groupdict()
    else:
        raise ClaimloopError(
            f"The file name '{key}' does not fit file_names = \"{pattern}\". Rename the file, or change that."
        )
    return {name: value.replace("_", "-") if name == "time" else value for name, value in fields.items()}


def _pattern(pattern: str) -> re.Pattern[str]:
    """With `{field}` for a part to keep and `*` for one to pass over."""
    text = re.escape(pattern).replace(r"\*", ".*?").replace(r"\{time\}", f"(?P<time>{_ANY_DATE})")
    return re.compile(re.sub(r"\\\{([^\W\d]\w*)\\\}", r"(?P<\1>.+?)", text))
