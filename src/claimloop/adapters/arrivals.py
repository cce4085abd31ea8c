"""Files that another program may still be writing."""

import time
from collections.abc import Iterable
from pathlib import Path

_PATIENCE_SECONDS = 3


def still_growing(paths: Iterable[Path], quiet_seconds: float) -> set[Path]:
    """Wait until each file has been left alone for so long. Returns those that kept changing."""
    give_up = time.monotonic() + _PATIENCE_SECONDS
    waiting = set(paths)
    while waiting:
        before = {path: path.stat() for path in waiting}
        age = time.time() - max(stat.st_mtime for stat in before.values())
        time.sleep(min(max(quiet_seconds - age, 0), quiet_seconds))
        waiting = {
            path
            for path, stat in before.items()
            if ((now := path.stat()).st_size, now.st_mtime_ns) != (stat.st_size, stat.st_mtime_ns)
        }
        if time.monotonic() > give_up:
            break
    return waiting
