"""What every asset shares: skip what is current, validate and write the rest, report to Dagster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import dagster as dg

from claimloop.adapters.schemas import InvalidShard
from claimloop.adapters.shards import WHOLE, Frames
from claimloop.assets.partitions import MONTHS, register_months
from claimloop.assets.shown import check_results, check_specs, month_metadata, schema_fault, table_metadata
from claimloop.errors import ClaimloopError
from claimloop.resources.study import PLANNED_TAG, StudyResource
from claimloop.state.gaps import Gaps
from claimloop.state.plan import Plan
from claimloop.state.steps import STEPS, steps_for


@dataclass(frozen=True)
class Shard:
    frames: Frames
    part: str = WHOLE
    notes: dict[str, Any] = field(default_factory=dict)


Build = Callable[[Plan, list[str]], Iterator[Shard]]
Shown = Callable[[Plan], dict[str, Any]]


@dataclass(frozen=True)
class StepAsset:
    """A step's asset, but for its place in the graph, which depends on the steps that a study uses."""

    group: str
    also_after: tuple[str, ...]
    shown: Shown | None
    build: Build

    @property
    def name(self) -> str:
        return self.build.__name__

    @property
    def inputs(self) -> set[str]:
        return {*STEPS[self.name].inputs, *self.also_after}

    def after(self, deps: Iterable[str]) -> dg.AssetsDefinition:
        name, monthly = self.name, STEPS[self.name].monthly

        @dg.asset(
            name=name,
            description=self.build.__doc__,
            group_name=self.group,
            deps=sorted(deps),
            op_tags={"dagster/priority": -list(STEPS).index(name)},  # the pilot first: coders wait for it
            partitions_def=MONTHS if monthly else None,
            backfill_policy=dg.BackfillPolicy.single_run() if monthly else None,
            check_specs=check_specs(name),
        )
        def asset(context: dg.AssetExecutionContext, study: StudyResource) -> Iterator[Any]:
            plan = study.plan()
            if not plan.wants(name):
                raise ClaimloopError(f"The study no longer uses the step '{name}'. Reload the definitions.")
            STEPS[name].pin_models(plan.study)
            picked = list(context.partition_keys) if monthly else [WHOLE]
            parts = plan.parts(name) if PLANNED_TAG in context.run.tags else picked
            stale = sorted({*_buildable(plan, name, parts), *_under_an_older_rule(plan, name)})
            try:
                if stale:
                    self._write(plan, stale)
                    plan = study.plan()
            except InvalidShard as fault:
                yield schema_fault(fault)
                raise
            if name == "sources":
                register_months(context.instance, list(plan.months))
            yield from self._report(context, plan, picked, stale)

        return asset

    def _write(self, plan: Plan, stale: list[str]) -> None:
        gaps = Gaps(plan.study)
        for shard in self.build(plan, stale):
            made_from = plan.fingerprint(self.name, shard.part) or ""
            shard.notes["made_with"] = plan.settings_of(self.name, shard.part)
            plan.study.shards.write(self.name, shard.part, shard.frames, made_from, shard.notes)
            gaps.note(self.name, shard.part)

    def _report(
        self, context: dg.AssetExecutionContext, plan: Plan, picked: list[str], rebuilt: list[str]
    ) -> Iterator[Any]:
        """Dagster records the months that were picked by itself, and is told of the others."""
        name, version = self.name, None
        metadata = table_metadata(plan, name) | (self.shown(plan) if self.shown else {})
        if STEPS[name].monthly:
            for month in sorted({*picked, *rebuilt}):
                own = month_metadata(plan, name, month) | {"rebuilt": month in rebuilt}
                if month in picked:
                    context.add_asset_metadata(own, partition_key=month)
                else:
                    yield dg.AssetMaterialization(name, partition=month, metadata=metadata | own)
        else:
            metadata["rebuilt"] = bool(rebuilt)
            if stamp := plan.stamp(name, WHOLE):
                version = dg.DataVersion(stamp.digest)
        yield dg.MaterializeResult(
            metadata=metadata, data_version=version, check_results=check_results(plan, name)
        )


def step(
    group: str, also_after: tuple[str, ...] = (), shown: Shown | None = None
) -> Callable[[Build], StepAsset]:
    """Make an asset of a function that builds a step's stale parts. Its inputs are those in `STEPS`.

    `shown` gives further metadata for Dagster's UI, which must hold no corpus text.
    """
    return partial(StepAsset, group, also_after, shown)


def _under_an_older_rule(plan: Plan, name: str) -> list[str]:
    """A backfill of some months can move a rule. The months that were done before must then follow it."""
    if not STEPS[name].monthly or "calibrations" not in steps_for(name, plan.study):
        return []
    return [
        part
        for part in plan.stale(name)
        if plan.fingerprint(name, part) and plan.has_present_settings(name, part)
    ]


def _buildable(plan: Plan, name: str, parts: list[str]) -> list[str]:
    if not parts or not set(parts) <= set(plan.parts(name)):
        raise ClaimloopError(
            "The range holds no months of the corpus. Materialize 'sources', then pick again."
        )
    for part in parts:
        if plan.fingerprint(name, part) is None:
            inputs = ", ".join(filter(plan.wants, STEPS[name].inputs))
            raise ClaimloopError(
                f"'{name}' needs its inputs ({inputs}) to be up to date. Run again from those."
            )
    return [part for part in parts if not plan.is_current(name, part)]
