"""What a researcher should know about how the files were read, and what the results leave out.

All of it comes from stamps or is kept, so that `status` opens no table.
"""

from collections import Counter

from claimloop.adapters.stamps import WHOLE
from claimloop.plurals import counted
from claimloop.state.kept import kept, kept_rows
from claimloop.state.plan import Plan
from claimloop.state.scope import UNDATED

EXAMPLES = 3
Place = tuple[str, str, int]  # a month, a file and a row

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


def exclusions(plan: Plan) -> Counter[str]:
    return sum((Counter(stamp.notes["excluded"]) for stamp in plan.stamps("documents").values()), Counter())


def mass_reasons(plan: Plan) -> dict[str, str]:
    """A warning for each reason that excludes many rows."""
    if plan.stale("documents"):
        return {}
    rows = sum(stamp.rows for stamp in plan.stamps("documents").values())
    return {
        reason: f"{count:,} of {counted(rows, 'row')} ({count / rows:.0%}) "
        f"{'is' if count == 1 else 'are'} excluded as '{reason}'. {_ADVICE[reason][1]}"
        for reason, count in exclusions(plan).most_common()
        if count >= _ADVICE[reason][0] * rows
    }


def mass_exclusions(plan: Plan) -> list[str]:
    """Those warnings with examples, which quote the corpus."""
    warnings = mass_reasons(plan)
    places: dict[str, list[Place]] = {
        reason: [
            (month, file, row)
            for month, stamp in plan.stamps("documents").items()
            for file, row in stamp.notes["examples"].get(reason, ())
        ][:EXAMPLES]
        for reason in warnings
    }

    def examples() -> dict[str, str]:
        return {
            reason: "".join(
                f"\n  {file}, row {row}{_quoted(plan, month, file, row, reason)}" for month, file, row in own
            )
            for reason, own in places.items()
        }

    shards = [("documents", month) for own in places.values() for month, _, _ in own]
    # Kept even when empty, so that an earlier corpus's quotations are replaced.
    shown = kept(plan, "exclusions", shards, examples, places) if plan.current("documents") else {}
    return [f"{warning} For example:{shown[reason]}" for reason, warning in warnings.items()]


def scope_in_words(plan: Plan) -> str:
    """What the results leave out; empty when nothing."""
    notes = []
    if plan.scope.sample:
        notes.append(f"A sample of {counted(plan.scope.sample, 'document')}.")
    dated = [day for day in plan.days if day != UNDATED]
    if UNDATED in plan.days and not plan.scope.within([UNDATED]):
        notes.append("Rows without a time are left out.")
    if len(days := plan.scope.within(dated)) < len(dated):
        span = f" ({days[0]} to {days[-1]})" if days else ""
        notes.append(f"Only {len(days):,} of the corpus's {counted(len(dated), 'day')}{span}.")
    if plan.current("matches") and (waiting := len(plan.stale("matches"))):
        notes.append(f"{waiting} of {len(plan.months)} months {'is' if waiting == 1 else 'are'} not run yet.")
    return " ".join(notes)


def reading_notes(plan: Plan) -> list[str]:
    notes = [problem for feed in plan.study.feeds if (problem := feed.problem())]
    if stamp := plan.stamp("sources", WHOLE):
        notes += [
            f"{name} was still being written, so it is left as it was before. Run again when it is complete."
            for name in stamp.notes.get("growing", ())
        ]
    stamps = plan.stamps("documents").values()
    if copies := sum(stamp.notes["near_copies"] for stamp in stamps):
        those = counted(
            copies, "document is a near-copy of an earlier one", "documents are near-copies of earlier ones"
        )
        notes.append(
            f'{those}, and each is counted. To count them once, set near_copies = "drop" under [corpus].'
        )
    if garbled := sum(stamp.notes["garbled"] for stamp in stamps):
        notes.append(
            f"{counted(garbled, 'document holds', 'documents hold')} garbled characters, such as \ufffd or "
            "Ã©. If your editor shows the file without them, save it again as UTF-8."
        )
    return notes


def date_notes(plan: Plan) -> list[str]:
    has_times = (stamp := plan.stamp("sources", WHOLE)) and stamp.notes.get("has_times")
    if not (plan.months and (has_times or plan.study.settings.corpus.time)):
        return []
    notes = []
    if strays := kept_rows(plan, "sources", "day", "rows", stray=True):
        rows = counted(sum(stray["rows"] for stray in strays), "row is", "rows are")
        listed = ", ".join(stray["day"] for stray in strays[:5])
        notes.append(f"{rows} dated far from the rest ({listed}). Check their dates.")
    stamp = plan.stamp("documents", UNDATED)
    if stamp and (undated := stamp.rows - sum(stamp.notes["excluded"].values())):
        those = counted(undated, "document has no time, so it is", "documents have no time, so they are")
        notes.append(f"{those} in no period.")
    return notes


def actor_notes(plan: Plan) -> list[str]:
    if not plan.current("actors"):
        return []
    count = len({row["actor"] for row in kept_rows(plan, "actors", "actor", link="ambiguous")})
    names = counted(count, "name is", "names are")
    return [f"{names} ambiguous and unlinked. Pick on the workbench's page Actors."] if count else []


def filter_notes(plan: Plan) -> list[str]:
    """A filter can take a count to zero, so `status` says what it took."""

    def removed() -> list[dict]:
        from claimloop.state.sentence_types import type_filters

        return type_filters(plan).collect().to_dicts()

    if not plan.wants("sentence_types"):
        return []
    noted = [stamp.notes["removed"] for stamp in plan.stamps("matches").values()]
    return [
        f"The filter on sentence types removed {row['passages_removed']:,} of "
        + counted(row["passages"], "passage")
        + (f" that would match {row['claim']}." if row["claim"] else " before scoring.")
        for row in (kept(plan, "type_filters", [], removed, noted) if noted else ())
        if row["passages_removed"]
    ]


def _quoted(plan: Plan, month: str, file: str, row: int, reason: str) -> str:
    found = plan.study.shards.scan("documents", [month]).filter(file=file, row=row, reason=reason)
    text = " ".join((found.select("text").head(1).collect().item() or "")[:80].split())
    return text and f": {text}"
