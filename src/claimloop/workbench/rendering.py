"""What every page shares: the templates, the desk and the coder's name."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode
from zoneinfo import ZoneInfo

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from claimloop.plurals import counted
from claimloop.report.numbers import roughly
from claimloop.workbench.desk import Desk

CODER_COOKIE = "claimloop-coder"
UNNAMED = "researcher"


class Nameless(Exception):
    """The page records something, and the visitor has given no name."""


def link(*parts: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return "/" + "/".join(quote(part, safe="") for part in parts) + (f"?{given}" if given else "")


def _figure(value: float | None, form: str = ".2f") -> str:
    return "–" if value is None else format(value, form)


def _day(time: datetime, zone: str) -> str:
    local = time.astimezone(ZoneInfo(zone))
    return f"{local.day} {local:%b %Y}"


def _pieces(text: str, terms: Sequence[str]) -> list[str]:
    """The text cut so that every second piece is a search term."""
    pattern = "|".join(r"\s+".join(map(re.escape, term.split())) for term in terms)
    return re.split(f"({pattern})", text, flags=re.IGNORECASE) if terms else [text]


templates = Environment(
    loader=PackageLoader("claimloop.workbench"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["link"] = link
templates.filters |= {
    "figure": _figure,
    "share": lambda value: _figure(value, ".2%" if value and abs(value) < 0.01 else ".1%"),
    "points": lambda value: _figure(value and 100 * value, "z.1f"),
    "roughly": roughly,
    "counted": counted,
    "day": _day,
    "pieces": _pieces,
    "duration": lambda seconds: str(timedelta(seconds=round(seconds))),
}


def visitor(request: Request) -> str | None:
    return unquote(request.cookies.get(CODER_COOKIE, "")) or None


def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


def _coder(request: Request) -> str:
    if not (name := visitor(request)):
        raise Nameless
    return name


TheDesk = Annotated[Desk, Depends(_desk)]
Coder = Annotated[str, Depends(_coder)]


def page(request: Request, template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    desk = _desk(request)
    shared = {
        "study_name": desk.root.name,
        "section": request.url.path.split("/")[1],
        "here": f"{quote(request.url.path)}?{request.url.query}".rstrip("?"),
        "has_statements": desk.has_statements,
        "coder": visitor(request),
        "activity": desk.activity(),
        "name": request.path_params.get("claim"),
    }
    return HTMLResponse(templates.get_template(f"{template}.html").render(shared | values), status_code)


def go(*parts: str, **query: Any) -> RedirectResponse:
    """After a form, so that a reload posts nothing again."""
    return RedirectResponse(link(*parts, **query), 303)
