"""The audit: choose its size, answer blind, and only then see the estimates."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Depends, Form, Request, Response

from claimloop.state.auditing import Auditing
from claimloop.state.audits import audit_results
from claimloop.state.materials import Key
from claimloop.state.notices import scope_in_words
from claimloop.state.plan import Plan
from claimloop.state.rounds import Turn
from claimloop.workbench.charts import intervals_chart
from claimloop.workbench.forms import Reply, hidden_fields
from claimloop.workbench.pages.answering import AFTER_LAST_ANSWER
from claimloop.workbench.rendering import Coder, TheDesk, go, link, page, visitor

router = APIRouter()


@dataclass(frozen=True)
class Asked:
    text: str
    codebook: str

    @classmethod
    def of(cls, auditing: Auditing) -> "Asked":
        return cls(auditing.wording, auditing.codebook)


@router.get("/audit/{claim}")
def audit(request: Request, desk: TheDesk, claim: str) -> Response:
    plan = desk.plan(claim)
    auditing = Auditing(plan, claim)
    material = auditing.material
    progress, matched = auditing.progress(), not plan.stale(material.matches) and plan.is_current("claims")
    next_draw, sizes = desk.offer(plan, claim) if matched else (None, [])
    return page(
        request,
        "audit",
        claims=plan.study.settings.definitions,
        claim=Asked.of(auditing),
        state=plan.scan("claims").filter(claim=claim).collect()["state"][0] if matched else None,
        item=material.item,
        progress=progress,
        next_draw=next_draw,
        left_out=scope_in_words(plan),
        sizes=sizes,
        found=_findings(plan, claim) if progress.complete and plan.is_current(material.prevalence) else None,
        last=auditing.last_answer(visitor(request) or ""),
    )


@router.post("/audit/{claim}")
def draw(
    desk: TheDesk, coder: Coder, claim: str, size: Annotated[int, Form()], drawn: Annotated[int, Form()]
) -> Response:
    """`drawn` is the audit's size on the page that was sent, so that a form sent twice draws once."""
    auditing = Auditing(desk.plan(claim), claim)
    if auditing.progress().size == drawn:
        auditing.draw(size, coder)
    return go("audit", claim, "answer")


@router.get("/audit/{claim}/answer")
def ask(request: Request, desk: TheDesk, coder: Coder, claim: str) -> Response:
    with desk.auditing(claim) as auditing:

        def choose(taken: Collection[Key]) -> Turn:
            progress, question = auditing.progress(), auditing.next_question(taken)
            return Turn(question, progress.answered, progress.size - progress.answered)

        turn = desk.turn((claim, "audit", coder), choose, auditing.find)
        if not (turn.question and turn.left):
            return go("audit", claim)
        last, settings = auditing.last_answer(coder), auditing.study.settings
    return page(
        request,
        "question",
        claims=settings.definitions,
        claim=Asked.of(auditing),
        item=auditing.material.item,
        kind="audit",
        turn=turn,
        last=last,
        post_to=link("audit", claim, "answer"),
        undo_to=link("audit", claim, "undo"),
        fields=hidden_fields(Asked.of(auditing), turn.question),
        zone=settings.study.timezone,
        practice=0,
    )


@router.post("/audit/{claim}/answer")
def answer(desk: TheDesk, coder: Coder, claim: str, reply: Annotated[Reply, Depends()]) -> Response:
    with desk.auditing(claim, wait=True) as auditing:
        question = reply.checked(Asked.of(auditing), auditing.find(reply.span))
        if not reply.repeats(auditing.last_answer(coder), auditing.codebook):
            auditing.record(question, {coder: reply.value}, request_id=reply.request_id)
        desk.answered((claim, "audit", coder), reply.span)
        if auditing.progress().complete:
            desk.runs.update_in(AFTER_LAST_ANSWER)
    return go("audit", claim, "answer")


@router.post("/audit/{claim}/undo")
def undo(desk: TheDesk, coder: Coder, claim: str, request_id: Annotated[str, Form()]) -> Response:
    with desk.auditing(claim, wait=True) as auditing:
        last = auditing.last_answer(coder)
        if last and last.request_id == request_id and (question := auditing.undo(coder, request_id)):
            desk.show_again((claim, "audit", coder), question.key)
    return go("audit", claim, "answer")


def _findings(plan: Plan, claim: str) -> dict[str, Any] | None:
    material = plan.study.material(claim)
    tables = {name: table.filter(claim=claim) for name, table in audit_results(plan, material).items()}
    estimates = tables["estimates"].drop_nulls("estimate").collect()
    if estimates.filter(kind="all").is_empty():
        return None
    facets = estimates.filter(pl.col("kind") != "all").partition_by("facet", as_dict=True)
    differences = tables["differences"].drop_nulls("difference").collect()
    return {
        "audit": tables["audits"].collect().row(0, named=True),
        "overall": estimates.filter(kind="all").row(0, named=True),
        "accuracy": tables["accuracy"].collect().rows_by_key("metric", named=True, unique=True),
        "differing": tables["error_tests"].filter("differs").collect()["facet"].to_list(),
        "facets": [
            (
                facet,
                intervals_chart(
                    f"Corrected share by {facet}",
                    levels.select("level", "estimate", "estimate_low", "estimate_high").rows(),
                    f"corrected share of {material.item}s",
                ),
                differences.filter(facet=facet).to_dicts(),
            )
            for (facet,), levels in facets.items()
        ],
    }
