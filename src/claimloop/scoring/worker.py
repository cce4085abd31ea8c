"""What runs on a Dask worker. It needs neither the study's disk nor the network."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from threading import Lock
from typing import Any

from distributed import Worker, WorkerPlugin, get_worker

from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.scoring.fanning import read_batch

# Taken on import, since a worker that outlives an upgrade goes on with the old code.
CODE = fingerprint([path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))])
_SMALL_FILES = (
    *("config.json", "*/config.json", "sentence_bert_config.json", "modules.json", "*.index.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "bpe.codes", "*.model"),
)
_reading = Lock()


class ModelFiles(WorkerPlugin):
    """The scheduler keeps these, and gives them to each worker that it has or ever gets."""

    idempotent = True

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in _needed(folder)}

    def setup(self, worker: Worker) -> None:
        while self.files:
            name, content = self.files.popitem()
            path = Path(worker.local_directory, self.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def read_on_worker(code: str, kind: str, name: str, inputs: Sequence[Any]) -> Any:
    """The outputs of the class `kind`, as "module:Class", loaded from the `ModelFiles` called `name`.

    `code` is the client's `CODE`. Dask compares the versions of its own packages only.
    Never rename this function: a worker that cannot unpickle its task dies without telling the client why.
    """
    if code != CODE:
        raise ClaimloopError(
            f"The worker at {get_worker().address} has another version of claimloop, which may score "
            "differently. Install this version there, and start the worker again."
        )
    with _reading:
        return read_batch(_loaded(kind, name), inputs)


@cache
def _loaded(kind: str, name: str) -> Any:
    import torch  # the scheduler imports this module too

    from claimloop.scoring.devices import own_device

    worker = get_worker()
    # Dask allows torch one thread, as it expects a task for each core. Here one task uses them all.
    torch.set_num_threads(worker.state.nthreads)
    return resolve_name(kind)(Path(worker.local_directory, name), own_device())


def _needed(folder: Path) -> list[Path]:
    """Only what a model is loaded from: a researcher's folder may hold anything else too."""
    weights = [*folder.glob("model*.safetensors")] or [*folder.glob("pytorch_model*.bin")]
    found = {path for pattern in _SMALL_FILES for path in folder.glob(pattern)}
    return [path for path in (*weights, *found) if path.is_file()]
