"""Picking who a quoted name is."""

from collections import Counter
from typing import Annotated
from uuid import uuid4

import polars as pl
from fastapi import APIRouter, Form, Query, Request, Response

from claimloop.actors.profiles import name_key
from claimloop.errors import ClaimloopError
from claimloop.state.actors import NOBODY, Actors, pick
from claimloop.state.plan import Plan
from claimloop.workbench.pages.answering import AFTER_A_PAUSE
from claimloop.workbench.rendering import Coder, TheDesk, go, page

router = APIRouter()
Field = Annotated[str, Form()]
PAGE_SIZE = 20
_WITHDRAW = "withdraw"


@router.get("/actors")
def listing(
    request: Request, desk: TheDesk, show: str = "", q: str = "", start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    plan = Plan(desk.study())
    ready = bool(plan.months and plan.current("statements"))
    rows = _names(plan) if ready else []
    actors = Actors.of(plan)
    links = actors.links()
    states = Counter(link.state for link in links.values())
    show = show if show in states else "ambiguous" if "ambiguous" in states and not (show or q) else "all"
    chosen = [
        row
        for row in rows
        if show in ("all", links[row["actor"]].state) and name_key(q) in name_key(row["actor"])
    ]
    shown = [
        row | {"link": links[row["actor"]], "pick": actors.picked(row["actor"]), "request_id": uuid4().hex}
        for row in chosen[start : start + PAGE_SIZE]
    ]
    return page(
        request,
        "actors",
        settings=plan.study.settings,
        ready=ready,
        states={"all": len(rows)} | dict(sorted(states.items())),
        shown=shown,
        view={"show": show, "q": q, "start": start},
        further=start + PAGE_SIZE if len(chosen) > start + PAGE_SIZE else None,
        nobody=NOBODY,
        withdraw=_WITHDRAW,
    )


@router.post("/actors")
def choose(
    desk: TheDesk,
    coder: Coder,
    request_id: Annotated[str, Form(pattern="^[0-9a-f]{32}$")],
    actor: Field,
    choice: Field = "",
    show: Field = "",
    q: Field = "",
    start: Annotated[int, Form(ge=0)] = 0,
) -> Response:
    study = desk.study()
    if not study.settings.actors.wikidata:
        raise ClaimloopError("This study does not use Wikidata. Set 'wikidata = true' under [actors] first.")
    pick(study, actor, None if choice == _WITHDRAW else choice, coder, request_id)
    desk.runs.update_in(AFTER_A_PAUSE)
    return go("actors", show=show, q=q, start=start)


def _names(plan: Plan) -> list[dict]:
    """The most quoted first, each with its first statement."""
    names = plan.scan("statements").group_by("actor")
    rows = names.agg(pl.first("text", "context", "day"), statements=pl.len())
    return rows.sort("statements", "actor", descending=[True, False]).collect().to_dicts()
