"""Slow things that a page needs, made once in the background while the page says so."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Any, TypeVar

Made = TypeVar("Made")
PATIENCE = 0.8


class Waiting(Exception):
    """The page is not ready. The message says what is being done."""


class Tasks:
    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[Hashable, tuple[Hashable, Future[Any]]] = {}

    def begin(self, key: Hashable, version: Hashable, make: Callable[[], Made]) -> Future[Made]:
        """Start `make`, unless this version is made or on its way."""
        with self._lock:
            if key not in self._kept or self._kept[key][0] != version:
                self._kept[key] = version, Future()
                # Not an executor's thread: Ctrl-C would have to wait for the model.
                Thread(target=_fulfil, args=[self._kept[key][1], make], daemon=True).start()
            return self._kept[key][1]

    def result(self, key: Hashable, version: Hashable, make: Callable[[], Made], doing: str | None) -> Made:
        """Raises `Waiting` with `doing` if it takes long; without `doing` it waits. A failure is not kept."""
        future = self.begin(key, version, make)
        if not wait([future], PATIENCE if doing else None).done:
            raise Waiting(doing)
        if future.exception():
            self.forget(key)
        return future.result()

    def begun(self, key: Hashable) -> Future[Any] | None:
        return self._kept.get(key, (None, None))[1]

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._kept.pop(key, None)

    def renew(self, key: Hashable, make: Callable[[], Any]) -> None:
        """Make a kept thing again, and go on serving the old one meanwhile."""
        if old := self._kept.get(key):
            future: Future[Any] = Future()
            _fulfil(future, make)
            with self._lock:
                if self._kept.get(key) is old and not future.exception():
                    self._kept[key] = old[0], future


def _fulfil(future: Future[Made], make: Callable[[], Made]) -> None:
    try:
        future.set_result(make())
    except BaseException as error:  # a panic in Polars is no Exception
        future.set_exception(error)
