"""results/report.html as the pipeline wrote it, with its figures."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from claimloop.state.plan import Plan
from claimloop.workbench.rendering import TheDesk, page

router = APIRouter()
_REPORT = "report.html"


@router.get("/report")
def report(request: Request, desk: TheDesk) -> Response:
    plan = Plan(desk.study())
    path = plan.study.results / _REPORT
    written = path.stat().st_mtime_ns if path.is_file() else None
    return page(request, "report", written=written, current=plan.is_current("sources") and not plan.todo())


@router.get(f"/results/{_REPORT}")
def report_file(desk: TheDesk) -> Response:
    # The page states its own policy, which allows nothing but its own script and style.
    return _file(desk.study().results, _REPORT, {"Content-Security-Policy": "frame-ancestors 'self'"})


@router.get("/results/figures/{name}")
def figure(desk: TheDesk, name: str) -> Response:
    return _file(desk.study().results / "figures", name, {"Content-Disposition": "attachment"})


def _file(folder: Path, name: str, headers: dict[str, str]) -> FileResponse:
    if name not in (path.name for path in folder.glob("*") if path.is_file()):
        raise HTTPException(404)
    return FileResponse(folder / name, headers=headers)
