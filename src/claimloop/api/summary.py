"""Where a study stands, and what to do next."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from claimloop.adapters.stamps import WHOLE
from claimloop.plurals import counted
from claimloop.state import notices
from claimloop.state.kept import kept_rows
from claimloop.state.materials import MATERIALS, STATEMENTS, Material
from claimloop.state.plan import Plan
from claimloop.state.statement_notes import statement_notes
from claimloop.state.study import Study, StudyPath

_ESTIMATE = ("estimate", "estimate_low", "estimate_high", "estimate_note")
_RUN_THE_REST = "Run the whole corpus."  # an audit of a trial run would estimate that alone


@dataclass(frozen=True)
class ClaimStatus:
    claim: str
    kind: str
    text: str
    state: str
    answers: int | None
    next_step: str
    matches: int | None = None  # documents, or a viewpoint's statements; None while out of date
    share: float | None = None
    problems: list[str] = field(default_factory=list)
    read_share: float | None = None  # of the passages, by the model
    recall: float | None = None  # the screen's: the estimated share of the matches that it found
    recall_low: float | None = None
    recall_high: float | None = None
    estimate: float | None = None  # the share as the audit corrects it
    estimate_low: float | None = None
    estimate_high: float | None = None
    estimate_note: str | None = None
    audit_due: bool = False  # it has no audit, an unfinished one, or documents outside it


@dataclass(frozen=True)
class Status:
    folder: Path
    up_to_date: bool
    running: bool
    rows: int | None  # None until the files are read and filtered
    documents: int | None
    exclusions: dict[str, int]
    claims: list[ClaimStatus]
    notes: list[str]
    next_step: str
    files: list[Path]


def status(study: StudyPath) -> Status:
    """Each claim's state and the next thing to do. Runs nothing and loads no model."""
    return status_of(Plan(Study(study)), study)


def status_of(plan: Plan, study: StudyPath) -> Status:
    """`study` is the path to show in the next command."""
    up_to_date = plan.is_current("sources") and not plan.todo()
    stamps = plan.stamps("documents").values()
    exclusions = notices.exclusions(plan)
    rows = sum(stamp.rows for stamp in stamps) if stamps and not plan.stale("documents") else None
    documents = None if rows is None else rows - exclusions.total()
    notes = _notes(plan, documents, sum(stamp.notes["unknown_authors"] for stamp in stamps))
    claims = _claims(plan)
    published = plan.stamp("results", WHOLE) if plan.is_current("results") else None
    return Status(
        folder=plan.study.root,
        up_to_date=up_to_date,
        running=plan.study.is_busy(),
        rows=rows,
        documents=documents,
        exclusions=dict(exclusions.most_common()),
        claims=claims,
        notes=notes,
        next_step=_next_step(plan, up_to_date, documents, claims, shlex.quote(str(study))),
        files=[plan.study.root / path for path in published.notes["files"]] if published else [],
    )


def _notes(plan: Plan, documents: int | None, unknown_authors: int) -> list[str]:
    notes = [*notices.mass_exclusions(plan), notices.scope_in_words(plan)]
    notes += [*notices.reading_notes(plan), *statement_notes(plan)]
    notes += [*notices.actor_notes(plan), *notices.filter_notes(plan)]
    if plan.study.settings.normalization and not plan.wants("normalized"):
        notes.append('Without claims there are no matches to normalize. Add one, or set over = "sample".')
    notes += notices.date_notes(plan)
    if unknown_authors and documents:
        notes.append(
            f"{unknown_authors:,} of {counted(documents, 'document')} "
            f"{'has' if unknown_authors == 1 else 'have'} an author whom the authors file lacks."
        )
    if failed := sum(stamp.notes["failed"] for stamp in plan.stamps(STATEMENTS.scores).values()):
        notes.append(
            f"The language model failed on {failed:,} of the pairs of statement and viewpoint. "
            "They count as no match."
        )
    return [note for note in notes if note]


