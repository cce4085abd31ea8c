"""A Dask cluster's workers, as a place to run a model."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any

from claimloop.adapters.hub import ModelSource
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.scoring.fanning import fan_out

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10
_COUNT_SECONDS = 2
_MOST_JOBS = 16
_WAY_OUT = "What was scored is kept. To go on without the cluster, set CLAIMLOOP_DEVICE=cpu (or a GPU)."


class Cluster:
    """Connects when it is first given work, so a run that finds all in the cache needs no scheduler."""

    def __init__(self, address: str) -> None:
        self.address, self.in_use = address, False
        self._client: Client | None = None
        self._sent: set[str] = set()
        self._preparing = Lock()
        self._count, self._counted = -1, -float("inf")

    @contextmanager
    def used(self) -> Iterator[None]:
        """For a run. Outside it, as in the workbench, the few texts that are new are read on this machine."""
        self.in_use = not os.environ.get("CLAIMLOOP_DEVICE")
        try:
            yield
        finally:
            self.in_use = False
            if self._client:
                self._client.close()
                self._client, self._sent = None, set()

    def stream(self, kind: type, source: ModelSource, inputs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        try:
            from distributed import KilledWorker
        except ImportError:
            raise ClaimloopError('[cluster] needs Dask. Install it with pip install ".[cluster]".') from None
        from claimloop.scoring.worker import CODE, read_on_worker

        name = f"claimloop-{fingerprint(source.name, source.pin())}"
        read = partial(read_on_worker, CODE, f"{kind.__module__}:{kind.__name__}", name)
        folder = source.folder()
        try:
            client = self._prepared(name, folder)
            yield from fan_out(client.get_executor(pure=False), read, inputs, partial(self._workers, client))
        except KilledWorker:
            raise ClaimloopError(
                f"Several workers of {self.address} died on the same texts, probably for lack of memory. "
                f"Give each 4 GB or more. {_WAY_OUT}"
            ) from None
        except ModuleNotFoundError as error:
            raise self._differs(f"lacks the module '{error.name}'") from None
        except (RuntimeError, TypeError) as error:
            if not re.search(r"during deserialization|read_on_worker\(\) takes", str(error)):
                raise
            raise self._differs("has another version of claimloop, or none") from None
        except (OSError, CancelledError) as error:
            cause = str(error).partition("\n")[0][:200] or "the connection was lost"
            raise ClaimloopError(
                f"The scheduler at {self.address} cannot be reached ({cause}). Start it, or correct "
                f"'scheduler' under [cluster] in study.toml. {_WAY_OUT}"
            ) from None

    def _differs(self, how: str) -> ClaimloopError:
        return ClaimloopError(
            f"The cluster at {self.address} {how}. Start its scheduler and its workers from an environment "
            f"with this version of claimloop. {_WAY_OUT}"
        )

    def _prepared(self, name: str, folder: Path) -> "Client":
        from distributed import Client

        from claimloop.scoring.worker import ModelFiles

        with self._preparing:
            if not self._client:
                logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its faults are raised as well
                self._client = Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False)
            if name not in self._sent:
                self._client.register_plugin(ModelFiles(name, folder))
                self._sent.add(name)
            return self._client

    def _workers(self, client: "Client") -> int:
        if monotonic() - self._counted > _COUNT_SECONDS:
            count = len(client.nthreads())
            if not count and self._count:
                print(f"Waiting for a worker to join {self.address}.", file=sys.stderr)
            self._count, self._counted = count, monotonic()
        return self._count


def side_by_side(work: Callable[..., Any], jobs: Sequence[tuple]) -> list[Any]:
    """For jobs that each read a few texts at a time, and so would leave most workers idle."""
    with ThreadPool(min(len(jobs), _MOST_JOBS)) as threads:  # not waited for after Ctrl-C
        return threads.starmap(work, jobs, chunksize=1)
