"""From files to rows, by month."""

from collections.abc import Iterator

import dagster as dg

from claimloop.adapters.stamps import Stamp
from claimloop.assets.step import Shard, step
from claimloop.corpus.reading import check_names
from claimloop.errors import ClaimloopError
from claimloop.estimation.calendar import with_strays
from claimloop.state.months import MONTHLY, spans_of, write_months
from claimloop.state.parsing import parse_changed_files
from claimloop.state.plan import Plan
from claimloop.state.steps import STEPS
from claimloop.state.study import Study

# How long a file must have been left alone. Nobody waits for a scheduled run, so it can be more careful.
QUIET_SECONDS = 1
SCHEDULED_QUIET_SECONDS = 20


@step("corpus")
def sources(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Parses the files that changed, marks duplicate ids and near-copies, and registers the months."""
    study, shards = plan.study, plan.study.shards
    is_scheduled = "dagster/schedule_name" in dg.AssetExecutionContext.get().run.tags
    parsed, growing = parse_changed_files(study, SCHEDULED_QUIET_SECONDS if is_scheduled else QUIET_SECONDS)
    if not any(stamp.rows for stamp in parsed.values()):
        raise _no_rows(study, growing)
    if not growing:
        _check_names(study, list(parsed.values()))
    rows = write_months(study, parsed)
    for name in (*MONTHLY, *(name for name in STEPS if STEPS[name].monthly)):
        shards.keep_only(name, rows)
    months = {month: {"digest": stamp.digest, "days": stamp.notes["days"]} for month, stamp in rows.items()}
    has = {role: any(stamp.notes[role] for stamp in parsed.values()) for role in ("has_times", "has_authors")}
    yield Shard(with_strays(spans_of(rows.values())), notes={"months": months, "growing": growing, **has})


def _check_names(study: Study, stamps: list[Stamp]) -> None:
    corpus = study.settings.corpus
    used = {corpus.pattern_for(name): name for name in study.files}
    if unused := [pattern for pattern in corpus.columns if pattern not in used]:
        raise ClaimloopError(
            f"[corpus.columns.\"{unused[0]}\"] applies to no file. Write the pattern as it is under 'files'."
        )
    found, columns = ([name for stamp in stamps for name in stamp.notes[key]] for key in ("found", "columns"))
    place = next(iter(study.files)) if len(study.files) == 1 else "The corpus"
    if columns:
        check_names(place, [corpus.columns_for(name) for name in used.values()], corpus.keep, found, columns)


def _no_rows(study: Study, growing: list[str]) -> ClaimloopError:
    if growing:
        return ClaimloopError(f"{growing[0]} is still being written. Run again when it is complete.")
    if not study.files:
        problems = filter(None, (feed.problem() for feed in study.feeds))
        return ClaimloopError(next(problems, "The feeds have had no entries yet. Run again later."))
    return ClaimloopError(
        f"The corpus's files hold no rows: {', '.join(list(study.files)[:5])}. Check 'files' in study.toml."
    )