def _claims(plan: Plan) -> list[ClaimStatus]:
    study = plan.study
    if not plan.is_current("claims"):
        return [
            ClaimStatus(
                name, study.material(name).task, subject.text, *_last_state(plan, name), "Run the study."
            )
            for name, subject in study.settings.subjects.items()
        ]
    shares: dict[str, dict[str, Any]] = {}
    audits: dict[str, dict[str, Any]] = {}
    for material in MATERIALS:
        if plan.current(material.prevalence):
            shares |= _by_claim(plan, material.prevalence)
            audits |= _audits(plan, material)
    return [
        ClaimStatus(
            **{name: row[name] for name in ("claim", "kind", "text", "state", "answers")},
            **{name: row[name] for name in ("read_share", "recall", "recall_low", "recall_high")},
            **{name: value for name, value in shares.get(row["claim"], {}).items() if name in _ESTIMATE},
            audit_due=_audit_advice(plan, audits.get(row["claim"])) not in (None, _RUN_THE_REST),
            next_step=_advice(plan, row, audits.get(row["claim"])),
            matches=shares.get(row["claim"], {}).get("documents"),
            share=shares.get(row["claim"], {}).get("share"),
            problems=[check["message"] for check in row["checks"] or () if check["verdict"] != "passed"],
        )
        for row in _by_claim(plan, "claims").values()
    ]


def _by_claim(plan: Plan, step: str) -> dict[str, dict[str, Any]]:
    return {row["claim"]: row for row in kept_rows(plan, step)}


def _audits(plan: Plan, material: Material) -> dict[str, dict[str, Any]]:
    """They are written with the prevalence, if anything is audited."""
    audited = plan.stamps(material.prevalence)[WHOLE].notes.get("files")
    return _by_claim(plan, f"{material.prefix}audits") if audited else {}


def _last_state(plan: Plan, claim: str) -> tuple[str, int]:
    """The state at the last run, if that was of this wording, and the questions answered by now."""
    asked = len({(a.doc_id, a.start_char) for a in plan.study.answers(claim) if a.purpose == "calibration"})
    if asked and plan.stamp("claims", WHOLE):
        last = _by_claim(plan, "claims").get(claim)
        if last and last["text"] == plan.study.subject(claim).text:
            return last["state"], asked
    return "uncalibrated", asked


def _audit_advice(plan: Plan, audit: dict[str, Any] | None) -> str | None:
    if audit is None:
        return "Audit it." if plan.is_whole else _RUN_THE_REST
    if left := audit["size"] - audit["answered"]:
        return f"Answer {counted(left, 'more audit question')}."
    return "Top up its audit." if audit["unaudited"] else None


def _advice(plan: Plan, row: dict[str, Any], audit: dict[str, Any] | None) -> str:
    budget = plan.study.settings.calibration.budget
    if (audit or row["state"] == "calibrated") and (advice := _audit_advice(plan, audit)):
        return advice
    if row["kind"] == "measure":
        return "" if row["state"] == "calibrated" else "Follows its claims."
    match row["state"]:
        case "uncalibrated":
            return f"Answer {counted(max(row['answers_needed'], budget - row['answers']), 'question')}."
        case "failed":
            return "Reword it."
        case "flagged":
            return "Answer more questions, or reword it."
    return "Done." if row["settled"] else "Done; more answers would narrow the band."


def _next_step(
    plan: Plan, up_to_date: bool, documents: int | None, claims: list[ClaimStatus], path: str
) -> str:
    budget = plan.study.settings.calibration.budget
    audit_due = any(claim.audit_due for claim in claims)
    claims = [claim for claim in claims if claim.kind != "measure"]

    def calibrate(state: str) -> str | None:
        if not (those := [claim for claim in claims if claim.state == state]):
            return None
        most = max(claim.answers or 0 for claim in those)
        more = f" --budget {most + budget}" if most >= budget else ""
        only = "".join(f" --claim {claim.claim}" for claim in those) if more else ""
        return f"claimloop calibrate {path}{only}{more}"

    if documents == 0:
        return "Every row is excluded. Check the filters under [corpus] in study.toml."
    quotes = plan.wants("statements")
    if not up_to_date and (claims or quotes or plan.wants("normalized")):
        return f"claimloop run {path}"
    found = sum(stamp.rows for stamp in plan.stamps("statements").values())
    if quotes and not found and not plan.study.settings.claims and plan.is_whole:
        return "No statement was kept. Check the texts' language, and the topic under [statements]."
    if not claims:
        wanted = "claims or viewpoints" if quotes else "claims"
        ways = f"claimloop discover {path}, or draft them in: claimloop open {path}"
        return f"Add {wanted} to {plan.study.file}. Have some suggested with: {ways}"
    if command := calibrate("uncalibrated") or calibrate("flagged"):
        return command
    if failed := [claim.claim for claim in claims if claim.state == "failed"]:
        return f"Reword {', '.join(failed)} in study.toml, closer to the texts that make it."
    if not plan.is_whole:
        return f"claimloop run {path}, for the whole corpus"
    return f"claimloop audit {path}" if audit_due else "Nothing; the results are ready."
