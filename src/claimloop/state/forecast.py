"""How much the models have left to do, and how long that will take on this machine."""

from collections import Counter
from collections.abc import Callable
from time import perf_counter

import numpy as np
import polars as pl

from claimloop.calibration.pilot import RANDOM_UNITS
from claimloop.state.blocks import blocks, dated_units
from claimloop.state.plan import Plan
from claimloop.state.screening import notes_on, tasks
from claimloop.state.sentence_types import units_to_read

_TIMED_TEXTS = 32
_WORTH_SAYING = 2000


def _distinct(units: pl.LazyFrame) -> np.ndarray:
    return (
        units.select(pl.col("text_hash").sort().unique(maintain_order=True)).collect().to_series().to_numpy()
    )


def unembedded(plan: Plan, months: list[str]) -> int:
    has = plan.study.embedder.has
    return sum(int((~has(_distinct(units_to_read(plan, month)))).sum()) for month in months)


def reads_in_full(plan: Plan, month: str) -> int:
    hashes, wordings = _distinct(units_to_read(plan, month)), set(plan.study.settings.wordings.values())
    return sum(int((~plan.study.scorer.has(hashes, wording)).sum()) for wording in wordings)


def screened_reads(plan: Plan, month: str) -> Counter[str]:
    """For each task of the screen a guess, from what it usually reads of a block of that size."""
    done, reads = {note["task"] for note in notes_on(plan, month)}, Counter[str]()
    for units in blocks(dated_units(plan, month)):
        hashes = _distinct(units.lazy())
        usual = round(min(len(hashes), 0.1 * len(hashes) + 10 * len(hashes) ** 0.5))
        for claim, task in tasks(plan, units).items():
            if task not in done:
                known = plan.study.scorer.has(hashes, plan.study.claim(claim).text)
                reads[task] += max(usual - int(known.sum()), 0)
    return reads


def expected_seconds(plan: Plan) -> float | None:
    """None for a short job. Times both models on some of the pilot's texts, whose results are kept."""
    study = plan.study
    if study.cluster:  # whose pace shows only once it works
        return None
    # The other months only wait for the rules, which seldom send the screen far.
    months = [
        month
        for month in plan.stale("scores")
        if not (plan.is_current("embeddings", month) and plan.has_present_settings("scores", month))
    ]
    reads = sum(
        screened_reads(plan, m).total() if plan.is_screened else reads_in_full(plan, m) for m in months
    )
    if reads < _WORTH_SAYING:
        return None
    each = -(-4 * RANDOM_UNITS // len(months))
    lowest = (
        units_to_read(plan, m).select("lottery", "model_text").bottom_k(each, by="lottery") for m in months
    )
    texts = [text for _, text in sorted(row for units in lowest for row in units.collect().rows())]
    pairs = study.scorer.missing(texts, list(study.settings.wordings.values()))
    seconds = reads * _pace(study.scorer.fill, pairs)
    return seconds + unembedded(plan, months) * _pace(study.embedder.vectors, study.embedder.missing(texts))


def _pace(work: Callable[[list], object], items: list) -> float:
    """Seconds for one item, once the model is loaded."""
    work(items[:_TIMED_TEXTS])
    timed, started = items[_TIMED_TEXTS : 2 * _TIMED_TEXTS], perf_counter()
    work(timed)
    return (perf_counter() - started) / len(timed) if timed else 0
