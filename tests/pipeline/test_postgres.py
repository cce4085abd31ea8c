"""Dagster's records in a real Postgres server, which the tests start for themselves."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import town
from town import edit, free_port

import claimloop
from claimloop.pipelines.storage import opened
from claimloop.state.study import Study

PASSWORD = "not-a-real-password"


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("dagster_postgres")
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("there is no Postgres server on PATH")
    programs, port = Path(found).resolve().parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *words):
            subprocess.run([programs / program, "-D", "data", *words], cwd=folder, user=user, check=True)

        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        call("initdb", "--username=ada", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")
        call("pg_ctl", "start", "--log=log", "--timeout=300", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        yield f"postgresql://ada@127.0.0.1:{port}/postgres"
        call("pg_ctl", "stop", "--mode=immediate")


def study_on(address, folder, rows=None):
    town.write_study(folder, rows)
    edit(folder, "[scoring]", f'[dagster]\npostgres = "{address}"\n\n[scoring]')
    return folder


def test_two_studies_keep_their_own_history_which_outlives_their_folders_records(
    server, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    one = study_on(server, tmp_path / "one" / "town", town.posts(5, "2021-09-01", days=5))
    other = study_on(server, tmp_path / "other" / "town", town.posts(5, "2019-01-01", days=5))
    for study in (one, other):
        claimloop.run(study, until="documents")
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        assert PASSWORD.encode() not in path.read_bytes()
    assert PASSWORD not in "".join(capfd.readouterr())
    shutil.rmtree(one / ".claimloop")
    for study, months in ((one, ["2021-09"]), (other, ["2019-01"])):
        with opened(Study(study)) as instance:
            assert instance.get_dynamic_partitions("months") == months
            assert [run.job_name for run in instance.get_runs()] == ["update", "ingest"]
            assert not instance.telemetry_enabled
        assert not list((study / ".claimloop" / "dagster").rglob("*.db"))


@pytest.mark.parametrize("start", [claimloop.run, lambda study: claimloop.dagster(study, free_port())])
def test_a_wrong_password_a_missing_server_and_a_missing_package_are_named(
    server, tmp_path, monkeypatch, start
):
    monkeypatch.setenv("PGPASSWORD", "a-wrong-one")
    study = study_on(server, tmp_path)
    with pytest.raises(claimloop.ClaimloopError, match="password authentication failed") as caught:
        start(study)
    assert "a-wrong-one" not in str(caught.value)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        edit(study, server, f"postgresql://ada@127.0.0.1:{closed.getsockname()[1]}/postgres")
        with pytest.raises(claimloop.ClaimloopError, match=r"refused.*remove 'postgres'"):
            start(study)
    monkeypatch.setitem(sys.modules, "dagster_postgres", None)
    with pytest.raises(claimloop.ClaimloopError, match=r"pip install .*\[postgres\]"):
        start(study)


@pytest.mark.parametrize("address", ["ada:{}@127.0.0.1/town", "ada@127.0.0.1/town?password={}"])
def test_a_password_in_the_study_is_refused_and_not_repeated(tmp_path, address):
    with pytest.raises(claimloop.ClaimloopError, match="PGPASSWORD") as caught:
        Study(study_on("postgresql://" + address.format(PASSWORD), tmp_path))
    assert PASSWORD not in str(caught.value)
