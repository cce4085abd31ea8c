"""Feeding a model: batches by token budget, with results for each item as they finish."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from claimloop.errors import ClaimloopError
from claimloop.scoring.batches import Block, make_blocks
from claimloop.scoring.windows import Splitter, Window

Item = TypeVar("Item")
Values = NDArray[np.float32]
Results = Iterator[tuple[NDArray[np.int64], Values]]


@dataclass(frozen=True)
class Pace:
    chunk: int  # Items that are tokenized and sorted together.
    tokens: int  # The most in one batch.
    padded: bool


PACES = {
    "cpu": Pace(chunk=1024, tokens=1024, padded=False),
    "mps": Pace(chunk=2048, tokens=4096, padded=True),
    "cuda": Pace(chunk=4096, tokens=24576, padded=True),
}


class Runner:
    """Runs `forward`, which gives one row for each window, and merges the rows of an item with `merge`."""

    def __init__(
        self, forward: Callable[[list[Block]], Tensor], merge: np.ufunc, splitter: Splitter, device: str
    ) -> None:
        self._forward, self._merge, self._splitter, self._device = forward, merge, splitter, device
        self._pace = PACES[torch.device(device).type]
        self._tokens = self._pace.tokens

    def stream(self, items: Sequence[Item], split: Callable[[Sequence[Item]], list[list[Window]]]) -> Results:
        """(indices, values), each item once. The next chunk is tokenized while the model reads this one."""
        size = self._pace.chunk
        if not len(items):
            return
        with ThreadPoolExecutor(max_workers=1) as tokenizing:
            ahead = tokenizing.submit(split, items[:size])
            for start in range(0, len(items), size):
                chunk = ahead.result()
                if start + size < len(items):
                    ahead = tokenizing.submit(split, items[start + size : start + 2 * size])
                for indices, values in self._read_chunk(chunk):
                    yield start + indices, values

    def _read_chunk(self, chunk: list[list[Window]]) -> Results:
        # An item's windows are equally long, so they stay side by side.
        order = np.argsort([-len(item[0].ids) for item in chunk], kind="stable")
        windows = [window for index in order for window in chunk[index]]
        bounds = np.cumsum([0, *(len(chunk[index]) for index in order)])
        held: list[Values] = []
        read = done = 0
        while read < len(windows):
            held.append(self._read_batch(windows, read))
            read += len(held[-1])
            complete = int(np.searchsorted(bounds, read, side="right")) - 1
            if complete > done:
                rows, rest = np.split(np.concatenate(held), [bounds[complete] - bounds[done]])
                yield order[done:complete], self._merge.reduceat(rows, bounds[done:complete] - bounds[done])
                held, done = [rest], complete

    def _read_batch(self, windows: list[Window], start: int) -> Values:
        """The rows of as many windows from `start` on as fit. None of them is longer than the first."""
        length = len(windows[start].ids)
        while True:
            batch = windows[start : start + max(1, self._tokens // length)]
            try:
                return self._read(batch)
            except RuntimeError as error:
                if not _out_of_memory(error):
                    raise
            if len(batch) == 1:
                way_out = "choose a smaller model" if self._device == "cpu" else "set CLAIMLOOP_DEVICE=cpu"
                raise ClaimloopError(
                    f"The device '{self._device}' has too little free memory to read one text. "
                    f"Close other programs that use it, or {way_out}."
                )
            self._tokens = len(batch) // 2 * length

    @torch.inference_mode()
    def _read(self, batch: list[Window]) -> Values:
        blocks = make_blocks(batch, self._splitter, self._device, pad=self._pace.padded)
        values = self._forward(blocks).float().cpu().numpy()
        if not np.isfinite(values).all():
            way_out = (
                "Its weights are probably damaged: download or train it again."
                if self._device == "cpu"
                else "It may overflow in half precision: set CLAIMLOOP_DEVICE=cpu, or choose another model."
            )
            raise ClaimloopError(f"The model gave results that are not finite on '{self._device}'. {way_out}")
        return values


def collect(results: Results, shape: tuple[int, ...]) -> Values:
    collected = np.empty(shape, dtype=np.float32)
    for indices, values in results:
        collected[indices] = values
    return collected


def _out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA's allocator has an exception type for this.
    signs = ("out of memory", "can't allocate memory", "ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
