"""From files to rows, by month."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from claimloop.adapters.progress import progress
from claimloop.adapters.shards import digest
from claimloop.assets.step import Shard, step
from claimloop.corpus.identity import DUPLICATE, REUSED, repeats, with_content_ids
from claimloop.corpus.reading import read_rows
from claimloop.errors import ClaimloopError
from claimloop.estimation.calendar import day_index
from claimloop.hashing import fingerprint
from claimloop.state.plan import STEPS, Plan, reading_settings
from claimloop.state.scope import UNDATED
from claimloop.state.study import Study


@step("corpus")
def sources(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Parses the files that changed, marks duplicate ids and registers the months."""
    study, shards = plan.study, plan.study.shards
    rows = shards.scan("files", _parse_changed_files(study)).with_row_index("index")
    rows = (
        rows.join(
            repeats(rows, study.settings.corpus.id).lazy(), on="index", how="left", maintain_order="left"
        )
        .with_columns(doc_id=pl.coalesce("new_id", "doc_id"), reason=pl.coalesce("reason", "new_reason"))
        .drop("index", "new_id", "new_reason", "made_id")
    )
    month = pl.col("day").dt.to_string("%Y-%m").fill_null(UNDATED)
    months: dict[str, Any] = {}
    for key in sorted(rows.select(month.unique()).collect().to_series()):
        frame = rows.filter(month == key).collect()
        days = frame["day"].unique().cast(pl.String).fill_null(UNDATED).sort().to_list()
        months[key] = {"digest": digest(frame), "days": days}
        if not (stamp := shards.stamp("rows", key)) or stamp.digest != months[key]["digest"]:
            shards.write("rows", key, frame, "")
    if not months:
        raise ClaimloopError(
            f"The corpus's files hold no rows: {', '.join(study.files)}. Check 'files' in study.toml."
        )
    for name in ("rows", *(name for name, step in STEPS.items() if step.monthly)):
        shards.keep_only(name, months)
    once = shards.scan("rows", months).filter(~pl.col("reason").is_in([DUPLICATE, REUSED]).fill_null(False))
    yield Shard(day_index(once), notes={"months": months})


def _parse_changed_files(study: Study) -> list[str]:
    zone = study.settings.study.timezone
    parts = {name: fingerprint(name) for name in study.files}
    made_from = {name: fingerprint(reading_settings(study), stat) for name, stat in study.file_stats.items()}
    changed = [
        name
        for name, part in parts.items()
        if not (stamp := study.shards.stamp("files", part)) or stamp.fingerprint != made_from[name]
    ]
    with progress("Reading files", len(changed), study.progress_file) as advance:
        for name in changed:
            rows = with_content_ids(read_rows(study.files[name], study.settings.corpus, zone))
            rows = rows.with_columns(
                file=pl.lit(name), day=pl.col("time").dt.convert_time_zone(zone).dt.date()
            )
            study.shards.write("files", parts[name], rows, made_from[name])
            advance(1)
    study.shards.keep_only("files", set(parts.values()))
    return list(parts.values())
