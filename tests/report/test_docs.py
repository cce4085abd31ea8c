"""docs/results.md against a real study."""

import re
import shutil
import subprocess
from io import StringIO
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from town import query

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "results.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture
def from_python(rich, monkeypatch):
    monkeypatch.chdir(rich)
    exec(example("python"), names := {})
    return {name: names[name] for name in ("prevalence", "by_party", "texts")}


def test_the_python_example_reads_the_results(from_python):
    assert from_python["prevalence"]["claim"].to_list() == ["taxes"]
    assert from_python["texts"].height == from_python["prevalence"]["documents"].item()
    assert set(from_python["by_party"]["party"]) == {"green", "blue"}


def test_the_r_example_reads_the_same(from_python):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(duckdb)"]).returncode:
        pytest.skip("there is no Rscript with the duckdb package on PATH")
    shown = "".join(f'write.csv({name}, row.names = FALSE, na = ""); cat("\\f")\n' for name in from_python)
    done = subprocess.run(
        ["Rscript", "-"], input=example("r") + shown, capture_output=True, text=True, check=True
    )
    for expected, printed in zip(from_python.values(), done.stdout.split("\f"), strict=False):
        assert_frame_equal(pl.read_csv(StringIO(printed), schema=expected.schema), expected)


def test_every_table_and_column_is_described(rich):
    described = set(re.findall(r"`(\w+)`", PAGE + (DOCS / "audit.md").read_text(encoding="utf-8")))
    published = query(rich, "SELECT table_name, column_name FROM information_schema.columns")
    assert {*published["table_name"], *published["column_name"]} - described == {"channel", "link"}
