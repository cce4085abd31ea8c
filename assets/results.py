"""What the researcher takes away."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from claimloop.adapters.database import publish
from claimloop.adapters.files import replacing
from claimloop.assets.step import Shard, step
from claimloop.state.plan import Plan
from claimloop.state.tables import period_in_use, scope_in_words, tables


@step("results")
def results(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """results/study.duckdb with every table that is up to date, and a figure for each claim."""
    study = plan.study
    published = tables(plan)
    publish(study.database, published)
    paths = [path.relative_to(study.root).as_posix() for path in (study.database, *_figures(plan, published))]
    yield Shard(pl.DataFrame({"path": paths}), notes={"files": paths})


def _figures(plan: Plan, published: dict[str, pl.LazyFrame]) -> list[Path]:
    from claimloop.report.figures import draw, figure_name, is_ours  # matplotlib is slow to import

    folder, paths = plan.study.results / "figures", []
    if {"series", "prevalence"} <= published.keys():
        series = published["series"].collect()
        totals = published["prevalence"].join(
            published["claims"].select("claim", "text"), on="claim", maintain_order="left"
        )
        for total in totals.collect().iter_rows(named=True):
            paths.append(folder / figure_name(total["claim"], total["state"], total["partial"]))
            with replacing(paths[-1]) as draft:
                own = series.filter(claim=total["claim"])
                draw(draft, total["text"], own, total, period_in_use(plan), scope_in_words(plan))
    for path in folder.glob("*.png"):
        if path not in paths and is_ours(path):
            path.unlink()
    return paths
