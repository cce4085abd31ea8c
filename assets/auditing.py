"""From matches and the audit's answers to prevalence."""

from collections.abc import Iterator

from claimloop.adapters.shards import WHOLE
from claimloop.assets.step import Shard, step
from claimloop.estimation import breakdowns
from claimloop.estimation.audit_tables import audit_tables, with_estimates
from claimloop.state.audits import audit_inputs, draws
from claimloop.state.counts import counted
from claimloop.state.plan import Plan


@step("results", also_after=("answers",))
def prevalence(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each claim's share of all documents, undated ones included, and what its audit makes of that share."""
    study, shares, files = plan.study, breakdowns.prevalence(counted(plan, in_detail=False)), []
    if any(draws(study, name) for name in study.settings.definitions):
        tables = audit_tables(audit_inputs(plan))
        shares = with_estimates(shares, tables)
        for name, table in tables.items():
            study.shards.write(name, WHOLE, table, plan.fingerprint("prevalence", WHOLE) or "")
            files.append(study.shards.path(name).relative_to(study.root).as_posix())
    yield Shard(shares, notes={"files": files})
