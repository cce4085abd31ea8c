"""Who the quoted are."""

from collections.abc import Iterator

import polars as pl

from claimloop.actors.linking import actor_table
from claimloop.assets.step import Shard, step
from claimloop.state.actors import Actors
from claimloop.state.plan import Plan

_NAMED = 5


@step("statements")
def actors(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each quoted name's link, and the actor's attributes on each day that it is quoted."""
    pairs = plan.scan("statements").select("actor", "day").unique().sort("actor", "day").collect()
    known = Actors.of(plan)
    known.look_up()
    plan.forget_fingerprints()  # the snapshot, which is among this step's inputs, may have grown
    links = known.links()
    unknown = [name for name, link in links.items() if link.state in ("not found", "not looked up")]
    counts = plan.scan("statements").filter(pl.col("actor").is_in(unknown)).group_by("actor").len().collect()
    commonest = counts.sort("len", "actor", descending=[True, False])["actor"].head(_NAMED).to_list()
    yield Shard(
        actor_table(pairs.iter_rows(), links), notes={"unknown": counts["len"].sum(), "commonest": commonest}
    )
