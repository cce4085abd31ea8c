import os
import shutil
from pathlib import Path

import pytest
import town
from hypothesis import settings
from playwright.sync_api import sync_playwright

import claimloop

os.environ.setdefault("OMP_NUM_THREADS", "1")  # two workers share the machine
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def _run_once(tmp_path_factory):
    folder = town.write_study(tmp_path_factory.mktemp("town"))
    claimloop.run(folder)
    return folder


@pytest.fixture(scope="session")
def _calibrated_once(_run_once, tmp_path_factory):
    folder = shutil.copytree(_run_once, tmp_path_factory.mktemp("calibrated") / "town")
    claimloop.calibrate(folder, labels=folder / "gold.csv")
    return folder


@pytest.fixture
def study(_run_once, tmp_path):
    """A copy of the town's study with its scores cached and no answers. Its files count as changed."""
    return shutil.copytree(_run_once, tmp_path / "town")


@pytest.fixture
def calibrated_study(_calibrated_once, tmp_path):
    return shutil.copytree(_calibrated_once, tmp_path / "town")


@pytest.fixture
def pairs_read(monkeypatch):
    """The (text, claim) pairs that reach the real model in this process."""
    from claimloop.scoring.engine import Scorer

    read, stream = [], Scorer.stream
    monkeypatch.setattr(Scorer, "stream", lambda self, pairs: read.extend(pairs) or stream(self, pairs))
    return read


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
