"""`claimloop dagster` with its real daemon, used through Chromium."""

import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import polars as pl
import pytest
import town
from town import edit, query, tables

import claimloop
from claimloop.api import calibrating
from claimloop.pipelines.storage import opened
from claimloop.state.study import Study

PATIENCE_SECONDS = 900
RARELY = 'refresh = "0 0 29 2 *"'


def eventually(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(2)


def is_up(address):
    with suppress(httpx.TransportError):
        return httpx.get(f"{address}/server_info", trust_env=False).is_success


def as_in_a_scripts_background():
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@pytest.fixture
def service(study, tmp_path):
    """The address of a service for a study that has been run for November only."""
    edit(study, "[study]", f"[study]\n{RARELY}")
    shutil.rmtree(study / ".claimloop" / "dagster")
    shutil.rmtree(study / ".claimloop" / "shards")
    (study / ".claimloop" / "scope.json").unlink()
    claimloop.run(study, start="2021-11")
    port = town.free_port()
    command = [sys.executable, "-m", "claimloop", "dagster", study, "--port", str(port)]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, preexec_fn=as_in_a_scripts_background) as process,
    ):
        try:
            eventually(lambda: process.poll() is not None or is_up(f"http://127.0.0.1:{port}"))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            assert process.wait(PATIENCE_SECONDS) == 0


@pytest.fixture
def page(browser, service):
    """A page that may reach the service and must not try anything else."""
    outside, context = [], browser.new_context(base_url=service, reduced_motion="reduce")
    elsewhere = re.compile(rf"^(?!(http|ws){re.escape(service.removeprefix('http'))}/)")
    context.route(elsewhere, lambda route: outside.append(route.request.url) or route.abort())
    context.route_web_socket(elsewhere, lambda route: outside.append(route.url))
    context.set_default_timeout(240_000)
    yield context.new_page()
    context.close()
    assert outside == []


def sees(locator):
    locator.first.wait_for()


def launch(page, button, mutation):
    with page.expect_response(lambda response: mutation in (response.request.post_data or "")):
        page.get_by_role("button", name=button).click()


def test_a_study_is_kept_up_to_date_and_steered_in_the_interface(study, service, page, tmp_path, monkeypatch):
    def runs_once(holds):
        """Wait for runs with the page closed, since its polling is dear. None may fail."""
        page.goto("about:blank")
        with opened(Study(study)) as instance:

            def ended():
                runs = instance.get_runs()
                assert not any(run.is_failure for run in runs), (tmp_path / "log").read_text()
                return all(run.is_success for run in runs) and holds(instance, runs[0].tags)

            eventually(ended)

    page.goto("/assets/sources")
    launch(page, "Materialize", "LaunchPipelineExecution")
    runs_once(lambda _, tags: "claimloop/planned" not in tags)

    assert query(study, "SELECT coverage FROM series ORDER BY period").item(0, 0) == "not run"
    page.goto("/locations/town/jobs/update")
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_text("Select a partition or create one").click()
    for month in ("2021-09", "2021-10"):
        page.get_by_role("menuitem").filter(has_text=month).click()
    page.get_by_text("Launch runs to materialize").click()
    launch(page, "Launch backfill", "LaunchPartitionBackfill")
    runs_once(lambda instance, _: [b.status.name for b in instance.get_backfills()] == ["COMPLETED_SUCCESS"])
    backfilled = tables(study)
    claimloop.run(study)
    assert tables(study) == backfilled
    assert query(study, "SELECT count(*) FROM scores").item() == 2 * 180

    monkeypatch.setattr(calibrating, "update", claimloop.status)  # leaves the updating to the sensor
    claimloop.calibrate(study, labels=study / "gold.csv")
    runs_once(lambda *_: "uncalibrated" not in query(study, "SELECT state FROM series")["state"])
    page.goto("/locations/town/sensors/thresholds?view=runs")
    sees(page.get_by_text("Success"))
    page.goto("/assets/results")
    page.get_by_role("row", name="taxes.png").get_by_text("Show Markdown").click()
    assert page.locator("[role=dialog] img").evaluate("img => img.decode().then(() => img.naturalWidth)")

    august = town.posts(4, "2021-08-02", days=5).with_columns(id="9" + pl.col("id"))
    august.write_csv(study / "posts" / "august.csv")
    edit(study, RARELY, 'refresh = "* * * * *"')  # which the service takes up by itself
    runs_once(lambda *_: query(study, "SELECT count(*) FROM documents").item() == 184)
    page.goto("/locations/town/schedules/corpus_refresh")
    page.get_by_role("tab", name="Run history").click()
    sees(page.get_by_text("Success"))
    page.goto("/assets/documents?view=partitions&partition=2021-08")
    sees(page.get_by_text("Materialized (4)"))
    sees(page.get_by_role("row", name="dagster/partition_row_count 4", exact=True))
    sees(page.get_by_role("row", name="dagster/row_count 184", exact=True))

    log = (tmp_path / "log").read_text()
    assert "Scoring" not in log  # every text was in the cache
    assert not any(text in log for text in august["text"])
