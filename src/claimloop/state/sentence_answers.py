"""A study's sentences, and what coders said of their types."""

from collections.abc import Iterable

import polars as pl

from claimloop.adapters.answers import Entry
from claimloop.calibration.consensus import standing
from claimloop.corpus.cleaning import clean
from claimloop.corpus.sentences import sentence_spans
from claimloop.errors import ClaimloopError, suggest
from claimloop.hashing import text_hash
from claimloop.state.excerpts import rows_of
from claimloop.state.groups import groups
from claimloop.state.materials import Key
from claimloop.state.plan import Plan
from claimloop.state.stretches import stretches
from claimloop.state.study import Study

TASK = "sentence_type"
SPAN = ("doc_id", "start_char", "end_char")
_MOST_DRAWN_FROM = 480_000  # passages
_SPANS = pl.Schema({"doc_id": pl.String(), "start_char": pl.Int64(), "end_char": pl.Int64()})


def sentence_answers(study: Study) -> list[Entry]:
    return standing([entry for entry in study.entries if entry.task == TASK])


def drawn_sentences(plan: Plan, count: int) -> list[Key]:
    """The sentences of `count` random passages, in random order. No filter on types narrows them."""
    passages = stretches(plan, "passages", _MOST_DRAWN_FROM).rows
    drawn = passages.bottom_k(count, by=pl.struct("doc_id", "position").hash()).collect()
    drawn = drawn.join(_documents(plan, drawn["doc_id"]).select("doc_id", "language"), on="doc_id")
    keys: list[Key] = [
        (doc_id, offset + start, offset + end)
        for doc_id, offset, text, language in drawn.select(*SPAN[:2], "text", "language").rows()
        for start, end in sentence_spans(text, language)
    ]
    return sorted(keys, key=lambda key: text_hash(str(key)))


def sentences_at(plan: Plan, keys: Iterable[Key], domain: str | None = None) -> pl.DataFrame:
    """The spans that the corpus has, in order: the `text_hash` as shown, `text`, `language` and `domain`."""
    domains = {name: pl.col(name) for name in (*groups(plan), "author", "file", "language")}
    domains["year"] = pl.col("day").dt.year()
    if domain is not None and domain not in domains:
        raise ClaimloopError(f"The study's documents have no '{domain}'. {suggest(domain, domains)}")
    spans = pl.DataFrame(list(dict.fromkeys(keys)), schema=_SPANS, orient="row")
    documents = _documents(plan, spans["doc_id"]).select(
        "doc_id", "text", "language", domain=domains.get(domain or "", pl.lit(None)).cast(pl.String)
    )
    shown = pl.col("text").str.slice(pl.col("start_char"), pl.col("end_char") - pl.col("start_char"))
    found = spans.join(documents, on="doc_id", maintain_order="left").with_columns(shown)
    hashes = pl.Series([text_hash(text) for text in found["text"]], dtype=pl.Int64)
    found = found.with_columns(text=clean(found["text"]), text_hash=hashes)
    return found.filter(pl.col("text").str.contains(r"\p{L}"))


def _documents(plan: Plan, ids: Iterable[str]) -> pl.DataFrame:
    return rows_of(plan, "documents", ids).filter(pl.col("reason").is_null())


def study_labels(plan: Plan, domain: str | None = None) -> pl.DataFrame:
    answers = sentence_answers(plan.study)
    return labelled_rows(answers, sentences_at(plan, (answer.key for answer in answers), domain))


def labelled_rows(answers: Iterable[Entry], sentences: pl.DataFrame) -> pl.DataFrame:
    """The answers in order, each with its sentence. Those whose text has left the corpus are set aside."""
    given = pl.DataFrame(
        [(*answer.key, answer.text_hash, answer.coder, answer.purpose, answer.value) for answer in answers],
        schema={**_SPANS, "text_hash": pl.Int64, **dict.fromkeys(["coder", "purpose", "label"], pl.String)},
        orient="row",
    )
    return given.join(sentences, on=[*SPAN, "text_hash"], maintain_order="left")
