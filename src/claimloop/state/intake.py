"""What a researcher should know about how the files were read."""

from collections import Counter
from typing import Any

import polars as pl

from claimloop.adapters.shards import WHOLE
from claimloop.state.plan import Plan

EXAMPLES = 3
# What stands in for bytes that fit no letter, and UTF-8 that some program took for Windows-1252.
_GARBLED = "\ufffd|â€|Ã[\u00a1-\u00bf]"

# For each reason: from what share of the rows it is worth a warning, and what to check.
_ADVICE = {
    "malformed row": (0.01, "Look at the separators and quotes there."),
    "unreadable time": (0.01, "Check 'time' under [corpus], and how it is spelled there."),
    "text too long": (0.01, "Check 'text' under [corpus]."),
    "id reused": (0.01, "Check 'id' under [corpus]."),
    "empty text": (0.2, "Check 'text' under [corpus]."),
    "no words": (0.2, "Check 'text' under [corpus]."),
    "no full text": (0.2, "Download the full documents."),
    "other language": (0.2, "Check 'languages' under [corpus]."),
    "not a post": (0.2, "Check that a file holds one platform's posts."),
    "duplicate id": (0.2, "That is right if the files overlap; otherwise check 'id' under [corpus]."),
    "no keyword": (0.5, "If that is more than you meant, widen 'keywords' under [corpus]."),
    "retweet": (0.5, 'To count them, set retweets = "keep".'),
    "near-copy": (0.5, 'To count them, set near_copies = "keep".'),
    "deleted": (0.5, "Their texts were gone before the export was made."),
}


def tally(notes: dict[str, Any], rows: pl.DataFrame) -> None:
    """Add filtered rows to the notes of their shard. The notes hold places, never text."""
    excluded = rows.select("reason", "file", "row").drop_nulls("reason")
    for (reason,), those in excluded.group_by("reason", maintain_order=True):
        notes["excluded"][reason] = notes["excluded"].get(reason, 0) + those.height
        examples = notes["examples"].setdefault(reason, [])
        examples += those.drop("reason").unique(maintain_order=True).head(EXAMPLES - len(examples)).rows()
    kept = rows.filter(pl.col("reason").is_null())
    notes["near_copies"] += kept["copy_of"].count()
    notes["garbled"] += kept["text"].str.contains(_GARBLED).sum()


def empty_tally() -> dict[str, Any]:
    return {"excluded": {}, "examples": {}, "unknown_authors": 0, "near_copies": 0, "garbled": 0}


def mass_exclusions(plan: Plan, quote: bool) -> list[str]:
    """A warning for each reason that excludes many rows, with examples, and with `quote` their texts."""
    stamps = plan.stamps("documents")
    rows = sum(stamp.rows for stamp in stamps.values())
    counts = sum((Counter(stamp.notes["excluded"]) for stamp in stamps.values()), Counter[str]())
    warnings = []
    for reason, count in counts.most_common():
        share, advice = _ADVICE[reason]
        if count >= share * rows and not plan.stale("documents"):
            places = [
                (month, file, row)
                for month, s in stamps.items()
                for file, row in s.notes["examples"].get(reason, ())
            ]
            examples = [
                f"\n  {file}, row {row}{_quoted(plan, month, file, row, reason) if quote else ''}"
                for month, file, row in places[:EXAMPLES]
            ]
            warnings.append(
                f"{count:,} of {rows:,} rows ({count / rows:.0%}) are excluded as '{reason}'. {advice} "
                f"For example:{''.join(examples)}"
            )
    return warnings


def reading_notes(plan: Plan) -> list[str]:
    notes = [problem for feed in plan.study.feeds if (problem := feed.problem())]
    if stamp := plan.stamp("sources", WHOLE):
        notes += [
            f"{name} was still being written, so it is left as it was before. Run again when it is complete."
            for name in stamp.notes.get("growing", ())
        ]
    stamps = plan.stamps("documents").values()
    if copies := sum(stamp.notes["near_copies"] for stamp in stamps):
        notes.append(
            f"{copies:,} documents are near-copies of earlier ones, and each is counted. "
            'To count them once, set near_copies = "drop" under [corpus].'
        )
    if garbled := sum(stamp.notes["garbled"] for stamp in stamps):
        notes.append(
            f"{garbled:,} documents hold garbled characters, such as \ufffd or Ã©. "
            "If your editor shows the file without them, save it again as UTF-8."
        )
    return notes


def _quoted(plan: Plan, month: str, file: str, row: int, reason: str) -> str:
    found = plan.study.shards.scan("documents", [month]).filter(file=file, row=row, reason=reason)
    text = " ".join(found.select(pl.col("text").str.head(80)).head(1).collect().item().split())
    return text and f": {text}"
