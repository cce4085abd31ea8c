"""The study, as one run sees it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Self

import dagster as dg
from pydantic import PrivateAttr

from claimloop.state.excerpts import drop_outdated
from claimloop.state.plan import Plan
from claimloop.state.scope import Scope
from claimloop.state.study import Study
from claimloop.state.upkeep import tidy

PLANNED_TAG = "claimloop/planned"
RANGE_TAGS = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")


class StudyResource(dg.ConfigurableResource):
    """Holds the study's lock for a run, and reads study.toml and the answers once, when the run starts."""

    path: str
    _study: Study = PrivateAttr()

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with Study(self.path).lock():
            self._study = Study(self.path)
            tags = context.run.tags if context.run else {}
            if PLANNED_TAG not in tags:
                tidy(self._study)
                self._take_in(*(tags.get(tag, tags.get("dagster/partition")) for tag in RANGE_TAGS))
            with self._study.cluster.used() if self._study.cluster else nullcontext():
                yield self
            drop_outdated(self.plan())

    def plan(self) -> Plan:
        return Plan(self._study)

    def _take_in(self, first: str | None, last: str | None) -> None:
        """Months picked in Dagster's UI are run whole, whatever range or sample came before."""
        plan = self.plan()
        if first and last and not plan.is_whole:
            picked = [
                day for key, month in plan.months.items() if first <= key <= last for day in month["days"]
            ]
            Scope(picked).with_earlier_days(self._study).save(self._study, plan.days)
