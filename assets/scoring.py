"""Running the models. Only what their cache lacks reaches them."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import starmap

import numpy as np
import polars as pl

from claimloop.adapters.cluster import side_by_side
from claimloop.adapters.models import Hashed
from claimloop.adapters.progress import Meter, progress
from claimloop.assets.step import Shard, step
from claimloop.hashing import fingerprint
from claimloop.screening.bursts import judged, leaders
from claimloop.state.blocks import blocks, dated_units, digest_of
from claimloop.state.forecast import reads_in_full, screened_reads, unembedded
from claimloop.state.plan import Plan
from claimloop.state.screening import SCORES, Block, Screened, bases, screened_before, tasks
from claimloop.state.sentence_types import units_to_read
from claimloop.state.steps import code_version

_BATCH = 20_000


@step("scoring")
def embeddings(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """Embeds each unit once, and marks the one that leads each burst of like texts within a day."""
    embedder = plan.study.embedder
    with progress("Embedding texts", unembedded(plan, months), plan.study.progress_file) as advance:
        for month in months:
            units, before = dated_units(plan, month), _leads_before(plan, month)
            for batch in units.iter_slices(_BATCH):
                embedder.fill(Hashed.of_units(batch), advance)
            days = {}
            for day in units.partition_by("day"):
                key = fingerprint(code_version(), embedder.source.revision, digest_of(day))
                days[key] = before[key] if key in before else _leads(plan, day)
            leads = np.concatenate([np.zeros(0, np.bool_), *days.values()])
            notes = {"days": [(key, len(own)) for key, own in days.items()]}
            yield Shard(units.select("doc_id", "position", leads=leads), month, notes)


def _leads(plan: Plan, day: pl.DataFrame) -> np.ndarray:
    drawn, leads = judged(day["lottery"].to_numpy()), np.zeros(day.height, np.bool_)
    leads[drawn[leaders(plan.study.embedder.vectors(Hashed.of_units(day[drawn])))]] = True
    return leads


def _leads_before(plan: Plan, month: str) -> dict[str, np.ndarray]:
    """The days of the month's outdated shard, each under what it was made from."""
    stamp = plan.stamp("embeddings", month)
    if not (days := dict(stamp.notes.get("days", ())) if stamp else {}):
        return {}
    leads = plan.study.shards.read("embeddings", month)["leads"].to_numpy()
    return dict(zip(days, np.split(leads, np.cumsum(list(days.values()))[:-1]), strict=True))


@step("scoring")
def scores(plan: Plan, months: list[str]) -> Iterator[Shard]:
    """The NLI model's log-odds that a unit entails a claim: for all pairs, or the screen's picks."""
    yield from (_screened if plan.is_screened else _in_full)(plan, months)


def _in_full(plan: Plan, months: list[str]) -> Iterator[Shard]:
    study, scorer = plan.study, plan.study.scorer
    total = sum(reads_in_full(plan, month) for month in months)
    with progress("Scoring pairs", total, study.progress_file) as advance:
        for month in months:
            units, found = units_to_read(plan, month).collect(), [pl.DataFrame(schema=SCORES)]
            batches = [Hashed.of_units(batch) for batch in units.iter_slices(_BATCH)]
            for claim, wording in study.settings.wordings.items():
                logits = [scorer.logits(texts, wording, advance) for texts in batches]
                logit = np.concatenate([np.zeros(0, np.float32), *logits])
                found.append(units.with_columns(claim=pl.lit(claim), logit=logit).select(SCORES.names()))
            yield Shard(pl.concat(found), month)


def _screened(plan: Plan, months: list[str]) -> Iterator[Shard]:
    study, expected = plan.study, Counter[str]()
    for month in months:
        expected.update(screened_reads(plan, month))
    with progress("Screening, by expected reads", expected.total(), study.progress_file) as meter:
        for month in months:
            leads = study.shards.read("embeddings", month)["leads"]
            done = dict(screened_before(plan, month))
            parts: list[tuple[str, tuple[str, str]]] = []
            for units in blocks(dated_units(plan, month).with_columns(leads=leads)):
                task, basis = tasks(plan, units), bases(plan, units)
                keys = {claim: (task[claim], basis[claim]) for claim in task}
                jobs = {key: (claim, expected[key[0]]) for claim, key in keys.items() if key not in done}
                done |= zip(jobs, _screen_all(plan, units, list(jobs.values()), meter), strict=True)
                parts += keys.items()
            parts.sort(key=lambda part: part[0])
            notes = [
                {
                    "claim": claim,
                    "task": key[0],
                    "basis": key[1],
                    "read": done[key].scores.height,
                    "tally": done[key].tally,
                }
                for claim, key in parts
            ]
            found = [pl.DataFrame(schema=SCORES), *(done[key].scores for _, key in parts)]
            yield Shard(pl.concat(found), month, {"blocks": notes})


def _screen_all(plan: Plan, units: pl.DataFrame, jobs: list[tuple[str, int]], meter: Meter) -> list[Screened]:
    cluster = plan.study.cluster
    each = side_by_side if cluster and cluster.in_use else starmap
    return list(each(partial(_screen, Block(plan, units), meter), jobs)) if jobs else []


def _screen(block: Block, meter: Meter, claim: str, expected: int) -> Screened:
    with meter.guessed(expected) as advance:
        return block.screen(claim, advance)
