"""How much of the corpus the model read for a claim, and what share of the matches that found."""

from dataclasses import asdict

from claimloop.screening.recall import Recall, Tally, estimate_recall
from claimloop.state.plan import Plan
from claimloop.state.screening import notes_on

COLUMNS = ("read_share", "recall", "recall_low", "recall_high")


def screen_columns(plan: Plan, claim: str) -> dict[str, float | None]:
    if not plan.is_screened:
        return {"read_share": 1.0} | asdict(Recall(1.0, 1.0, 1.0))
    months = plan.current("scores")
    notes = [note for month in months for note in notes_on(plan, month) if note["claim"] == claim]
    units = sum(stamp.rows for month in months if (stamp := plan.stamp("embeddings", month)))
    columns = dict.fromkeys(COLUMNS) | {"read_share": sum(note["read"] for note in notes) / max(units, 1)}
    if all(note["tally"] for note in notes):
        columns |= asdict(estimate_recall(Tally(**note["tally"]) for note in notes))
    return columns
