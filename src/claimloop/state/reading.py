"""Passages to draft claims from: a stratified sample, search, and a wording's best matches."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from claimloop.calibration.rule import probability
from claimloop.errors import ClaimloopError, suggest
from claimloop.state.coding import Question
from claimloop.state.groups import groups
from claimloop.state.pilots import candidates, embedded
from claimloop.state.plan import Plan
from claimloop.state.stretches import stretches
from claimloop.state.texts import Texts

_SPANS_OF_TIME = 6
_AT_A_GLANCE = 480_000  # passages that a search reads, unless it is asked for all
_FOR_A_WORDING = 1_500_000
_MOST_HITS = 20_000  # to draw the sample from
_NEAREST = 32
_BY_WORDS = 60
_STEM_CHARS = 5
_SPAN = ("doc_id", "start_char", "end_char")


@dataclass(frozen=True)
class Found:
    passage: Question
    author: str | None
    source: str | None = None
    score: float | None = None


@dataclass(frozen=True)
class Reading:
    total: int  # passages found in what was searched
    passages: list[Found]
    searched: float  # as a share of the corpus's passages


def sources(plan: Plan) -> list[str]:
    """The columns that a sample can be spread over, the researcher's own first."""
    return [*groups(plan), "file", *(["author"] if plan.has_authors else [])]


def search_terms(query: str) -> list[str]:
    """Words, and phrases in double quotes."""
    parts = re.findall(r'["“„]([^"“”]*)["”“]|([^\s"“”„]+)', query)
    return [term for phrase, word in parts if (term := " ".join((phrase or word).split()))]


def read(
    plan: Plan, source: str, query: str = "", seed: int = 0, size: int = 24, *, whole: bool = False
) -> Reading:
    """Passages that hold every search term, drawn in turn from each span of time and value of `source`.

    Of a large corpus only some stretches are read, unless `whole`.
    """
    if source not in (columns := sources(plan)):
        raise ClaimloopError(f"The documents have no column '{source}'. {suggest(source, columns)}")
    holds = [_holds("text", term) for term in search_terms(query)]
    searched = stretches(plan, "passages", None if whole else _AT_A_GLANCE, seed)
    found = searched.rows.filter(True, *holds).select(*_SPAN, luck=pl.struct(_SPAN).hash(seed))
    count, hits = pl.collect_all([found.select(pl.len()), found.bottom_k(_MOST_HITS, by="luck")])
    documents = (
        plan.study.shards.scan("documents", searched.months)
        .filter(pl.col("doc_id").is_in(hits["doc_id"].implode()), pl.col("reason").is_null())
        .select("doc_id", "time", source=pl.col(source).cast(pl.String))
    )
    hits = hits.join(documents.collect(), on="doc_id")
    # One row dated 1970 must not squeeze all the others into a single span.
    time = pl.col("time").dt.epoch("s")
    first, last = time.quantile(0.01), time.quantile(0.99)
    span = ((time - first) * _SPANS_OF_TIME // (last - first + 1)).clip(0, _SPANS_OF_TIME - 1)
    drawn = (
        hits.with_columns(span=span)
        .sort("luck")
        .with_columns(
            turn=pl.int_range(pl.len()).over("span", "source"), order=pl.struct("span", "source").hash(seed)
        )
        .bottom_k(size, by=["turn", "order"])
        .sort("time", "luck", nulls_last=True)
    )
    return Reading(count.item(), _found(plan, drawn.select(*_SPAN, "source")), searched.share)


class Trials:
    """Keeps an embedded sample in memory, so that a wording costs the model a few dozen pairs."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        units, self._share = candidates(plan)
        self._units = units.unique("text_hash", keep="first", maintain_order=True).select(
            *_SPAN, "model_text"
        )
        self._vectors = embedded(plan.study, self._units["model_text"].to_list())

    def best_matches(self, wording: str) -> list[Found]:
        """The nearest passages, by their scores, among the sample and those that share most words with it."""
        study, units, vectors = self.plan.study, self._units, self._vectors
        if units.is_empty():
            return []
        if self._share < 1 and (more := self._by_words(wording)).height:
            units = pl.concat([units, more])
            vectors = np.vstack([vectors, study.embedder.vectors(more["model_text"].to_list())])
        nearest = units[np.argsort(-vectors @ study.embedder.vectors([wording])[0], kind="stable")[:_NEAREST]]
        logits = study.scorer.logits(nearest["model_text"].to_list(), wording)
        ranked = nearest.select(_SPAN).with_columns(score=pl.Series(probability(logits.astype(np.float64))))
        return _found(self.plan, ranked.sort("score", descending=True, maintain_order=True))

    def _by_words(self, wording: str) -> pl.DataFrame:
        """A rare claim may have no match in the sample. Each shared word counts by its rarity there."""
        stems = sorted({word[:_STEM_CHARS] for word in re.findall(r"\w{3,}", wording.lower())})
        holds = [_holds("model_text", stem) for stem in stems]
        rarity = [
            -np.log((self._units.filter(found).height + 1) / (self._units.height + 2)) for found in holds
        ]
        shared = pl.sum_horizontal(0, *(found * weight for found, weight in zip(holds, rarity, strict=True)))
        best = (
            stretches(self.plan, "units", _FOR_A_WORDING)
            .rows.with_columns(shared=shared)
            .filter(pl.col("shared") > 0)
            .top_k(20 * _BY_WORDS, by=["shared", "lottery"])
            .sort("shared", "lottery", descending=True)
            .unique("text_hash", keep="first", maintain_order=True)
            .select(self._units.columns)
            .collect()
        )
        return best.join(self._units, on="model_text", how="anti", maintain_order="left").head(_BY_WORDS)


def _holds(column: str, term: str) -> pl.Expr:
    return pl.col(column).str.contains("(?i)" + r"\s+".join(map(pl.escape_regex, term.split())))


def _found(plan: Plan, rows: pl.DataFrame) -> list[Found]:
    """`rows` has a span's columns, then further fields of `Found`."""
    texts = Texts(plan, rows["doc_id"])
    authors = dict(texts.documents.select("doc_id", "author").iter_rows())
    return [
        Found(
            Question.about(texts, row[:3]),
            authors[row[0]],
            **dict(zip(rows.columns[3:], row[3:], strict=True)),
        )
        for row in rows.iter_rows()
    ]
