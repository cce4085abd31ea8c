"""Where a study's Dagster instance keeps its records: SQLite in the study, or a schema in Postgres."""

import json
import re
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
from sqlalchemy.exc import DatabaseError

from claimloop.adapters.files import write_text
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.state.study import Study

STUDY_VARIABLE = "CLAIMLOOP_STUDY"
HISTORY_DAYS = 30

_TICKS = {"skipped": 1} | dict.fromkeys(["started", "success", "failure"], HISTORY_DAYS)
_SETTINGS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    "concurrency": {"runs": {"max_concurrent_runs": 1}},  # more would only wait for the study's lock
    "run_queue": {"dequeue_interval_seconds": 1},
    "run_monitoring": {"enabled": True, "start_timeout_seconds": 600},
    "retention": {kind: {"purge_after_days": _TICKS} for kind in ("schedule", "sensor")},
}


def home(study: Study) -> Path:
    return study.work / "dagster"


def run_logs(study: Study) -> Path:
    """Where SQLite keeps a file for each run."""
    return home(study) / "history" / "runs"


def short_name(study: Study) -> str:
    return re.sub(r"[^a-z0-9]+", "_", study.root.name.lower()).strip("_")[:30] or "study"


@contextmanager
def opened(study: Study) -> Iterator[dg.DagsterInstance]:
    """The study's instance. Its dagster.yaml is written from study.toml, for Dagster's own processes too."""
    settings: dict[str, Any] = dict(_SETTINGS)
    try:
        if address := study.settings.dagster.postgres:
            settings["storage"] = {"postgres": {"postgres_url": _own_schema(study, address)}}
        write_text(home(study) / "dagster.yaml", json.dumps(settings, indent=2))
        with dg.DagsterInstance.from_config(str(home(study))) as instance:
            yield instance
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except Exception as error:
        # dagster-postgres raises its own error once its retries are spent.
        fault = error.__cause__ if type(error).__module__.startswith("dagster_postgres") else error
        if isinstance(fault, DatabaseError | sqlite3.DatabaseError):
            raise _unusable(study, getattr(fault, "orig", fault)) from None
        raise


def _own_schema(study: Study, address: str) -> str:
    """Create the study's schema and give its address. The driver finds the password by itself."""
    if not find_spec("dagster_postgres"):
        raise ClaimloopError(
            f"{study.file} asks for Postgres, and the package dagster-postgres is missing. "
            'Install it with pip install ".[postgres]".'
        )
    # Named after the study's place, since a copy of the folder would share anything that is kept in it.
    schema = f"claimloop_{short_name(study)}_{fingerprint(socket.gethostname(), str(study.root))[:8]}"
    url = sqlalchemy.make_url(address).set(
        drivername="postgresql+psycopg2",
        query={"options": f"-csearch_path={schema}", "connect_timeout": "10"},
    )
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.execute(sqlalchemy.schema.CreateSchema(schema, if_not_exists=True))
    return url.render_as_string()


def _unusable(study: Study, fault: object) -> ClaimloopError:
    cause = str(fault).strip().partition("\n")[0].rstrip(".")
    if address := study.settings.dagster.postgres:
        return ClaimloopError(
            f"Dagster cannot keep its records in {address}: {cause}. Check that the server runs, that the "
            "password is in ~/.pgpass or PGPASSWORD, and that the user may create schemas in the database. "
            f"To run without the server, remove 'postgres' under [dagster] in {study.file}."
        )
    return ClaimloopError(
        f"Dagster cannot keep its records in {home(study)}: {cause}. Check that the disk has room, and "
        "run again. If that fails, delete that folder: it holds only past runs."
    )
