"""A new study from the researcher's files."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import polars as pl
import tomlkit

from claimloop.adapters.files import write_text
from claimloop.corpus import prose
from claimloop.corpus.columns import COMMON_NAMES, propose_languages
from claimloop.corpus.formats import read_records
from claimloop.corpus.records import ROLES
from claimloop.corpus.source import Source
from claimloop.corpus.survey import Kind, survey
from claimloop.errors import ClaimloopError
from claimloop.settings import Columns, name_for, parse_settings
from claimloop.state.study import StudyPath, is_unfinished

_TEMPLATE = Template("""\
[study]
timezone = "UTC"  # where days begin and end; also assumed for times without a zone
# period = "week"  # day, week, month or year; otherwise chosen from the corpus's span

[corpus]
# Paths or patterns, absolute or from this folder. With a pattern such as "tweets/*.csv", new files join in.
files = $files
# feeds = ["https://example.org/rss"]  # polled by each run, and kept in feeds/
$text
$id  # the same id twice is counted once
$time  # without it the study gives totals only
$author
${text_files}keep = $keep  # further columns, to split the results by$unused
languages = $languages  # [] for any language
keywords = []  # [] for no filter
retweets = "drop"  # or "keep"
near_copies = "keep"  # or "drop", to count editions and pasted texts once
split = "auto"  # long documents by sentence; or "sentences", or "never"
# date_order = "day-first"  # or "month-first", for dates such as 01/02/2020

$columns# [authors]  # attributes of the authors, joined to their documents
# file = "accounts.csv"  # absolute, or from this folder
# key = "user_id"  # its column that holds the corpus's `author`

# A claim is a plain sentence, worded as the texts would put it.
$claims
# [measures.either]  # a combination of claims: any, all, none
# any = ["one_claim", "another_claim"]

# [statements]  # for news: find who is quoted, and with which words
# topic = "cycle lanes"  # drops statements on other subjects
# outlet = "outlet"  # the column that names the outlet; list it under `keep` too

# [actors]  # who the quoted people are
# file = "actors.csv"  # with the columns name, party and gender

