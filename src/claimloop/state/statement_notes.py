"""What `status` says of a study's statements."""

from collections import Counter

from claimloop.plurals import counted
from claimloop.state.plan import Plan

# What is counted of whole texts. The other counts are of statements.
_UNREAD = {
    "other language": "{:,} documents were not searched for statements, because the rules cover English "
    "only. A [language_model] can read them.",
    "no reply": "The language model gave no usable reply for {:,} pieces of text, so their statements are "
    "missing. See .claimloop/failed-replies.jsonl.",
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
        found += f" so far, with {len(waiting)} months to go"
    notes = [f"{found}; dropped: {', '.join(counts)}." if counts else f"{found}."]
    if not any(stamp.notes["has_outlets"] for stamp in stamps):
        notes.append(
            "The statements have no outlet. List its column in 'keep' under [corpus], and name it as "
            "'outlet' under [statements]."
        )
    return notes + [note.format(dropped[reason]) for reason, note in _UNREAD.items() if dropped[reason]]
