"""Who the quoted are."""

from collections.abc import Iterator

from claimloop.actors.linking import actor_table
from claimloop.assets.step import Shard, step
from claimloop.state.actors import Actors
from claimloop.state.plan import Plan


@step("statements")
def actors(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each quoted name's link, and the actor's attributes on each day that it is quoted."""
    pairs = plan.scan("statements").select("actor", "day").unique().sort("actor", "day").collect()
    known = Actors.of(plan)
    known.look_up()
    plan.forget_fingerprints()  # the snapshot, which is among this step's inputs, may have grown
    yield Shard(actor_table(pairs.iter_rows(), known.links()))
