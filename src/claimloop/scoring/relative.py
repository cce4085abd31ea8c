"""DeBERTa's attention to relative positions. What does not depend on the text is worked out once."""

from typing import Any

import torch
from torch import Tensor
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position


def distance_embeddings(encoder: Any, window: int) -> Tensor:
    """One row for each distance (query position minus key position) from -window to window."""
    table = encoder.get_rel_embedding()
    distances = torch.arange(-window, window + 1)
    if encoder.position_buckets > 0:
        distances = make_log_bucket_position(
            distances, encoder.position_buckets, encoder.max_relative_positions
        )
    return table[(distances.long() + len(table) // 2).clamp(0, len(table) - 1).to(table.device)]


class RelativeBias:
    """One layer's content-to-position and position-to-content terms, as a bias on the attention scores."""

    def __init__(self, attention: Any, distances: Tensor, scale: float) -> None:
        def by_head(projected: Tensor) -> Tensor:
            return (
                (projected * scale)
                .unflatten(1, (attention.num_attention_heads, -1))
                .transpose(0, 1)
                .contiguous()
            )

        self._keys = by_head(attention.key_proj(distances.flip(0)))
        self._queries = by_head(attention.query_proj(distances))

    def __call__(self, query: Tensor, key: Tensor) -> Tensor:
        """(windows, heads, length, length), from two tensors of (windows, heads, length, head size)."""
        to_position, from_position = _by_offset(query, self._keys), _by_offset(key, self._queries)
        return torch.add(to_position, from_position.mT, out=query.new_empty(to_position.shape))


def _by_offset(tokens: Tensor, table: Tensor) -> Tensor:
    """At [..., i, j], the product of token i with the row of the table that lies j - i from its middle."""
    count, heads, length, size = tokens.shape
    middle, width = table.shape[1] // 2, 2 * length
    rows = tokens.transpose(0, 1).reshape(heads, count * length, size)
    products = torch.bmm(rows, table[:, middle - length : middle + length].mT)
    # A row stride that is one short shifts each row by one, which saves a gather.
    strides = (length * width, count * length * width, width - 1, 1)
    return products.as_strided((count, heads, length, length), strides, length)
