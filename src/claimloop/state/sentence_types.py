"""The types of a study's passages, and the units that its filters leave to the model."""

from collections.abc import Collection

import polars as pl

from claimloop.corpus.languages import UNDETERMINED
from claimloop.errors import ClaimloopError
from claimloop.estimation.type_filter import REMOVED, TYPE_SPLIT, has_any, of_wanted_types
from claimloop.sentence_types.texts import judge_texts
from claimloop.state.excerpts import rows_of
from claimloop.state.groups import groups
from claimloop.state.plan import Plan

_PASSAGE = ["doc_id", "position"]


def check_fits(plan: Plan) -> None:
    """Before the first passage is typed."""
    covered = plan.study.typer.languages
    found = plan.scan("documents").filter(pl.col("reason").is_null()).select(pl.col("language").unique())
    languages = {*plan.study.settings.corpus.languages, *found.collect()["language"]}
    if foreign := sorted(languages - {*covered, UNDETERMINED}):
        raise ClaimloopError(
            f"Sentence types are known in {' and '.join(covered)}, and the study has texts in "
            f"{', '.join(foreign[:5])}. Narrow 'languages' under [corpus], or name a model of your own "
            "under [sentence_types]."
        )
    if TYPE_SPLIT in groups(plan):
        raise ClaimloopError(
            f"The study keeps a column '{TYPE_SPLIT}' and makes one of that name too. Rename yours."
        )


def known_language(plan: Plan) -> pl.Expr:
    """A text too short to tell is taken to be in the study's language, if that is a single one."""
    only, *others = plan.study.settings.corpus.languages or [UNDETERMINED]
    return pl.col("language").fill_null(UNDETERMINED).replace(UNDETERMINED, UNDETERMINED if others else only)


def languages_of(plan: Plan, documents: pl.LazyFrame) -> pl.LazyFrame:
    return documents.filter(pl.col("reason").is_null()).select("doc_id", known_language(plan))


def types_of(plan: Plan, spans: pl.DataFrame) -> pl.DataFrame:
    """The types of some passages or statements, which come with their `text` and `language`."""
    types = judge_texts(spans["text"].to_list(), spans["language"].to_list(), plan.study.typer.probabilities)
    return spans.select(_PASSAGE).hstack(types)


def of_types(plan: Plan, spans: pl.DataFrame, wanted: Collection[str]) -> pl.DataFrame:
    """Those of a few spans that have a sentence of a wanted type. It does not wait for the step."""
    if not wanted:
        return spans
    return spans.filter(_typed(plan, spans).select(has_any(wanted)).to_series())


def without_other_statements(plan: Plan, month: str, grades: pl.DataFrame) -> pl.DataFrame:
    """A claim's filter holds for the statements that make it too. Viewpoints are not filtered."""
    settings = plan.study.settings
    wanted = {
        name: own.sentence_types or settings.corpus.sentence_types for name, own in settings.claims.items()
    }
    if not (filters := {name: types for name, types in wanted.items() if types}):
        return grades
    filtered = grades.filter(pl.col("claim").is_in(list(filters)))
    said = plan.study.shards.read("statements", month).join(filtered, on=_PASSAGE, how="semi")
    return of_wanted_types(grades, _typed(plan, said), filters)


def _typed(plan: Plan, spans: pl.DataFrame) -> pl.DataFrame:
    own = rows_of(plan, "documents", spans["doc_id"]).lazy()
    languages = languages_of(plan, own).collect()
    return types_of(plan, spans.select(*_PASSAGE, "text").join(languages, on="doc_id", maintain_order="left"))


def units_to_read(plan: Plan, month: str) -> pl.LazyFrame:
    """The month's units, less those that the corpus's filter removes."""
    units = plan.study.shards.scan("units", [month])
    if not (wanted := plan.study.settings.corpus.sentence_types):
        return units
    kept = plan.study.shards.scan("sentence_types", [month]).filter(has_any(wanted))
    return units.join(kept, on=_PASSAGE, how="semi", maintain_order="left")


def type_filters(plan: Plan) -> pl.LazyFrame:
    """What each filter has removed, over all months."""
    rows = [row for stamp in plan.stamps("matches").values() for row in stamp.notes["removed"]]
    return (
        pl.LazyFrame(rows, schema=REMOVED, orient="row")
        .group_by("claim", "kept_types", maintain_order=True)
        .sum()
    )
