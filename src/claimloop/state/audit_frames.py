"""The claims' audits, from censuses that are kept from run to run."""

from collections.abc import Iterator

import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.adapters.shards import Frames
from claimloop.estimation.audit_tables import condensed_tables
from claimloop.estimation.census import Census
from claimloop.hashing import text_hash
from claimloop.state.audits import FRAMES, audited, frames_of, placed, predicted, small_inputs
from claimloop.state.groups import groups
from claimloop.state.items import described_items
from claimloop.state.materials import PASSAGES
from claimloop.state.plan import Plan
from claimloop.state.stacks import stack, unstack
from claimloop.state.volumes import brought_up_to_date

_AT_ONCE = 6  # volumes that share one pass over the stored frames


def frame_parts(plan: Plan) -> list[str]:
    """Those of the shards `FRAMES`, brought up to date. A draw changes them, and an answer does not."""
    study = plan.study
    drawn = {name: [entry.request_id for entry in own] for name, own in audited(study, PASSAGES).items()}
    steps = ("documents", "units", "sentence_types", "scores")
    rules = plan.digests("calibrations"), study.settings.measures
    return brought_up_to_date(plan, FRAMES, _build, steps, drawn, rules, groups(plan))


def estimated(plan: Plan, parts: list[str]) -> dict[str, pl.DataFrame]:
    stacked = plan.study.shards.scan(FRAMES, parts)
    census = Census(*(unstack(stacked, name) for name in ("cells", "values", "lengths")))
    hashes = dict(unstack(stacked, "texts").collect().rows())

    def holds(answer: Entry) -> bool:
        return hashes.get(answer.doc_id) == answer.text_hash

    return condensed_tables(census, groups(plan), small_inputs(plan, PASSAGES, holds), PASSAGES.item)


def _build(plan: Plan, runs: list[list[str]]) -> Iterator[Frames]:
    """Each volume's census, the hashes of its drawn texts, and its part of the stored frames."""
    study, drawn = plan.study, audited(plan.study, PASSAGES)
    for start in range(0, len(runs), _AT_ONCE):
        some = [(months, *described_items(plan, PASSAGES, months)) for months in runs[start:][:_AT_ONCE]]
        ids = pl.concat(documents["doc_id"] for _, documents, _ in some)
        places = {name: placed(study, PASSAGES, own, ids) for name, own in drawn.items()}
        for months, documents, splits in some:
            here = {name: own.head(documents.height) for name, own in places.items()}
            framed = [name for name, own in here.items() if own["framed"].count()]
            frame = frames_of(predicted(plan, PASSAGES, list(drawn), months, documents, framed), here)
            places = {name: own.slice(documents.height) for name, own in places.items()}
            census = Census.of(frame, documents, splits, pl.col("doc_id"))
            tables = {name: table.collect() for name, table in vars(census).items()}
            texts = _hashes(plan, months, frame.drop_nulls("drawn")["doc_id"])
            yield stack(tables | {"texts": texts, "frame": frame.drop_nulls("framed")})


def _hashes(plan: Plan, months: list[str], ids: pl.Series) -> pl.DataFrame:
    documents = plan.study.shards.scan("documents", months)
    texts = documents.filter(pl.col("doc_id").is_in(ids.implode()), pl.col("reason").is_null())
    rows = [(doc_id, text_hash(text)) for doc_id, text in texts.select("doc_id", "text").collect().rows()]
    return pl.DataFrame(rows, schema={"doc_id": pl.String, "text_hash": pl.Int64}, orient="row")
