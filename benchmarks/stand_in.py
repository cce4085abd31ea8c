"""claimloop's commands with stand-in models, which know the invented posts and cost almost nothing.

python benchmarks/stand_in.py run STUDY
python benchmarks/stand_in.py answer STUDY   # calibrates each claim with true answers, and runs

The last line of its output is the time spent in the models.
"""

import atexit
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from runpy import run_module
from time import perf_counter
from types import SimpleNamespace
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from invented import makes
from scipy.sparse import csr_array
from scipy.special import ndtri

SIZE = 384  # as the default embedding
_BUCKETS = 4096
_BATCH = 2000


class StandIn:
    seconds = 0.0

    def __init__(self, folder: Path, device: str | None = None) -> None:
        pass

    def read(self, batch: Sequence[Any]) -> np.ndarray:
        raise NotImplementedError

    def stream(self, inputs: Sequence[Any]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(inputs), _BATCH):
            began = perf_counter()
            outputs = self.read(inputs[start : start + _BATCH]).astype(np.float32)
            StandIn.seconds += perf_counter() - began
            yield start + np.arange(len(outputs)), outputs


class Scorer(StandIn):
    """High for a text that makes the claim, middling for one on its subject, and noisy."""

    def read(self, batch: Sequence[tuple[str, str]]) -> np.ndarray:
        level = [-7 + 4 * (claim.split()[1] in text) + 5 * makes(text, claim) for text, claim in batch]
        draws = np.array([crc32((text + claim).encode()) for text, claim in batch])
        return level + 1.2 * ndtri((draws + 0.5) / 2**32)


class Embedder(StandIn):
    """The sum of a random direction for each longer word."""

    directions = np.random.default_rng(0).standard_normal((_BUCKETS, SIZE), np.float32)

    def read(self, batch: Sequence[str]) -> np.ndarray:
        words = pl.Series(batch).str.to_lowercase().str.extract_all(r"\w{5,}|$")
        columns = (words.explode().hash() % _BUCKETS).to_numpy()
        starts = np.concatenate([[0], words.list.len().cum_sum()])
        counts = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(batch), _BUCKETS))
        sums = counts @ self.directions
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def main() -> None:
    sys.modules["claimloop.scoring.engine"] = SimpleNamespace(Scorer=Scorer)
    sys.modules["claimloop.scoring.embedder"] = SimpleNamespace(Embedder=Embedder)
    atexit.register(lambda: print(f"\n{StandIn.seconds:.2f}"))
    if sys.argv[1] == "answer":
        import claimloop

        claimloop.calibrate(
            sys.argv[2], ask=lambda asked: "yes" if makes(asked.question.text, asked.wording) else "no"
        )
    else:
        run_module("claimloop", run_name="__main__")


if __name__ == "__main__":
    main()