# [viewpoints.safety]  # a position that statements may hold
# definition = "Cycle lanes are good for road safety."  # for the coders
# claims = ["Cycle lanes prevent accidents.", "Cycle lanes save lives."]  # for the model
# side = "For the lanes"
""")
_EXAMPLE_CLAIM = """\
# [claims.cycle_lanes]
# text = "Cycle lanes make streets safer."
# codebook = "The writer must hold this view. Quoting or mocking it is a no."
"""
# In a known format, these names stand for its own fields.
_OWN = Columns(text="text", id="id", time="time", author="author")
_SERIES = 6  # numbered files, from which on they are taken for a series that goes on
_UNUSED_SHOWN = 12


@dataclass(frozen=True)
class Started:
    file: Path
    kinds: list[Kind]  # of files, each as it was understood
    languages: list[str]

    @property
    def columns(self) -> dict[str, str | None]:
        """Which column of the first file is taken as text, id, time and author."""
        return {role: getattr(self.kinds[0].columns or _OWN, role) for role in ROLES}

    @property
    def preview(self) -> pl.DataFrame:
        return pl.concat(kind.preview for kind in self.kinds)

    @property
    def problem(self) -> str | None:
        """What to settle in study.toml before a run."""
        return next((kind.problem for kind in self.kinds if kind.problem), None)


def init(study: StudyPath, files: Sequence[str | Path], claims: Sequence[str] = ()) -> Started:
    """Recognise the files or guess their columns, and write a commented study.toml."""
    root = Path(study).expanduser().resolve()
    target = root / "study.toml"
    if target.exists() or root.is_file():
        raise ClaimloopError(
            f"{root if root.is_file() else target} exists already. Choose a new folder for the study."
        )
    given = [files] if isinstance(files, str | Path) else files
    paths = _with_series([Path(file).expanduser() for file in given])
    found = {key: names for path in paths for key, names in _patterns(root, path).items()}
    if not found:
        raise ClaimloopError("A study needs at least one file of texts.")
    kinds, corpus = survey(root, found)
    languages = propose_languages([kind.texts for kind in kinds]) or ["en"]
    named: dict[str, dict[str, str]] = {}
    for wording in dict.fromkeys(claims):
        named[name_for(wording, named)] = {"text": wording}
    # Names under [corpus] would also be looked for in the known formats' records.
    usual = _OWN if any(kind.columns is None for kind in kinds) else kinds[0].columns or _OWN
    others = {
        pattern: kind.columns.model_dump(exclude_none=True)
        for kind in kinds
        if kind.columns and kind.columns != usual
        for pattern in kind.patterns
    }
    if usual is _OWN:
        lacking = [role for role in ("time", "author") if not any(k.preview[role].count() for k in kinds)]
        is_shared = any(kind.columns == _OWN for kind in kinds)
        usual = _OWN if is_shared else _OWN.model_copy(update=dict.fromkeys(lacking))
    text = _TEMPLATE.substitute(
        {role: _line(role, getattr(usual, role)) or f'# {role} = "{role}"' for role in ROLES},
        files=tomlkit.item(corpus.files).multiline(len(corpus.files) > 1).as_string(),
        text_files="".join(
            f"{line}\n" for key in ("file_names", "sheet") if (line := _line(key, getattr(corpus, key)))
        ),
        keep=_toml(list(dict.fromkeys(name for kind in kinds for name in kind.extras))),
        unused=f", such as {_toml(unused)}" if (unused := _unused_columns(root, kinds)) else "",
        languages=_toml(languages),
        columns=tomlkit.dumps({"corpus": {"columns": others}}) + "\n" if others else "",
        claims=tomlkit.dumps({"claims": named}) if named else _EXAMPLE_CLAIM,
    )
    parse_settings(text, "The new study")
    write_text(target, text)
    return Started(target, kinds, languages)


def _with_series(given: list[Path]) -> list[Path]:
    """A shell lists what a pattern matches. All the files of a numbered series get their pattern back."""
    series: dict[Path, list[Path]] = {}
    for path in given:
        name = re.sub(r"\d(?:[\d_-]*\d)?", "[0-9]*", glob.escape(path.name))
        series.setdefault(Path(glob.escape(str(path.parent)), name), []).append(path)
    patterns = {
        path: pattern
        for pattern, paths in series.items()
        if len(paths) >= _SERIES
        and pattern.suffix.lower() not in prose.SUFFIXES  # a pattern would change their ids
        and set(paths) == set(_matches(str(pattern)))
        for path in paths
    }
    return list(dict.fromkeys(patterns.get(path, path) for path in given))


def _matches(pattern: str) -> list[Path]:
    paths = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
    return [path for path in paths if path.is_file() and not is_unfinished(path)]


def _unused_columns(root: Path, kinds: list[Kind]) -> list[str]:
    names = (
        name
        for kind in kinds
        if kind.columns
        for name in next(read_records(Source(root / kind.files[0]), [], COMMON_NAMES)).columns
        if name not in kind.columns.model_dump().values()
    )
    return list(dict.fromkeys(names))[:_UNUSED_SHOWN]


def _patterns(root: Path, given: Path) -> dict[str, list[str]]:
    """How study.toml names a file, folder or pattern, with the files that each name stands for."""

    def shown(path: Path) -> str:
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    given = Path(os.path.abspath(given))  # noqa: PTH100  (a link keeps its name)
    found: dict[str, list[str]] = {}
    if given.is_dir():
        paths = _matches(f"{glob.escape(str(given))}/**/*")
        folder = Path(glob.escape(shown(given)), "**" if any(path.parent != given for path in paths) else "")
        for path in paths:
            found.setdefault((folder / f"*{glob.escape(path.suffix)}").as_posix(), []).append(shown(path))
    elif paths := [given] if given.is_file() else _matches(str(given)):
        found[shown(given)] = [shown(path) for path in paths]
    if not found:
        raise ClaimloopError(f"No file matches '{given}'. Check the path.")
    return found


def _line(key: str, value: str | None) -> str:
    return f"{key} = {_toml(value)}" if value else ""


def _toml(value: Any) -> str:
    return tomlkit.item(value).as_string()
