"""The tables of a bundle. A column goes in only if it is named here, or the researcher lists it."""

from collections.abc import Collection, Iterator
from functools import cached_property

import polars as pl

from claimloop.estimation.audit_schemas import of_viewpoints
from claimloop.estimation.breakdowns import Counted, split_column
from claimloop.estimation.rebuilding import REBUILT
from claimloop.state.audits import audit_inputs
from claimloop.state.counts import counted, lumping, with_copies
from claimloop.state.grading import rules_of, unit_values
from claimloop.state.groups import groups
from claimloop.state.items import ACTOR_PARTY, by_item, counted_items
from claimloop.state.masking import IDENTIFYING, Mask
from claimloop.state.materials import PASSAGES, STATEMENTS, Material
from claimloop.state.plan import Plan
from claimloop.state.quoting import classified, quoted_columns, quoting_tables, statements_in
from claimloop.state.statement_grades import viewpoint_results
from claimloop.state.tables import tables

_RECORDED = {
    "claims": "claim kind text state method level answers answers_needed threshold threshold_low "
    "threshold_high settled read_share recall recall_low recall_high",
    "checks": "claim name language verdict value message",
    "answers": "claim doc_id position coder purpose answer origin codebook",
    "wordings": "claim wording coder recorded_at",
}


class Packing:
    def __init__(self, plan: Plan, columns: Collection[str]) -> None:
        self.plan, self.has_counts = plan, bool(plan.study.settings.subjects)
        self.has_viewpoints = bool(plan.study.settings.viewpoints)
        self.splits = [*groups(plan), *[ACTOR_PARTY] * self.has_viewpoints]
        self.quoted = quoted_columns(plan)
        self.mask = Mask(plan, [*self.splits, *self.quoted.values()], columns)

    @cached_property
    def counted(self) -> Counted:
        return counted(self.plan)

    def tables(self) -> Iterator[tuple[str, pl.LazyFrame]]:
        published = tables(self.plan)
        names = {
            name: self.mask.model(getattr(self.plan.study.settings, name)) for name in ("model", "embedding")
        }
        yield (
            "recorded/study",
            published["study"].with_columns(**{key: pl.lit(name) for key, name in names.items()}),
        )
        if listed := [name for name in self.mask.listed if name in (*groups(self.plan), *IDENTIFYING)]:
            own = self.mask.table(published["documents"].select(pl.struct(listed).alias("listed"), "doc_id"))
            yield "data/listed", own.select(pl.col("doc_id").alias("pseudonym"), "listed").unnest("listed")
        if self.quoted:
            yield from self._quoting()
        if not self.has_counts:
            yield "recorded/flow", published["flow"]
            return
        yield from ((f"data/{name}", table) for name, table in self._data(published))
        for name, columns in _RECORDED.items():
            yield f"recorded/{name}", self.mask.table(published[name].select(columns.split()))
        if "type_filters" in published:
            yield "recorded/type_filters", published["type_filters"]
        yield from ((f"published/{name}", self.mask.table(published[name])) for name in REBUILT)
        if self.has_viewpoints:
            yield from ((f"data/viewpoint_{name}", table) for name, table in self._viewpoint_data())
            results = {name: self.mask.table(table) for name, table in viewpoint_results(self.plan).items()}
            yield from ((f"published/{name}", table) for name, table in of_viewpoints(results).items())

    def _data(self, published: dict[str, pl.LazyFrame]) -> Iterator[tuple[str, pl.LazyFrame]]:
        plan, found, audit = self.plan, self.counted, audit_inputs(self.plan)
        yield "documents", self._documents(audit["documents"])
        for month in plan.current("matches"):
            passages = plan.study.shards.scan("units", [month]).select("doc_id", "position")
            if found.typed:
                passages = plan.study.shards.scan("sentence_types", [month])
            yield f"passages/{month}", self.mask.table(passages)
        yield from self._judged(PASSAGES, found, audit)
        calendars = (
            periods.with_columns(period_length=pl.lit(length)) for length, periods in found.calendars.items()
        )
        yield "periods", pl.concat(calendars).lazy()
        yield "rows_read", self.mask.table(found.rows_read).sort(pl.all())
        reasons = published["exclusions"].group_by("reason").len().sort("reason")
        yield "excluded", reasons

    def _viewpoint_data(self) -> Iterator[tuple[str, pl.LazyFrame]]:
        """Statements stand in the place of documents, without their actors."""
        found, audit = counted(self.plan, STATEMENTS), audit_inputs(self.plan, STATEMENTS)
        splits = {split_column(number): name for number, name in enumerate(self.splits)}
        statements = audit["documents"].with_columns(
            self.mask.group(name, audit["groups"][name]).alias(column) for column, name in splits.items()
        )
        sized = statements.lazy().join(
            counted_items(self.plan, STATEMENTS).select("doc_id", "passages"),
            on="doc_id",
            maintain_order="left",
        )
        shuffled = self._shuffled(sized, splits).with_columns(
            doc_id="pseudonym", author=pl.lit(None, pl.String)
        )
        yield "documents", shuffled.drop("pseudonym").lazy()
        yield from self._judged(STATEMENTS, found, audit)

    def _quoting(self) -> Iterator[tuple[str, pl.LazyFrame]]:
        """Who is quoted where and with which viewpoints, and the tables on that."""

        def hidden(frame: pl.DataFrame) -> pl.LazyFrame:
            for group, column in self.quoted.items():
                if group in frame:
                    frame = frame.with_columns(self.mask.group(column, frame[group]))
                if "split" in frame:
                    own = pl.when(split=group).then(self.mask.group(column, frame["value"]))
                    frame = frame.with_columns(value=own.otherwise("value"))
            return frame.lazy().sort(pl.all())

        found = classified(self.plan) if self.has_counts else None
        quoted = found.statements if found else statements_in(self.plan, "statements")
        statements = self.mask.table(hidden(quoted))
        yield "data/quoted_statements", statements.with_columns(article=pl.min("doc_id").over("article"))
        if found:
            yield "data/quoted_grades", self.mask.table(found.grades.lazy())
            yield "data/quoted_claims", found.claims.lazy()
            yield "data/quoted_calendar", found.calendar.lazy()
        for name, table in quoting_tables(self.plan).items():
            yield f"published/{name}", hidden(table.collect())

    def _judged(
        self, material: Material, found: Counted, audit: dict[str, pl.DataFrame]
    ) -> Iterator[tuple[str, pl.LazyFrame]]:
        """What the model, the rules and the audit say of the items."""
        plan, study = self.plan, self.plan.study
        names = [name for name in study.settings.subjects if study.material(name) is material]
        for month in plan.current(material.matches):
            scores = study.shards.scan(material.scores, [month]).filter(pl.col("claim").is_in(names))
            values = unit_values(plan, month, names, material).lazy()
            monthly = {
                "scores": scores.select("doc_id", "position", "claim", "logit"),
                "values": values.select("doc_id", "position", "claim", "coder", "value"),
            }
            for name, table in monthly.items():
                yield f"{name}/{month}", self.mask.table(by_item(plan, material, table))
        yield "rules", self.mask.table(self._rules(found, names))
        frame = audit["frame"].select("claim", "doc_id", "value", "stratum", "framed", "drawn")
        yield "audit_frame", self.mask.table(frame.lazy())
        yield "audit_answers", self.mask.table(audit["answers"].select("claim", "doc_id", "answer").lazy())

    def _shuffled(self, items: pl.LazyFrame, splits: Collection[str]) -> pl.DataFrame:
        """With their `pseudonym`. The order of ids is that of posting, so it is given up.

        The audit ranks groups of equal size by their first items, and only those keep their order.
        """
        first = pl.any_horizontal(pl.col("language", *splits).is_first_distinct())
        named = items.join(self.mask.ids, on="doc_id", maintain_order="left").collect()
        return named.sort(pl.when(first).then(pl.int_range(pl.len())), "pseudonym", nulls_last=True)

    def _documents(self, described: pl.DataFrame) -> pl.LazyFrame:
        splits = {split_column(number): name for number, name in enumerate(self.counted.splits)}
        items = counted_items(self.plan, PASSAGES).with_columns(**lumping(self.plan)).collect()
        documents = self._shuffled(
            described.lazy()
            .select("doc_id", "language", "length")
            .join(with_copies(self.plan, items).lazy(), on="doc_id", maintain_order="left"),
            splits,
        )
        return documents.select(
            pl.col("pseudonym").alias("doc_id"),
            *("day", "language", "length", "passages"),
            self.mask.pseudonyms.of("author", documents["author"]),
            pl.col("pseudonym").min().over("copy").alias("copy"),
            *(self.mask.group(name, documents[column]) for column, name in splits.items()),
        ).lazy()

    def _rules(self, found: Counted, names: list[str]) -> pl.LazyFrame:
        """Without a learned rule's weights, which are made of the answered texts' embeddings."""
        cuts = ("threshold", "threshold_low", "threshold_high")
        rows = [
            (claim, fitted.coder, fitted.rule.method, *(getattr(fitted.rule, cut) for cut in cuts))
            for claim in names
            for fitted in rules_of(self.plan, claim)
        ]
        schema = dict.fromkeys(["claim", "coder", "method"], pl.String) | dict.fromkeys(cuts, pl.Float64)
        rules = pl.DataFrame(rows, schema=schema, orient="row")
        return found.claims.join(
            rules, on=["claim", "coder"], how="left", nulls_equal=True, maintain_order="left"
        ).lazy()
