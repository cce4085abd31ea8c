"""Who is at this browser. A name tells coders apart; it is no login."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from claimloop.state.teams import MAX_NAME_CHARS, coder_name, coders
from claimloop.workbench.rendering import CODER_COOKIE, TheDesk, page

router = APIRouter()
_A_YEAR = 365 * 24 * 3600


@router.get("/name")
def ask(request: Request, desk: TheDesk, then: str = "/") -> Response:
    return page(request, "name", then=then, coders=coders(desk.study()), longest=MAX_NAME_CHARS)


@router.post("/name")
def remember(
    desk: TheDesk, coder: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    response = RedirectResponse(then if re.match(r"/\w", then) else "/", 303)
    response.set_cookie(CODER_COOKIE, quote(coder_name(desk.study(), coder), safe=""), _A_YEAR, httponly=True)
    return response
