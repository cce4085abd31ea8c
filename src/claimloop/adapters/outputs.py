"""The report and the figures in a results folder. A figure is drawn again only when it would change."""

import json
from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import polars as pl

from claimloop.adapters.files import replacing, write_text
from claimloop.adapters.shards import Digest
from claimloop.hashing import fingerprint
from claimloop.report.charts import Chart, charts
from claimloop.report.page import page
from claimloop.report.panels import Panels, panels
from claimloop.report.results import Results
from claimloop.report.spreadsheets import write_csv

REPORT = "report.html"
_KINDS = ("png", "svg", "pdf", "csv")
_INDEX = ".drawn.json"


class Outputs:
    """Drawn in memory, so that it can go on beside other work and fail without leaving a trace."""

    def __init__(self, folder: Path, results: Results, version: str) -> None:
        """`version` is that of the code which draws. A mistake under [[figures]] shows here."""
        self._report, self._folder, self._results = folder / REPORT, folder / "figures", results
        self._charts, self._panels = charts(results), panels(results)
        self._wanted = {
            chart.name: fingerprint(version, vars(chart) | {"data": Digest().add(chart.data)})
            for chart in self._all
        }
        try:
            self._listed = json.loads((self._folder / _INDEX).read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):
            self._listed = {}
        self._kept = {
            name: made
            for name, made in self._wanted.items()
            if self._listed.get(name) == made and all(map(Path.exists, self._paths(name)))
        }

    @property
    def _all(self) -> list[Chart | Panels]:
        return [*self._charts, *self._panels]

    def _paths(self, name: str) -> list[Path]:
        return [self._folder / f"{name}.{kind}" for kind in _KINDS]

    def draw(self, examples: pl.DataFrame | None) -> dict[Path, bytes]:
        files = {self._report: page(self._results, self._charts, self._panels, examples).encode()}
        for chart in self._all:
            if chart.name not in self._kept:
                files |= {self._folder / f"{chart.name}.{kind}": data for kind, data in _drawn(chart).items()}
        return files

    def write(self, drawn: Mapping[Path, bytes]) -> list[Path]:
        """The report's path, then the figures'. The researcher's own files beside them stay."""
        for path in self._folder.glob("*.*"):
            if path.stem in self._listed.keys() - self._wanted.keys() and path.suffix[1:] in _KINDS:
                path.unlink()
        if changed := self._listed != self._wanted:
            # Listed before they are written, so that a killed run's figures are cleared away too.
            write_text(self._folder / _INDEX, json.dumps(dict.fromkeys(self._wanted) | self._kept))
        for path, data in drawn.items():
            with replacing(path) as draft:
                draft.write_bytes(data)
        if changed:
            write_text(self._folder / _INDEX, json.dumps(self._wanted))
        return [self._report, *(path for name in self._wanted for path in self._paths(name))]


def write_outputs(folder: Path, results: Results, examples: pl.DataFrame | None, version: str) -> list[Path]:
    outputs = Outputs(folder, results, version)
    return outputs.write(outputs.draw(examples))


def _drawn(chart: Chart | Panels) -> dict[str, bytes]:
    from claimloop.report import figures, panel_figures, sheets  # matplotlib is slow to import

    table = BytesIO()
    write_csv(chart.data, table)
    pictures = sheets.pictures(
        lambda: figures.figure(chart) if isinstance(chart, Chart) else panel_figures.figure(chart)
    )
    return pictures | {"csv": table.getvalue()}


def as_markdown(picture: Path) -> str:
    """A small copy of a PNG figure, inline."""
    from PIL import Image

    small = BytesIO()
    with Image.open(picture) as image:
        image.reduce(3).quantize(48).save(small, "png")
    return f"![{picture.stem}](data:image/png;base64,{b64encode(small.getvalue()).decode()})"
