"""The built wheel and an install from a git URL run the main job outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from town import query

ROOT = Path(__file__).parents[1]


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_is_complete_and_runs(source, study, tmp_path):
    if source == "wheel":
        call(sys.executable, "-m", "build", ROOT, "--outdir", tmp_path)  # builds the wheel from the sdist
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    site = tmp_path / "site"
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"bin", "claimloop"}
    if source == "wheel":
        folders = {"src/claimloop": "", **{name: name for name in ("assets", "pipelines", "resources")}}
        missing = [
            path
            for folder, installed in folders.items()
            for path in (ROOT / folder).glob("**/*.*")
            if "__pycache__" not in path.parts
            and not (site / "claimloop" / installed / path.relative_to(ROOT / folder)).exists()
        ]
        assert not missing
    assert (site / "claimloop" / "demo_study" / "model-labels.csv").exists()
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = call(sys.executable, "-c", "import claimloop.assets as a; print(a.__file__)", **elsewhere)
    assert Path(where.strip()).is_relative_to(site)
    call(site / "bin" / "claimloop", "calibrate", study, "--labels", study / "gold.csv", **elsewhere)
    assert "uncalibrated" not in query(study, "SELECT state FROM series")["state"]
