"""Dagster's SQLite event log, with its engines kept for the length of a command.

Dagster makes an engine for each query, which compiles every statement anew and opens, syncs and closes the
file each time. That was most of the cost of a small run.
"""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, NullPool, Pool, QueuePool, create_engine, event

_INDEX = "index"


class EventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engines(self) -> dict[str | None, Engine]:
        return {}

    def index_connection(self) -> AbstractContextManager[Connection]:
        if _INDEX not in self._engines:
            self._engines[_INDEX] = _engine(self.conn_string_for_shard(_INDEX), QueuePool, "NORMAL")
        return self._engines[_INDEX].begin()

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Connection]:
        """The interface follows a run by watching its file, which changes only when it is closed.

        So it is closed each time, but not synced: a power cut can cost no more than this run's log.
        """
        if run_id not in self._engines:
            with super().run_connection(run_id) as first:  # creates the file
                self._engines[run_id] = _engine(first.engine.url, NullPool, "OFF")
        return self._engines[run_id].begin()

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()


def _engine(url: Any, pool: type[Pool], synchronous: str) -> Engine:
    engine = create_engine(url, poolclass=pool, connect_args={"timeout": 60})
    event.listen(engine, "connect", lambda file, _: file.execute(f"PRAGMA synchronous={synchronous}"))
    return engine
