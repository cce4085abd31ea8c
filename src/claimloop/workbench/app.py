"""The web app, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from claimloop.errors import ClaimloopError
from claimloop.state.study import StudyPath
from claimloop.workbench.desk import Desk
from claimloop.workbench.guard import Guard
from claimloop.workbench.pages import (
    actors,
    answering,
    auditing,
    diagnosing,
    discovering,
    naming,
    overview,
    reading,
    report,
    sentence_types,
    teams,
    viewpoints,
)
from claimloop.workbench.rendering import Nameless, go, page
from claimloop.workbench.tasks import Waiting

_PAGES = (
    overview,
    naming,
    reading,
    discovering,
    viewpoints,
    answering,
    diagnosing,
    teams,
    auditing,
    actors,
    sentence_types,
    report,
)


def create_app(study: StudyPath, guard: Guard | None = None) -> FastAPI:
    desk = Desk(study)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        desk.runs.stop()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.state.desk = desk
    app.middleware("http")(guard or Guard())
    app.mount("/static", StaticFiles(packages=[("claimloop.workbench", "static")]))
    for module in _PAGES:
        app.include_router(module.router)
    for kind in (ClaimloopError, OSError, HTTPException, RequestValidationError, Waiting, Nameless):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case Nameless():
            back = urlsplit(
                str(request.url) if request.method == "GET" else request.headers.get("referer", "")
            )
            return go("name", then=f"{back.path}?{back.query}".rstrip("?"))
        case Waiting() if request.method == "GET":
            return page(request, "waiting", 202, doing=str(error))
        case Waiting():
            message, status = "The corpus is being read, so nothing was saved. Try again in a moment.", 409
        case HTTPException():
            message, status = "There is no such page.", error.status_code
        case RequestValidationError():
            first = error.errors()[0]
            message, status = f"'{first['loc'][-1]}' cannot be used: {first['msg']}.", 422
        case OSError():
            message, status = f"{error}. Check the path, its permissions and the room on the disk.", 500
        case _:
            message, status = str(error), 400
    return page(request, "problem", status, message=message)
