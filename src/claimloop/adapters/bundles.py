"""A bundle on disk: a zip archive of Parquet tables and a manifest, or the same unpacked."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from claimloop.adapters.files import replacing
from claimloop.errors import ClaimloopError, too_new

FORMAT = 1
_MANIFEST = "manifest.json"
_MOST_GROWTH = 100  # Parquet is packed already
_README = """\
A claimloop replication bundle. With claimloop {version} installed, run:

    claimloop rebuild BUNDLE

That recomputes the study's tables, report and figures without a model or the texts, and compares the tables
with those in published/.

manifest.json   settings, versions, model revisions, and the SHA-256 of each input file
data/           what the numbers are computed from: scores, answers, thresholds, days and pseudonyms
recorded/       what cannot be recomputed without the texts: each claim's checks, and the wordings tried
published/      the study's own results
"""


@dataclass(frozen=True)
class Bundle:
    manifest: dict[str, Any]
    data: dict[str, pl.LazyFrame]
    recorded: dict[str, pl.LazyFrame]
    published: dict[str, pl.LazyFrame]


def write_bundle(path: Path, manifest: dict[str, Any], tables: Iterable[tuple[str, pl.LazyFrame]]) -> None:
    """A table is named `folder/table`, or `folder/table/part` if it comes in parts."""
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w") as archive,
        TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder,
    ):
        archive.writestr("README.txt", _README.format(version=manifest["versions"]["claimloop"]))
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT} | manifest, indent=2, ensure_ascii=False))
        for name, table in tables:
            table.sink_parquet(part := Path(folder) / "table.parquet")
            archive.write(part, f"{name}.parquet")


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    """The tables are read lazily, so a fault in one may show anywhere within the block."""
    if not path.exists():
        raise ClaimloopError(f"There is no bundle {path}. `claimloop export STUDY` makes one.")
    try:
        with TemporaryDirectory() as unpacked:
            folder = path if path.is_dir() else _unpack(path, Path(unpacked))
            manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
            if manifest["format"] > FORMAT:
                raise too_new(path)
            yield Bundle(manifest, *(_tables(folder / name) for name in ("data", "recorded", "published")))
    except (
        zipfile.BadZipFile,
        FileNotFoundError,
        KeyError,
        TypeError,
        ValueError,
        pl.exceptions.PolarsError,
    ) as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.120}"
        raise ClaimloopError(
            f"{path} is not a whole claimloop bundle ({cause}). Get or export it again."
        ) from None


def _unpack(path: Path, folder: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_GROWTH * path.stat().st_size:
            raise zipfile.BadZipFile("it unpacks to far more than any bundle does")
        archive.extractall(folder)
    return folder


def _tables(folder: Path) -> dict[str, pl.LazyFrame]:
    return {
        path.stem: pl.scan_parquet(
            sorted(path.glob("*.parquet")) if path.is_dir() else path, glob=False, hive_partitioning=False
        )
        for path in folder.iterdir()
        if path.stem.isidentifier()
    }
