"""Small tables that are kept for each volume of the corpus, so that a refresh makes only the last one's.

A volume's tables are stacked in one shard, where a killed run cannot leave them at odds.
"""

from collections.abc import Callable, Collection, Iterator, Mapping

import polars as pl

from claimloop.state.plan import Plan
from claimloop.state.volumes import volumes

Tables = Mapping[str, pl.DataFrame]
Build = Callable[[Plan, list[list[str]]], Iterator[Tables]]  # from runs of months to the tables of each

_ROWS = 200_000


def brought_up_to_date(
    plan: Plan, name: str, build: Build, steps: Collection[str], *more: object
) -> list[str]:
    """The parts of the shards `name`, for the months that are matched. They rest on `steps` and on `more`."""
    shards = plan.study.shards
    matched = {months[0]: volume for volume in volumes(plan) if (months := volume.current("matches"))}
    shards.keep_only(name, matched)
    keys = {part: volume.key(("matches", *steps), *more) for part, volume in matched.items()}
    stale = [
        part for part in matched if not (stamp := shards.stamp(name, part)) or stamp.fingerprint != keys[part]
    ]
    built = build(plan, [matched[part].current("matches") for part in stale])
    for part, tables in zip(stale, built, strict=True):
        shards.write(name, part, _stack(tables), keys[part])
    return list(matched)


def _stack(tables: Tables) -> Iterator[pl.DataFrame]:
    """Each table's rows in turn, with the other tables' columns empty."""
    named = [
        table.select(pl.all().name.prefix(f"{name}.")).with_columns(table=pl.lit(name))
        for name, table in tables.items()
    ]
    yield (empty := pl.concat([table.clear() for table in named], how="diagonal"))
    for table in named:
        yield from (pl.concat([empty, rows], how="diagonal") for rows in table.iter_slices(_ROWS))


def unstack(stacked: pl.LazyFrame, name: str) -> pl.LazyFrame:
    own = pl.col(f"^{name}\\..*$").name.replace(f"^{name}\\.", "")
    return stacked.filter(table=name).select(own)
