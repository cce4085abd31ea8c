from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from claimloop.errors import ClaimloopError
from claimloop.scoring.runner import PACES, Runner, collect
from claimloop.scoring.windows import Window


def split(items):
    """An item is a length, and the number that fills each of its windows."""
    return [
        [Window(np.full(length, number), np.zeros(length, dtype=np.int64)) for number in numbers]
        for length, numbers in items
    ]


def first_tokens(blocks):
    return torch.cat([block.ids[:, 0] for block in blocks])


def runner_of(forward):
    return Runner(forward, np.maximum, SimpleNamespace(size=512, pad_id=0), "cpu")


@given(st.lists(st.tuples(st.integers(1, 512), st.lists(st.integers(0, 99), min_size=1, max_size=7))))
def test_each_item_comes_once_with_its_highest_window(items):
    results = runner_of(first_tokens).stream(items, split)
    got = [pair for indices, values in results for pair in zip(indices, values, strict=True)]
    assert sorted(got) == [(index, max(numbers)) for index, (_, numbers) in enumerate(items)]


def test_batches_shrink_until_they_fit_in_memory(pad_like_a_gpu):
    refused = []

    def forward(blocks):
        if blocks[0].ids.numel() > 50:
            refused.append(blocks[0].ids.numel())
            raise torch.OutOfMemoryError
        return first_tokens(blocks)

    pad_like_a_gpu()
    items = [(16, [number, 0]) for number in range(23)]
    assert collect(runner_of(forward).stream(items, split), (23,)).tolist() == list(range(23))
    assert refused == [160, 80]


@pytest.mark.parametrize(
    ("error", "seen", "message"),
    [
        (RuntimeError("MPS backend out of memory"), ClaimloopError, "too little free memory"),
        (RuntimeError("shapes differ"), RuntimeError, "shapes differ"),
    ],
)
def test_an_error_that_no_smaller_batch_mends_is_raised(error, seen, message):
    def forward(blocks):
        raise error

    with pytest.raises(seen, match=message):
        list(runner_of(forward).stream([(8, [1, 2, 3])], split))


def test_the_next_chunk_is_tokenized_while_the_model_reads():
    second_chunk = Event()

    def watched_split(items):
        if len(items) == 1:
            second_chunk.set()
        return split(items)

    def forward(blocks):
        assert second_chunk.wait(timeout=60)
        return first_tokens(blocks)

    items = [(4, [number]) for number in range(PACES["cpu"].chunk + 1)]
    scores = collect(runner_of(forward).stream(items, watched_split), (len(items),))
    assert scores.tolist() == list(range(len(items)))
