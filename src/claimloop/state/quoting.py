"""What the statements are counted from, out of a study's shards, and the tables that result."""

import polars as pl

from claimloop.adapters.shards import WHOLE
from claimloop.estimation.calendar import calendar
from claimloop.state.counts import period_in_use
from claimloop.state.items import ACTOR_PARTY
from claimloop.state.plan import Plan
from claimloop.state.statement_grades import STEP, statement_grades
from claimloop.state.statements import outlet_column
from claimloop.viewpoints.analysis import Classified


def statements_in(plan: Plan, step: str) -> pl.DataFrame:
    """Those of the months that `step` has done, each with its actor as that stood on the day."""
    shards, months = plan.study.shards, plan.current(step)
    documents = shards.scan("documents", months).filter(pl.col("reason").is_null())
    actors = plan.scan("actors").select("actor", "day", "name", "party", "gender")
    return (
        shards.scan("statements", months)
        .join(documents.select("doc_id", article=pl.coalesce("copy_of", "doc_id")), on="doc_id")
        .join(actors, on=["actor", "day"], how="left", nulls_equal=True)
        .select("doc_id", "position", "article", "day", "outlet", "party", "gender", actor="name")
        .sort("doc_id", "position")
        .collect()
    )


def is_partial(plan: Plan, step: str) -> bool:
    return not plan.is_whole or bool(plan.stale(step))


def classified(plan: Plan) -> Classified:
    settings, period = plan.study.settings, period_in_use(plan)
    knew = (pl.col("kind") == "viewpoint") & settings.classification.knows_actor
    claims = plan.scan("claims").filter(pl.col("claim").is_in(list(settings.subjects)))
    done = plan.scope.within(day for month in plan.current(STEP) for day in plan.months[month]["days"])
    days = plan.study.shards.read("sources").with_columns(counted=pl.col("day").cast(pl.String).is_in(done))
    periods = calendar(days, period, settings.study.timezone).select("period", "coverage", "stray")
    if plan.scope.sample:
        periods = periods.with_columns(pl.col("coverage").replace(["complete", "partial"], "sample"))
    return Classified(
        statements=statements_in(plan, STEP),
        grades=statement_grades(plan).collect(),
        claims=claims.select("claim", "kind", "state", knew_actor=knew).collect(),
        calendar=periods,
        sides=settings.sides,
        period=period,
        partial=is_partial(plan, STEP),
    )


def quoted_columns(plan: Plan) -> dict[str, str]:
    """Each of the statements' groups under the name by which an export lists it."""
    if not plan.current("voices"):
        return {}
    outlet = outlet_column(plan.study, plan.scan("documents").collect_schema().names())
    return {"actor": "actor", "party": ACTOR_PARTY, "gender": "actor_gender", "outlet": outlet or "outlet"}


def quoting_tables(plan: Plan) -> dict[str, pl.LazyFrame]:
    found = {step: plan.scan(step) for step in ("voices", "statement_shares") if plan.current(step)}
    if stamp := plan.stamps("statement_shares").get(WHOLE):
        found |= {name: plan.study.shards.scan(name) for name in stamp.notes["tables"]}
    return found
