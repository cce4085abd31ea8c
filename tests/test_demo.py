"""The demo's files. Running it takes minutes with the default model, so these tests stop at its passages."""

import subprocess
import sys
from pathlib import Path

import polars as pl
from town import edit, query

import claimloop
from claimloop.state.demo import SOURCE, write_demo


def test_each_answer_of_the_demo_is_model_labelled_and_finds_its_passage(tmp_path):
    write_demo(tmp_path)
    edit(tmp_path, 'period = "year"', 'period = "month"')
    assert write_demo(tmp_path).settings.study.period == "month"
    claimloop.run(tmp_path, until="passages")
    given = query(tmp_path, "SELECT origin, count(position) FROM answers GROUP BY origin").rows()
    assert given == [("model", pl.read_csv(SOURCE / "model-labels.csv").height)]
    assert query(tmp_path, "SELECT max(year(day)) - min(year(day)) FROM documents").item() >= 40


def test_the_checkouts_workspace_loads_the_demo():
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "--workspace", "workspace.yaml"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
