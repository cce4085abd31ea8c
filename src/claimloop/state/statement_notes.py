"""What `status` says of a study's statements."""

from collections import Counter

from claimloop.adapters.stamps import WHOLE
from claimloop.plurals import counted
from claimloop.state.plan import Plan

# What is counted of whole texts. The other counts are of statements.
_UNREAD = {
    "other language": (
        "{} not searched for statements, because the rules cover English only. A [language_model] can read "
        "other languages.",
        ("document was", "documents were"),
    ),
    "no reply": (
        "The language model gave no usable reply for {}, so statements are missing. "
        "See .claimloop/failed-replies.jsonl.",
        ("piece of text", "pieces of text"),
    ),
}


def dropped_statements(plan: Plan) -> Counter[str]:
    return sum((Counter(stamp.notes["dropped"]) for stamp in plan.stamps("statements").values()), Counter())


def statement_notes(plan: Plan) -> list[str]:
    if not (stamps := plan.stamps("statements").values()):
        return []
    dropped = dropped_statements(plan)
    counts = [f"{count:,} {reason}" for reason, count in dropped.most_common() if reason not in _UNREAD]
    found = counted(sum(stamp.rows for stamp in stamps), "statement")
    if waiting := plan.stale("statements"):
        found += f" so far, with {counted(len(waiting), 'month')} to go"
    notes = [f"{found}; dropped: {', '.join(counts)}." if counts else f"{found}."]
    if not any(stamp.notes["has_outlets"] for stamp in stamps):
        notes.append(
            "The statements have no outlet. List its column in 'keep' under [corpus], and name it as "
            "'outlet' under [statements]."
        )
    for reason, (note, nouns) in _UNREAD.items():
        if dropped[reason]:
            notes.append(note.format(counted(dropped[reason], *nouns)))
    return notes + _unknown_actors(plan)


def _unknown_actors(plan: Plan) -> list[str]:
    """A misspelt name in the researcher's table would otherwise go unnoticed."""
    file, stamp = plan.study.settings.actors.file, plan.stamps("actors").get(WHOLE)
    if not (file and stamp and stamp.notes["unknown"]):
        return []
    those = counted(stamp.notes["unknown"], "statement is by a name", "statements are by names")
    return [f"{those} that {file} lacks, most often: {'; '.join(stamp.notes['commonest'])}."]
