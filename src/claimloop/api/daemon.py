"""Dagster's UI and daemon for a study."""

import os
import subprocess
import sys
from signal import SIGINT, SIGTERM, signal
from threading import current_thread, main_thread

from claimloop.api.ports import check_free
from claimloop.state.study import Study, StudyPath


def dagster(study: StudyPath, port: int = 3000) -> int:
    """Serve the UI on this machine only, with the schedule and sensors running, until interrupted."""
    from claimloop.pipelines.definitions import STUDY_VARIABLE
    from claimloop.pipelines.instance import dagster_home

    opened = Study(study)
    check_free("127.0.0.1", port)
    home = dagster_home(opened)
    command = [sys.executable, "-m", "dagster", "dev", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--module-name", "claimloop.pipelines.definitions", "--attribute", "from_environment"]
    environment = os.environ | {"DAGSTER_HOME": str(home), STUDY_VARIABLE: str(opened.root)}
    with subprocess.Popen(command, env=environment, cwd=home) as process:
        if current_thread() is main_thread():
            signal(SIGTERM, lambda *_: process.terminate())
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.send_signal(SIGINT)
            return process.wait()
