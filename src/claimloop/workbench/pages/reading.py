"""Reading the corpus, trying wordings and saving claims."""

from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Form, Query, Request, Response

from claimloop.errors import ClaimloopError
from claimloop.settings import MAX_CLAIM_CHARS, name_for
from claimloop.state.reading import read, search_terms, sources
from claimloop.state.study import Study
from claimloop.state.wordings import record_wording, save_claim, tried
from claimloop.workbench.rendering import UNNAMED, TheDesk, go, page, visitor

router = APIRouter()
Field = Annotated[str, Form()]


@router.get("/read")
def sample(
    request: Request,
    desk: TheDesk,
    afterwards: BackgroundTasks,
    q: Annotated[str, Query(max_length=300)] = "",
    by: str = "",
    seed: Annotated[int, Query(ge=0, lt=2**32)] = 0,
    claim: str = "",
    whole: bool = False,
) -> Response:
    plan = desk.plan()
    afterwards.add_task(desk.prepare_trials)
    if claim in plan.study.settings.viewpoints:  # every page's link for rewording leads here
        return go("viewpoints", "edit", saved=claim)
    columns = sources(plan)
    by = by or columns[0]
    reading = desk.search(plan, by, q, seed) if whole else read(plan, by, q, seed)
    values = {"reading": reading, "query": q, "terms": search_terms(q), "by": by, "seed": seed}
    return page(request, "read", **values, whole=whole, columns=columns, **_draft(plan.study, claim))


@router.post("/read/wording")
def try_wording(request: Request, desk: TheDesk, wording: Field = "", claim: Field = "") -> Response:
    study = desk.study()
    if claim:
        study.claim(claim)
    entry = record_wording(study, wording, visitor(request) or UNNAMED, claim)
    return go("read", "wording", entry.request_id)


@router.get("/read/wording/{trial}")
def best_matches(request: Request, desk: TheDesk, trial: str) -> Response:
    """Only a recorded wording is shown, so the record is complete."""
    study = desk.study()
    if not (entry := next((entry for entry in tried(study) if entry.request_id == trial), None)):
        raise ClaimloopError("This wording was never tried in this study. Type it in on the page Read.")
    draft = _draft(study, entry.subject if entry.subject in study.settings.claims else "")
    return page(
        request,
        "wording",
        **draft | {"wording": entry.wording},
        matches=desk.best_matches(entry.wording),
        suggested=name_for(entry.wording, study.settings.names),
    )


@router.post("/read/save")
def save(
    request: Request,
    desk: TheDesk,
    wording: Field = "",
    codebook: Field = "",
    claim: Field = "",
    new_name: Field = "",
) -> Response:
    with desk.saving:
        coder = visitor(request) or UNNAMED
        save_claim(desk.study(), claim or new_name, wording, codebook, coder, new=not claim)
    return go()


def _draft(study: Study, claim: str) -> dict[str, Any]:
    """What the drafting panel shows. With `claim` it rewords that claim."""
    return {
        "rewording": claim,
        "claim": study.claim(claim) if claim else None,
        "wording": study.claim(claim).text if claim else "",
        "answers": len(study.answers(claim)) if claim else 0,
        "tried": list({entry.wording: entry for entry in tried(study)}.values()),
        "longest": MAX_CLAIM_CHARS,
        "zone": study.settings.study.timezone,
    }
