"""What the researcher takes away."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import polars as pl

from claimloop.adapters.database import publish, whole
from claimloop.adapters.outputs import Outputs, as_markdown
from claimloop.adapters.shards import WHOLE
from claimloop.assets.step import Shard, step
from claimloop.report.charts import marks
from claimloop.report.examples import examples_for
from claimloop.report.results import Results
from claimloop.state.examples import shortlists
from claimloop.state.plan import Plan
from claimloop.state.steps import code_version
from claimloop.state.tables import tables_in_parts


def _charts(plan: Plan) -> dict[str, dg.MetadataValue]:
    stamp, folder = plan.stamp("results", WHOLE), plan.study.results / "figures"
    names = stamp.notes["charts"] if stamp else []
    return {name: dg.MetadataValue.md(as_markdown(folder / name)) for name in names}


@step("results", shown=_charts)
def results(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """results/study.duckdb with every table that is up to date, the report, and each claim's figure."""
    study = plan.study
    published = tables_in_parts(plan)
    shown = Results.of(study.root.name, study.settings, {name: whole(t) for name, t in published.items()})
    outputs = Outputs(study.results, shown, code_version())
    texts = shortlists(plan, len(shown.claims))
    study.shards.path("results").unlink(missing_ok=True)
    with ThreadPoolExecutor(1) as beside:  # the database mostly waits for the disk
        drawn = beside.submit(lambda: outputs.draw(None if texts is None else examples_for(shown, texts)))
        publish(study.database, published)
    written = [study.database, *outputs.write(drawn.result())]
    # Only each claim's first figure: the others may name groups, which come from the corpus.
    charts = [".".join([claim["claim"], *marks(claim), "png"]) for claim in shown.claims]
    paths = [path.relative_to(study.root).as_posix() for path in written]
    yield Shard(pl.DataFrame({"path": paths}), notes={"files": paths, "charts": charts})
