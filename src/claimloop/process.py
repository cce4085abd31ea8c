"""Settings for a process that is claimloop's own. A user's program that imports claimloop keeps its own."""

import atexit
import gc
import os


def tune() -> None:
    # Imports and parsing make millions of live objects, which the collector would examine many times over.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it searches every installed package for them
