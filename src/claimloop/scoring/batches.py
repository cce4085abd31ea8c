"""Windows as tensors."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from claimloop.scoring.windows import Splitter, Window

# Tensor cores and the fused attention kernels want lengths that are a multiple of this.
ALIGNMENT = 8


class Block(NamedTuple):
    """Windows as the rows of a rectangle. The mask marks real tokens, and is None without padding."""

    ids: Tensor
    types: Tensor
    mask: Tensor | None


def exact_blocks(windows: Sequence[Window]) -> list[Block]:
    """One block for each run of equally long windows, so that none is padded."""
    runs = (zip(*run, strict=True) for _, run in groupby(windows, key=lambda window: len(window.ids)))
    return [
        Block(torch.from_numpy(np.stack(ids)), torch.from_numpy(np.stack(types)), None) for ids, types in runs
    ]


def padded_block(windows: Sequence[Window], splitter: Splitter, device: str) -> Block:
    lengths = np.array([len(window.ids) for window in windows])
    width = min(-(-lengths.max() // ALIGNMENT) * ALIGNMENT, splitter.size)
    mask = np.arange(width) < lengths[:, None]
    ids, types = np.full(mask.shape, splitter.pad_id), np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate([window.ids for window in windows])
    types[mask] = np.concatenate([window.types for window in windows])
    return Block(*(torch.from_numpy(array).to(device) for array in (ids, types, mask)))
