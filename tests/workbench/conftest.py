import shutil

import pytest
import town
from fastapi.testclient import TestClient
from visitor import Visitor

import claimloop
from claimloop.workbench.app import create_app


@pytest.fixture(scope="session")
def _ready_once(_run_once, tmp_path_factory):
    folder = shutil.copytree(_run_once, tmp_path_factory.mktemp("ready") / "town")
    town.edit(folder, '[authors]\nfile = "accounts.csv"\nkey = "author"\n', "")
    claimloop.run(folder)
    return folder


@pytest.fixture
def ready(_ready_once, tmp_path):
    """The town without its authors file, so that a copy's passages are current and no run is needed."""
    return shutil.copytree(_ready_once, tmp_path / "town")


@pytest.fixture
def open_app():
    """Opens a study's workbench, with Stop pressed so that answers start no runs."""
    apps = []

    def open_app(study):
        apps.append(create_app(study))
        TestClient(apps[-1], "http://localhost").post("/stop", follow_redirects=False)
        return apps[-1]

    yield open_app
    for app in apps:
        app.state.desk.runs.stop()


@pytest.fixture
def app(open_app, ready):
    return open_app(ready)


@pytest.fixture
def ada(app):
    return Visitor(app, "Ada")


@pytest.fixture
def ben(app):
    return Visitor(app, "Ben")
