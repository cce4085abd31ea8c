"""Windows as tensors."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from claimloop.scoring.windows import Splitter, Window

# Tensor cores and the fused attention kernels want lengths that are a multiple of this.
ALIGNMENT = 8


class Block(NamedTuple):
    """Windows as the rows of a rectangle. The mask marks real tokens, and is None without padding."""

    ids: Tensor
    types: Tensor
    mask: Tensor | None


def make_blocks(windows: Sequence[Window], splitter: Splitter, device: str, *, pad: bool) -> list[Block]:
    """One padded block, or else one for each run of equally long windows."""

    def block(ids: NDArray, types: NDArray, mask: NDArray | None = None) -> Block:
        on_device = partial(torch.as_tensor, device=device)
        return Block(on_device(ids), on_device(types), None if mask is None else on_device(mask))

    if pad and splitter.pad_id is not None:
        return [block(*_padded(windows, splitter.pad_id, splitter.size))]
    runs = (zip(*run, strict=True) for _, run in groupby(windows, key=lambda window: len(window.ids)))
    return [block(np.stack(ids), np.stack(types)) for ids, types in runs]


def _padded(windows: Sequence[Window], pad_id: int, limit: int) -> tuple[NDArray, NDArray, NDArray]:
    lengths = np.array([len(window.ids) for window in windows])
    width = min(ceil(lengths.max() / ALIGNMENT) * ALIGNMENT, limit)
    mask = np.arange(width) < lengths[:, None]
    ids, types = np.full(mask.shape, pad_id), np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate([window.ids for window in windows])
    types[mask] = np.concatenate([window.types for window in windows])
    return ids, types, mask
