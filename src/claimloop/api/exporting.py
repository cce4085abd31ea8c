"""The replication bundle, and the results rebuilt from one."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimloop.adapters.bundles import Bundle, open_bundle, write_bundle
from claimloop.adapters.database import publish
from claimloop.adapters.files import write_text
from claimloop.adapters.outputs import write_outputs
from claimloop.api.running import ready_for, update
from claimloop.errors import ClaimloopError
from claimloop.estimation.rebuilding import (
    REBUILT,
    is_same,
    rebuild_agreement,
    rebuild_tables,
    rebuild_viewpoints,
)
from claimloop.report.results import CAUTIONS, Results
from claimloop.settings import Settings
from claimloop.state.bundling import Packing
from claimloop.state.manifest import manifest
from claimloop.state.plan import Plan
from claimloop.state.steps import code_version
from claimloop.state.study import Study, StudyPath
from claimloop.viewpoints.analysis import rebuild_counts

_VERDICT = "rebuilt.txt"


@dataclass(frozen=True)
class Exported:
    bundle: Path
    key: Path  # stays behind
    hidden: list[str]  # columns whose groups the bundle knows by pseudonym only


@dataclass(frozen=True)
class Rebuilt:
    folder: Path
    same: list[str]  # the tables that equal the study's own
    different: list[str]
    made_with: str  # the version of claimloop that exported the bundle


def export(study: StudyPath, out: str | Path | None = None, *, columns: Collection[str] = ()) -> Exported:
    """Bring the results up to date and write the bundle, by default to results/bundle.zip.

    `columns` go in as they are: kept columns, author attributes, or doc_id, time, author and text.
    """
    opened = Study(study)
    path = Path(out).expanduser() if out else opened.results / "bundle.zip"
    if path.suffix != ".zip" or path.resolve() in opened.files.values():
        raise ClaimloopError(f"The bundle cannot be written to {path}. Name a new file that ends in .zip.")
    with opened.lock():
        update(study)
        is_only_quoting = opened.settings.statements and not opened.settings.subjects
        ready_for(study, "voices" if is_only_quoting else "results", needs_claims=not is_only_quoting)
        packing = Packing(Plan(Study(study)), columns)
        write_bundle(path, manifest(packing), packing.tables())
    return Exported(path, opened.key_file, packing.mask.hidden)


def rebuild(bundle: str | Path, out: str | Path | None = None) -> Rebuilt:
    """Recompute a bundle's tables, report and figures, and compare the tables with the study's own."""
    path = Path(bundle).expanduser().resolve()
    folder = Path(out).expanduser() if out else path.with_name(f"{path.stem}-rebuilt")
    if any(folder.glob("*")) and not (folder / _VERDICT).exists():
        raise ClaimloopError(f"{folder} holds other files. Name a new folder with --out.")
    with open_bundle(path) as opened:
        settings = Settings.model_validate(opened.manifest["settings"])
        _check_names(opened, settings)
        tables = _recomputed(opened, settings)
        same = {name: is_same(table, opened.published[name]) for name, table in tables.items()}
        lines = [f"{name}: {'same' if equal else 'DIFFERENT'}\n" for name, equal in same.items()]
        write_text(folder / _VERDICT, "".join(lines))
        tables |= {name: table for name, table in opened.recorded.items() if name not in tables}
        inputs = {name: table for name, table in opened.data.items() if name in ("documents", "scores")}
        publish(folder / "study.duckdb", tables | inputs)
        write_outputs(folder, Results.of(opened.manifest["title"], settings, tables), None, code_version())
        different = [name for name in same if not same[name]]
        return Rebuilt(
            folder,
            [name for name in same if same[name]],
            different,
            opened.manifest["versions"]["claimloop"],
        )


def _recomputed(bundle: Bundle, settings: Settings) -> dict[str, pl.LazyFrame]:
    """A study without claims or viewpoints has only the table of who is quoted."""
    how, tables = bundle.manifest["counting"], {}
    if settings.subjects:
        tables = rebuild_tables(bundle.data, settings, how)
        answers, agreement = bundle.recorded["answers"].collect(), bundle.published["agreement"].collect()
        tables["agreement"] = rebuild_agreement(answers, agreement)
        tables = {name: tables[name] for name in REBUILT}
    if of_statements := bundle.manifest.get("counting_statements"):
        tables |= rebuild_viewpoints(bundle.data, settings, of_statements)
    return tables | rebuild_counts(bundle.data, settings.sides, how["period"], how["partial"])


def _check_names(bundle: Bundle, settings: Settings) -> None:
    """Claims and states become the names of files."""
    known = pl.col("claim").is_in(list(settings.definitions)) & pl.col("state").is_in(
        ["calibrated", *CAUTIONS]
    )
    for table in (bundle.data.get("rules"), bundle.recorded.get("claims"), bundle.data.get("quoted_claims")):
        if table is not None and not table.select(known.fill_null(False).all()).collect().item():
            raise ValueError("its claims are not those of its settings")
