"""Dagster's UI and daemon for a study."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from signal import SIGINT, SIGTERM, default_int_handler, signal
from threading import current_thread, main_thread
from typing import Any

from claimloop.adapters.files import write_text
from claimloop.api.ports import check_free
from claimloop.errors import ClaimloopError
from claimloop.state.plan import Plan
from claimloop.state.steps import steps_until
from claimloop.state.study import Study, StudyPath

_HOST = "127.0.0.1"
_POLL_SECONDS = 2


def dagster(study: StudyPath, port: int = 3000) -> int:
    """Serve the UI on this machine only, with the schedule and sensors running, until interrupted.

    Returns 0 if it was interrupted, and 1 if Dagster ended by itself.
    """
    # SIGINT too: a script's `&` has it ignored, and a Dagster that inherits that ignores SIGTERM as well.
    stops = (SIGINT, SIGTERM) if current_thread() is main_thread() else ()
    before = {stop: signal(stop, default_int_handler) for stop in stops}
    try:
        while _serve(Study(study), port):
            print("The study's set-up has changed. Starting Dagster again.", file=sys.stderr)
    except KeyboardInterrupt:
        return 0
    finally:
        for stop, handler in before.items():
            signal(stop, handler)
    return 1  # `dagster dev` itself gives 0 even when its daemon has crashed


def _serve(study: Study, port: int) -> bool:
    """True if Dagster was stopped because it needs a new start."""
    from claimloop.assets.partitions import register_months
    from claimloop.pipelines.storage import STUDY_VARIABLE, home, opened, short_name

    check_free(_HOST, port)
    with opened(study) as instance:  # makes the tables before several processes try to, or says why it cannot
        register_months(instance, list(Plan(study).months))
    workspace = home(study) / "workspace.yaml"
    location = {
        "module_name": "claimloop.pipelines.definitions",
        "attribute": "from_environment",
        "location_name": short_name(study),
    }
    write_text(workspace, json.dumps({"load_from": [{"python_module": location}]}))
    command = [sys.executable, "-W", "ignore:Function `dev_command` is superseded", "-m", "dagster", "dev"]
    command += ["--host", _HOST, "--port", str(port)]
    command += ["--log-level", "warning"]  # or each sensor writes lines every five seconds
    environment = os.environ | {"DAGSTER_HOME": str(home(study)), STUDY_VARIABLE: str(study.root)}
    print(f"Starting Dagster on http://{_HOST}:{port}. Ctrl-C stops it.", file=sys.stderr)
    with subprocess.Popen(command, env=environment, cwd=home(study)) as process:
        try:
            while (workspace.exists() and not _has_changed(study)) or study.is_busy():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                    return False
            return True
        finally:
            process.terminate()
            process.wait()


def _has_changed(study: Study) -> bool:
    try:
        return _set_up(Study(study.root)) != _set_up(study)
    except ClaimloopError:  # study.toml is half edited, which the schedule and the sensors report
        return False


def _set_up(study: Study) -> Any:
    """All that Dagster reads only at its start."""
    settings = study.settings
    return steps_until(None, study), settings.study.refresh, settings.study.timezone, settings.dagster
