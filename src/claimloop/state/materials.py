"""What a claim or a viewpoint is looked for in. Scoring, calibration and the audit are the same for both.

The model reads units, and each unit counts towards an item. A claim's units are passages, and its items
are documents. A viewpoint's units are statements, and each is an item of its own.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

Key = tuple[str, int | None, int | None]  # a document and a span of it; no span is the whole document

_STATEMENT_ID = "{}#{}-{}"  # of a `Key`


def statement_id() -> "pl.Expr":
    import polars as pl  # `status` does without it

    return pl.format(_STATEMENT_ID, "doc_id", "start_char", "end_char").alias("statement_id")


@dataclass(frozen=True)
class Material:
    item: str
    shown: str  # the units' column that the classifier reads
    # Tasks in the answer log:
    task: str
    audit_task: str
    # Steps:
    spans: str  # all that can be answered
    units: str
    scores: str
    matches: str
    prevalence: str
    prefix: str  # of the audit's shards

    def item_of(self, key: Key) -> str:
        return key[0] if self is PASSAGES else _STATEMENT_ID.format(*key)

    def key_of(self, item: str) -> Key:
        if self is PASSAGES:
            return item, None, None
        doc_id, span = item.rsplit("#", 1)
        start, end = span.split("-")
        return doc_id, int(start), int(end)


PASSAGES = Material(
    item="document",
    shown="model_text",
    task="claim",
    audit_task="audit",
    spans="passages",
    units="units",
    scores="scores",
    matches="matches",
    prevalence="prevalence",
    prefix="",
)
STATEMENTS = Material(
    item="statement",
    shown="premise",
    task="viewpoint",
    audit_task="viewpoint audit",
    spans="statement_units",
    units="statement_units",
    scores="statement_scores",
    matches="statement_matches",
    prevalence="viewpoint_prevalence",
    prefix="viewpoint_",
)
MATERIALS = (PASSAGES, STATEMENTS)
