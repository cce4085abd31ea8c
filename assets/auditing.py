"""From matches and the audit's answers to prevalence."""

from collections.abc import Iterator

from claimloop.adapters.shards import WHOLE
from claimloop.assets.step import Shard, step
from claimloop.estimation import breakdowns
from claimloop.estimation.audit_tables import audit_tables, with_estimates
from claimloop.state.audit_frames import estimated, frame_parts
from claimloop.state.audits import FRAMES, audit_inputs, audited
from claimloop.state.counts import all_counts
from claimloop.state.materials import PASSAGES, STATEMENTS, Material
from claimloop.state.plan import Plan


@step("results", also_after=("answers",))
def prevalence(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each claim's share of all documents, undated ones included, and what its audit makes of that share."""
    yield _audited(plan, PASSAGES)


@step("results", also_after=("answers",))
def viewpoint_prevalence(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each viewpoint's share of all statements, and what its audit makes of that share."""
    yield _audited(plan, STATEMENTS)


def _audited(plan: Plan, material: Material) -> Shard:
    study, shares = plan.study, breakdowns.prevalence(all_counts(plan, material))
    if not audited(study, material):
        return Shard(shares)
    study.shards.path(material.prevalence).unlink(missing_ok=True)  # it vouches for the shards below
    if material is PASSAGES:
        parts = frame_parts(plan)
        tables = estimated(plan, parts)
    else:  # every statement is classified, so there are few
        parts, tables = [], audit_tables(audit_inputs(plan, material), material.item)
    paths = [study.shards.path(FRAMES, part) for part in parts]
    for name, table in tables.items():
        shard = material.prefix + name
        study.shards.write(shard, WHOLE, table, plan.fingerprint(material.prevalence, WHOLE) or "")
        paths.append(study.shards.path(shard))
    files = [path.relative_to(study.root).as_posix() for path in paths]
    return Shard(with_estimates(shares, tables), notes={"files": files, "frames": parts})
