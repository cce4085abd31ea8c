"""The overview, and starting and stopping runs."""

from typing import Annotated

import polars as pl
from fastapi import APIRouter, Form, Request, Response

from claimloop.api.summary import status_of
from claimloop.state.plan import Plan
from claimloop.state.steps import STEPS, steps_until
from claimloop.workbench.charts import series_chart
from claimloop.workbench.job import SAMPLE_DOCUMENTS, Job
from claimloop.workbench.rendering import TheDesk, go, page

router = APIRouter()


@router.get("/")
def overview(request: Request, desk: TheDesk) -> Response:
    plan = Plan(desk.study())
    found, lines = status_of(plan, desk.root), {}
    if plan.is_current("series"):
        team = plan.scan("series").filter(pl.col("coder").is_null()).collect()
        lines = {
            claim: series_chart("Share of documents over time", [own], small=True)
            for (claim,), own in team.partition_by("claim", as_dict=True).items()
        }
    todo, taken = plan.todo(), steps_until(None, plan.study)
    return page(
        request,
        "overview",
        status=found,
        budget=plan.study.settings.calibration.budget,
        lines=lines,
        steps=[
            (step, len(plan.current(step)), len(plan.parts(step)), step in todo)
            for step in STEPS
            if step in taken
        ],
        whole=plan.is_whole,
        sample_size=SAMPLE_DOCUMENTS,
    )


@router.get("/activity")
def activity(request: Request) -> Response:
    return page(request, "activity")


@router.post("/run")
def run(desk: TheDesk, job: Annotated[Job, Form()]) -> Response:
    desk.runs.start(job)
    return go()


@router.post("/stop")
def stop(desk: TheDesk) -> Response:
    desk.runs.stop()
    return go()


@router.get("/answer")
@router.get("/diagnose")
@router.get("/teams")
@router.get("/audit")
def pick_claim(request: Request, desk: TheDesk, claim: str = "") -> Response:
    """The claim that the visitor came from, or else the first."""
    if claims := list(desk.study().settings.subjects):
        return go(request.url.path.strip("/"), claim if claim in claims else claims[0])
    return go("read")
