"""A faster forward pass for BERT, RoBERTa and DeBERTa-v3.

The tokens of all blocks lie end to end in one matrix. Only attention looks at a block's shape.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from claimloop.scoring.batches import Block
from claimloop.scoring.linear import Dense
from claimloop.scoring.relative import RelativeBias, distance_embeddings


def can_pack(config: Any) -> bool:
    if config.model_type == "deberta-v2":
        usual = (
            config.relative_attention
            and sorted(config.pos_att_type or []) == ["c2p", "p2c"]
            and getattr(config, "share_att_key", False)
            and not getattr(config, "conv_kernel_size", 0)
        )
    else:
        usual = config.model_type in ("bert", "roberta", "xlm-roberta") and not config.is_decoder
    return bool(usual and config.hidden_act == "gelu")


class PackedEncoder:
    def __init__(self, base: Any, window: int) -> None:
        relative = base.config.model_type == "deberta-v2"
        distances = distance_embeddings(base.encoder, window) if relative else None
        self._embeddings = base.embeddings
        self._layers = [_Layer(layer, distances) for layer in base.encoder.layer]

    def states(self, blocks: list[Block]) -> list[Tensor]:
        """For each block, the last layer's (windows, length, hidden size)."""
        return _unpack(self._layers[-1].finish(*self._until_last_attention(blocks)), blocks)

    def first_states(self, blocks: list[Block]) -> Tensor:
        """The last layer's state of each window's first token, which is all that a classifier reads."""
        hidden, context = (
            torch.cat([part[:, 0] for part in _unpack(tokens, blocks)])
            for tokens in self._until_last_attention(blocks)
        )
        return self._layers[-1].finish(hidden, context)

    def _until_last_attention(self, blocks: list[Block]) -> tuple[Tensor, Tensor]:
        hidden = _pack(
            [self._embeddings(input_ids=block.ids, token_type_ids=block.types) for block in blocks]
        )
        for layer in self._layers[:-1]:
            hidden = layer.finish(hidden, layer.attend(hidden, blocks))
        return hidden, self._layers[-1].attend(hidden, blocks)


class _Layer:
    def __init__(self, layer: Any, distances: Tensor | None) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        if distances is None:
            self._scale = attention.attention_head_size**-0.5
            self._bias = None
            self._project = Dense(attention.query, attention.key, attention.value)
        else:
            self._scale = (3 * attention.attention_head_size) ** -0.5
            self._bias = RelativeBias(attention, distances, self._scale)
            self._project = Dense(attention.query_proj, attention.key_proj, attention.value_proj)
        self._mix, self._mix_norm = Dense(layer.attention.output.dense), layer.attention.output.LayerNorm
        self._widen = Dense(layer.intermediate.dense, gelu=True)
        self._narrow, self._narrow_norm = Dense(layer.output.dense), layer.output.LayerNorm

    def attend(self, hidden: Tensor, blocks: list[Block]) -> Tensor:
        contexts = []
        for block, projected in zip(blocks, _unpack(self._project(hidden), blocks), strict=True):
            query, key, value = projected.unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
            mask = None if block.mask is None else block.mask[:, None, None, :]
            if self._bias is not None:
                bias = self._bias(query, key)
                mask = bias if mask is None else bias.masked_fill_(~mask, -torch.inf)
            context = functional.scaled_dot_product_attention(query, key, value, mask, scale=self._scale)
            contexts.append(context.transpose(1, 2).flatten(2))
        return _pack(contexts)

    def finish(self, hidden: Tensor, context: Tensor) -> Tensor:
        hidden = self._mix_norm(self._mix(context).add_(hidden))
        return self._narrow_norm(self._narrow(self._widen(hidden)).add_(hidden))


def _pack(parts: list[Tensor]) -> Tensor:
    rows = [part.flatten(0, 1) for part in parts]
    return torch.cat(rows) if len(rows) > 1 else rows[0]


def _unpack(tokens: Tensor, blocks: list[Block]) -> list[Tensor]:
    parts = tokens.split([block.ids.numel() for block in blocks])
    return [part.unflatten(0, block.ids.shape) for part, block in zip(parts, blocks, strict=True)]
