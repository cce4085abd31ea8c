"""Stand-ins for the NLI model and the embedding, which go by words and cost almost nothing.

python benchmarks/stand_in.py run STUDY      # or any other command of claimloop
python benchmarks/stand_in.py answer STUDY   # calibrates each claim with true answers, and runs
"""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from runpy import run_module
from time import perf_counter
from types import ModuleType
from typing import Any
from zlib import crc32

import numpy as np

SIZE = 384  # as the default embedding
SECONDS_FILE = "STAND_IN_SECONDS"  # this variable may name a file, which gets a line for each batch
_BUCKETS = 4096
_BATCH = 5000


def environment() -> dict[str, str]:
    """For a process that shall use the stand-ins."""
    here = Path(__file__).parent
    paths = [str(here / "hook"), str(here), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


def install(models: ModuleType) -> None:
    real, own = models._load, {"Scorer": Scorer, "Embedder": Embedder}
    models._load = lambda kind, *rest: [own[kind.__name__]()] if kind.__name__ in own else real(kind, *rest)


@cache
def _words(claim: str) -> list[str]:
    return re.findall(r"\w{4,}", claim.lower()) or [claim]


def makes(text: str, claim: str) -> bool:
    return all(word in text.lower() for word in _words(claim))


class StandIn:
    def read(self, batch: Sequence[Any]) -> np.ndarray:
        raise NotImplementedError

    def stream(self, inputs: Sequence[Any]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(inputs), _BATCH):
            began = perf_counter()
            outputs = self.read(inputs[start : start + _BATCH]).astype(np.float32)
            with Path(os.environ.get(SECONDS_FILE, os.devnull)).open("a") as log:
                print(perf_counter() - began, file=log)
            yield start + np.arange(len(outputs)), outputs


class Scorer(StandIn):
    """High for a text with all of the claim's longer words, middling for one with the first, and noisy."""

    def read(self, batch: Sequence[tuple[str, str]]) -> np.ndarray:
        from scipy.special import ndtri

        level = [
            -3 + 5 * makes(text, claim) if _words(claim)[0] in text.lower() else -7 for text, claim in batch
        ]
        draws = np.array([crc32((text + claim).encode()) for text, claim in batch])
        return level + 1.2 * ndtri((draws + 0.5) / 2**32)


class Embedder(StandIn):
    """The sum of a random direction for each longer word."""

    def read(self, batch: Sequence[str]) -> np.ndarray:
        import polars as pl
        from scipy.sparse import csr_array

        words = pl.Series(batch).str.to_lowercase().str.extract_all(r"\w{4,}|\z")
        columns = (words.explode().hash() % _BUCKETS).to_numpy()
        starts = np.concatenate([[0], words.list.len().cum_sum()])
        counts = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(batch), _BUCKETS))
        sums = counts @ _directions()
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


@cache
def _directions() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_BUCKETS, SIZE), np.float32)


def main() -> None:
    import claimloop
    from claimloop.adapters import models

    install(models)
    os.environ.update(environment())
    if sys.argv[1] == "answer":
        claimloop.calibrate(
            sys.argv[2], ask=lambda asked: "yes" if makes(asked.question.text, asked.wording) else "no"
        )
    else:
        run_module("claimloop", run_name="__main__")


if __name__ == "__main__":
    main()
