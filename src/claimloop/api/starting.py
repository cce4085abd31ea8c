"""A new study from the researcher's files."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

import polars as pl
import tomlkit

from claimloop.adapters.files import write_text
from claimloop.corpus.columns import propose_columns
from claimloop.corpus.reading import read_rows
from claimloop.errors import ClaimloopError
from claimloop.settings import name_for, parse_settings
from claimloop.state.study import StudyPath

_TEMPLATE = Template("""\
[study]
timezone = "UTC"  # of the periods, and of times that state none
# period = "week"  # day, week, month or year; otherwise chosen from the corpus's span

[corpus]
# Paths or patterns, absolute or from this folder. With a pattern such as "tweets/*.csv", new files join in.
files = $files
text = $text
$id  # the same id twice is counted once
$time  # without it the study gives totals only
$author
keep = []  # further columns to carry along
languages = $languages  # [] keeps every language
keywords = []  # [] keeps every document
retweets = "drop"  # or "keep"
split = "auto"  # long documents by sentence; or "sentences", or "never"
# date_order = "day-first"  # or "month-first", for dates such as 01/02/2020

# [authors]  # attributes of the authors, joined to their documents
# file = "accounts.csv"
# key = "user_id"

# A claim is a plain sentence, worded as the texts would put it.
$claims
# [measures.either]  # a combination of claims: any, all, none
# any = ["one_claim", "another_claim"]
""")
_EXAMPLE_CLAIM = """\
# [claims.masks_work]
# text = "Wearing a mask saves lives."
# codebook = "Yes if the text itself says so; no if it only reports or denies it."
"""


@dataclass(frozen=True)
class Started:
    file: Path
    columns: dict[str, str | None]  # which column is taken as text, id, time and author
    languages: list[str]
    preview: pl.DataFrame  # the first file's first rows, as they were understood
    problem: str | None  # what to settle in study.toml before a run


def init(study: StudyPath, files: Sequence[str | Path], claims: Sequence[str] = ()) -> Started:
    """Guess the columns from the first file, and write a commented study.toml."""
    root = Path(study).expanduser().resolve()
    target = root / "study.toml"
    if target.exists() or root.is_file():
        raise ClaimloopError(
            f"{root if root.is_file() else target} exists already. Choose a new folder for the study."
        )
    found = [
        _pattern(root, Path(file).expanduser()) for file in ([files] if isinstance(files, str) else files)
    ]
    if not found:
        raise ClaimloopError("A study needs at least one file of texts.")
    first = found[0][1]
    proposal = propose_columns(first)
    columns = {"text": proposal.text, "id": proposal.id, "time": proposal.time, "author": proposal.author}
    languages = proposal.languages or ["en"]
    named: dict[str, dict[str, str]] = {}
    for wording in dict.fromkeys(claims):
        named[name_for(wording, named)] = {"text": wording}
    lines = {key: f"{key} = {_toml(name)}" if name else f'# {key} = "{key}"' for key, name in columns.items()}
    text = _TEMPLATE.substitute(
        lines | {"text": _toml(proposal.text)},
        files=tomlkit.item([pattern for pattern, _ in found]).multiline(len(found) > 1).as_string(),
        languages=_toml(languages),
        claims=tomlkit.dumps({"claims": named}) if named else _EXAMPLE_CLAIM,
    )
    settings = parse_settings(text, "The new study")
    preview, problem = pl.DataFrame(), None
    try:
        rows = read_rows(first, settings.corpus, settings.study.timezone)
        preview = rows.filter(pl.col("reason").is_null()).select("doc_id", "time", "author", "text").head(3)
    except ClaimloopError as error:
        problem = str(error)
    write_text(target, text)
    return Started(target, columns, languages, preview, problem)


def _pattern(root: Path, given: Path) -> tuple[str, Path]:
    """How study.toml names a file, folder or pattern, and the first file that it stands for."""
    given = Path(os.path.abspath(given))  # noqa: PTH100  (a link keeps its name)
    pattern = given / "*" if given.is_dir() else given
    matches = [given] if given.is_file() else sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    if not (matches := [path for path in matches if path.is_file()]):
        raise ClaimloopError(f"No file matches '{pattern}'. Check the path.")
    return (pattern.relative_to(root) if pattern.is_relative_to(root) else pattern).as_posix(), matches[0]


def _toml(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()
