"""From the corpus's files to their shards. A file is read again only if it has changed."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from claimloop.adapters.arrivals import still_growing
from claimloop.adapters.progress import progress
from claimloop.adapters.stamps import Stamp
from claimloop.corpus import prose
from claimloop.corpus.merging import prepare
from claimloop.corpus.reading import no_rows, read_files
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.state.months import STRAYS, with_month
from claimloop.state.steps import reading_settings
from claimloop.state.study import Study, file_stat

_SMALL_FILE_BYTES = 2**20

Files = dict[str, Path]


def parse_changed_files(study: Study, quiet_seconds: float) -> tuple[dict[str, Stamp], list[str]]:
    """The parts of the step `files` in order, and the files that were passed over since they still grow."""
    shards, groups = study.shards, _groups(study)
    settings = fingerprint(reading_settings(study))
    changed = {
        part: files
        for part, files in groups.items()
        if not (stamp := shards.stamp("files", part)) or stamp.fingerprint != _made_from(settings, files)
    }
    growing = still_growing((path for files in changed.values() for path in files.values()), quiet_seconds)
    with progress("Reading files", sum(map(len, changed.values())), study.progress_file) as advance:
        for part, files in changed.items():
            if growing.isdisjoint(files.values()):
                growing |= _parse(study, part, files, settings)
            advance(len(files))
    stamps = {part: shards.stamp("files", part) for part in groups}
    parsed = {
        part: stamp for part, stamp in stamps.items() if stamp and stamp.notes.get("settings") == settings
    }
    shards.keep_only("files", parsed)
    return parsed, [name for name, path in study.files.items() if path in growing]


def _groups(study: Study) -> dict[str, Files]:
    """The files that are read into one shard: small text files together, and any other alone."""
    groups: dict[str, Files] = defaultdict(dict)
    for name, path in study.files.items():
        is_small_text = (
            path.suffix.lower() in prose.SUFFIXES and study.file_stats[name][0] < _SMALL_FILE_BYTES
        )
        groups["texts" if is_small_text else fingerprint(name)][name] = path
    return groups


def _made_from(settings: str, files: Files) -> str:
    return fingerprint(settings, {name: file_stat(path) for name, path in files.items()})


def _parse(study: Study, part: str, files: Files, settings: str) -> set[Path]:
    """Write the files' shard, unless some change meanwhile. Returns those."""
    corpus, zone = study.settings.corpus, study.settings.study.timezone
    before = {path: file_stat(path) for path in files.values()}
    notes: dict[str, Any] = {
        "settings": settings,
        "months": [],
        "found": [],
        "columns": [],
        "has_times": 0,
        "has_authors": 0,
    }

    def changed() -> set[Path]:
        return {path for path, stat in before.items() if file_stat(path) != stat}

    def frames() -> Iterator[pl.DataFrame]:
        done = 0
        for batch in read_files(files, corpus, zone, study.root):
            notes["found"] = sorted({*notes["found"], *batch.records.cells.columns})
            notes["columns"] = list(dict.fromkeys([*notes["columns"], *batch.records.columns]))[:100]
            notes["has_times"] |= batch.rows["time"].count() > 0
            notes["has_authors"] |= batch.rows["author"].count() > 0
            rows = with_month(prepare(batch.rows, done), zone)
            notes["months"] = sorted({*notes["months"], *rows["month"].unique()})
            done += rows.height
            yield rows
        if not done:
            yield with_month(prepare(no_rows(corpus), 0), zone)
        if changed():
            raise ClaimloopError("A file changed while it was read.")

    try:
        study.shards.write("files", part, frames(), _made_from(settings, files), notes, apart=STRAYS)
    except ClaimloopError:
        if not (growing := changed()):
            raise
        return growing
    return set()
