"""From the corpus's files to one row for each of their records."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from claimloop.corpus.formats import no_column, read_records
from claimloop.corpus.identity import ID_COLUMNS
from claimloop.corpus.ids import present, read_ids, tidy
from claimloop.corpus.names import free_names
from claimloop.corpus.near_copies import BANDS
from claimloop.corpus.records import ROLES, Records
from claimloop.corpus.source import Source
from claimloop.corpus.text_files import is_text_file, read_texts
from claimloop.corpus.times import order_evidence, read_times, settle_order
from claimloop.errors import ClaimloopError
from claimloop.settings import Columns, CorpusSettings

MAX_TEXT_CHARS = 10_000_000

RESERVED = {
    "row",
    "doc_id",
    "time",
    "author",
    "text",
    "retweet",
    "reason",
    "file",
    "language",
    "day",
    "month",
}
RESERVED |= {"copy_of", "sketch", *ID_COLUMNS, *BANDS}
# Where an export puts the whole of a text that it has cut short.
_FULL_TEXTS = ("extended_tweet.full_text", "note_tweet.text")
_PLAIN_TEXTS = ("text", "full_text")


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame  # with `own_id` where a known format vouches for the id
    records: Records


def kept_columns(corpus: CorpusSettings) -> dict[str, str]:
    """For each name under `keep`, the name of its column in the results."""
    return free_names(corpus.keep, RESERVED, "kept_")


def no_rows(corpus: CorpusSettings) -> pl.DataFrame:
    schema = {"row": pl.Int64, "doc_id": pl.String, "time": pl.Datetime("us", "UTC")}
    schema |= {"author": pl.String, "text": pl.String, "retweet": pl.Boolean, "reason": pl.String}
    schema |= dict.fromkeys(kept_columns(corpus).values(), pl.String)
    return pl.DataFrame(schema=schema | {"file": pl.String, "own_id": pl.Boolean})  # type: ignore[arg-type]


def read_files(
    files: Mapping[str, Path], corpus: CorpusSettings, timezone: str, root: Path
) -> Iterator[Batch]:
    """The rows of files, given under the names to show for them. Text files come last, as one table."""
    texts: dict[Columns, dict[str, Path]] = defaultdict(dict)
    for name, path in files.items():
        columns = corpus.columns_for(name)
        required = [column for role in ROLES if (column := getattr(columns, role))]
        optional = [*corpus.keep, *(_FULL_TEXTS if columns.text in _PLAIN_TEXTS else ())]
        source = Source(path)
        if is_text_file(source, required):
            texts[columns][name] = path
        else:
            read = partial(read_records, source, required, optional)
            yield from _batches(path, name, read, columns, corpus, timezone)
    for columns, paths in texts.items():
        names = [*filter(None, (getattr(columns, role) for role in ROLES)), *corpus.keep]
        read = partial(read_texts, paths, corpus, root, list(dict.fromkeys(names)))
        yield from _batches(next(iter(paths.values())).parent, "", read, columns, corpus, timezone)


def check_names(
    place: Path | str,
    named: Sequence[Columns],
    keep: Sequence[str],
    found: Collection[str],
    columns: Sequence[str],
) -> None:
    """A known format may lack any name, and any file a kept one. A name that no file has is wrong."""
    names = [name for each in named for role in ROLES if not _means_own(role, name := getattr(each, role))]
    if unknown := [name for name in (*names, *keep) if name not in found]:
        raise no_column(place, unknown[0], list(dict.fromkeys(columns)))


def _batches(
    path: Path,
    name: str,
    read: Callable[[], Iterator[Records]],
    columns: Columns,
    corpus: CorpusSettings,
    timezone: str,
) -> Iterator[Batch]:
    own: set[str] | None = None
    order, spelled_count, times_count, example = None, 0, 0, ""
    for records in read():
        own = _own_roles(records, columns) if own is None else own
        cells = _roles(records, columns, own)
        spelled = present(cells["time"])
        if order is None and len(order_evidence(spelled)):
            # Any row may show which of day and month comes first, so the file is read through once for that.
            evidence = [order_evidence(present(_roles(later, columns, own)["time"])) for later in read()]
            order = settle_order(pl.concat(evidence), columns.date_order or corpus.date_order, path)
        times = read_times(spelled, timezone, order)
        spelled_count, times_count = spelled_count + spelled.count(), times_count + times.count()
        example = example or next(iter(spelled.drop_nulls().head(1)), "")
        if spelled_count > 1 and not times_count:
            raise ClaimloopError(
                f"{path}: no time can be read from column '{spelled.name}', which holds values such as "
                f"{example[:60]!r}. Name another column, or write times like 2020-10-01 14:03:00."
            )
        posts = pl.DataFrame() if records.posts is None else records.posts
        text = pl.col("text")
        reason = (
            pl.when(~text.str.contains(r"\S"))
            .then(pl.lit("empty text"))
            .when(text.str.len_chars() > MAX_TEXT_CHARS)
            .then(pl.lit("text too long"))
            .when(spelled.is_not_null() & times.is_null())
            .then(pl.lit("unreadable time"))
        )
        rows = pl.DataFrame(
            {
                "row": records.rows,
                "doc_id": read_ids(cells["id"], path),
                "time": times,
                "author": read_ids(cells["author"], path),
                "text": cells["text"].fill_null(""),
            }
        ).with_columns(
            retweet=text.str.contains(r"(?i)^\s*RT:?\s*@\w") | posts.get_column("retweet", default=False),
            reason=pl.coalesce(records.reasons, reason),
        )
        kept = [tidy(_column(records, column)).alias(title) for column, title in kept_columns(corpus).items()]
        origin = {"file": posts.get_column("file", default=pl.lit(name)), "own_id": pl.lit("id" in own)}
        yield Batch(rows.hstack(kept).with_columns(**origin), records)


def _means_own(role: str, name: str | None) -> bool:
    return name in (None, role) or (role == "text" and name in _PLAIN_TEXTS)


def _own_roles(records: Records, columns: Columns) -> set[str]:
    """The roles that a known format fills itself, since the study names none of its fields for them."""
    if (posts := records.posts) is None:
        return set()
    return {
        role
        for role in ROLES
        if (name := getattr(columns, role)) not in records.cells.columns
        or (_means_own(role, name) and (posts[role].count() or not posts["id"].count()))
    }


def _roles(records: Records, columns: Columns, own: set[str]) -> dict[str, pl.Series]:
    cells = {role: _column(records, getattr(columns, role)) for role in ROLES}
    for name in _FULL_TEXTS if columns.text in _PLAIN_TEXTS else ():
        if name in records.cells.columns:
            cells["text"] = records.cells[name].replace("", None).fill_null(cells["text"])
    return cells if records.posts is None else cells | {role: records.posts[role] for role in own}


def _column(records: Records, name: str | None) -> pl.Series:
    if name is not None and name in records.cells.columns:
        return records.cells[name]
    return pl.repeat(None, len(records.rows), dtype=pl.String, eager=True)
