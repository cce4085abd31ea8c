"""From matches and the audit's answers to prevalence."""

from collections.abc import Iterator

import polars as pl

from claimloop.adapters.shards import WHOLE
from claimloop.assets.step import Shard, step
from claimloop.estimation.audit_tables import audit_tables, with_estimates
from claimloop.estimation.series import count, overall
from claimloop.state.audits import audit_inputs, draws
from claimloop.state.plan import Plan
from claimloop.state.selection import counted_documents


@step("results", also_after=("answers",))
def prevalence(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each claim's share of all documents, undated ones included, and what its audit makes of that share."""
    study, shares, files = plan.study, _shares(plan), []
    if any(draws(study, name) for name in study.settings.definitions):
        tables = audit_tables(audit_inputs(plan))
        shares = with_estimates(shares, tables)
        for name, table in tables.items():
            study.shards.write(name, WHOLE, table, plan.fingerprint("prevalence", WHOLE) or "")
            files.append(study.shards.path(name).relative_to(study.root).as_posix())
    yield Shard(shares, notes={"files": files})


def _shares(plan: Plan) -> pl.DataFrame:
    partial = not plan.is_whole or bool(plan.stale("matches"))
    team = plan.scan("claims").select("claim", pl.lit(None, pl.String).alias("coder"), "state", "banded")
    documents = counted_documents(plan).with_columns(partial=partial)
    everything, has_authors = pl.DataFrame({"partial": [partial]}), bool(plan.study.settings.corpus.author)
    return overall(count(plan.scan("matches"), documents, team.collect(), everything, has_authors))
