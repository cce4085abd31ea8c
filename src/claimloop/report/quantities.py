"""What a chart can show, with the words that say what its band covers and what it divides by."""

from dataclasses import dataclass

from claimloop.report.results import Results

THRESHOLD_BAND = "Band: where the threshold may lie (95%). It does not cover the model's errors."
AUDIT_BAND = "Band: the audit's 95% interval, which covers the model's errors."


@dataclass(frozen=True)
class Quantity:
    unit: str
    denominator: str | None  # a column of the series
    label: str
    meaning: str
    band: str = THRESHOLD_BAND
    splits: bool = True


def quantities(results: Results) -> dict[str, Quantity]:
    """Those that this study can give, under their names for `show` in study.toml."""
    corpus, totals = results.settings.corpus, results.settings.totals
    among = "among keyword hits" if corpus.keywords else "analysed"
    found = {
        "share_of_documents": Quantity(
            "documents",
            "total_documents",
            "Share of keyword hits" if corpus.keywords else "Share of documents",
            f"Matching documents, out of the documents {among}.",
        ),
        "share_of_passages": Quantity(
            "passages",
            "total_passages",
            "Share of passages",
            f"Matching passages, out of the passages {among}.",
        ),
        "share_of_authors": Quantity(
            "authors",
            "total_authors",
            "Share of authors",
            f"Authors of a match, out of the authors of the documents {among}.",
        ),
        "share_of_rows_read": Quantity(
            "documents",
            "documents_read",
            "Share of all rows read",
            "Matching documents, out of all rows read before the filters, duplicates aside. "
            "A row that a filter excludes counts as no match.",
        ),
        "documents": Quantity("documents", None, "Documents", "The number of matching documents."),
        "passages": Quantity("passages", None, "Passages", "The number of matching passages."),
        "authors": Quantity("authors", None, "Authors", "The number of distinct authors of a match."),
    }
    if totals:
        meaning = f"Matching documents, out of {totals.name}."
        found["share_of_totals"] = Quantity(
            "documents", "supplied_total", f"Share of {totals.name}", meaning, splits=False
        )
    if corrected := [row for row in results.rows("corrected_series") if row["estimate"] is not None]:
        meaning = f"The share of the documents {among}, corrected by the audit. {corrected[0]['assumption']}"
        found["corrected_share"] = Quantity(
            "documents", "total_documents", "Corrected share", meaning, AUDIT_BAND, False
        )
    has_authors = any(row["total_authors"] is not None for row in results.rows("prevalence"))
    return {name: shown for name, shown in found.items() if has_authors or shown.unit != "authors"}
