"""From texts to token windows that fit a model."""

from collections.abc import Iterable, Sequence
from inspect import signature
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimloop.errors import ClaimloopError

Tokens = NDArray[np.int64]

USUAL_WINDOW = 512
MIN_TEXT_TOKENS = 16
OVERLAP = 0.25


class Window(NamedTuple):
    ids: Tokens
    types: Tokens


class Frame(NamedTuple):
    """What stands before and after the text in a window: special tokens, and the claim if there is one."""

    before: Window
    text_type: int
    after: Window


class Splitter:
    """Tokenizes texts, and splits those that do not fit into overlapping windows of equal length."""

    def __init__(self, tokenizer: Any, model: Any, limit: int | None = None) -> None:
        self._tokenizer = tokenizer
        self.size = _window_size(tokenizer, model, limit)
        # A model whose tokenizer pads on the left reads its last token, so it gets no padding at all.
        self.pad_id: int | None = tokenizer.pad_token_id if tokenizer.padding_side == "right" else None
        self._typed = (
            "token_type_ids" in signature(model.forward).parameters
            and getattr(model.config, "type_vocab_size", 2) > 1
        )
        self._spelled: dict[int, list[int]] = {}
        # In SentencePiece the special tokens are also pieces, which split_special_tokens leaves whole.
        self._spelled = {
            token_id: [piece for part in self._encode([token[:1], token[1:]]).values() for piece in part]
            for token, token_id in zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True)
            if token_id != tokenizer.unk_token_id
        }

    def texts(self, texts: Sequence[str]) -> list[list[Window]]:
        tokens, frame = self._encode(texts), self._frame(None)
        return [self._split(tokens[text], frame) for text in texts]

    def pairs(self, pairs: Sequence[tuple[str, str]]) -> list[list[Window]]:
        """Every window of a (text, claim) pair holds the whole claim."""
        tokens = self._encode(text for text, _ in pairs)
        frames = {claim: self._frame(claim) for claim in dict.fromkeys(claim for _, claim in pairs)}
        return [self._split(tokens[text], frames[claim]) for text, claim in pairs]

    def _tokenize(self, *texts: Any, **options: bool) -> Any:
        return self._tokenizer(
            *texts, split_special_tokens=True, return_attention_mask=False, verbose=False, **options
        )

    def _encode(self, texts: Iterable[str]) -> dict[str, list[int]]:
        distinct = list(dict.fromkeys(texts))
        encoded = self._tokenize(distinct, add_special_tokens=False, return_token_type_ids=False)
        return {text: self._spell(ids) for text, ids in zip(distinct, encoded["input_ids"], strict=True)}

    def _spell(self, ids: list[int]) -> list[int]:
        if self._spelled.keys().isdisjoint(ids):
            return ids
        return [piece for token_id in ids for piece in self._spelled.get(token_id, [token_id])]

    def _frame(self, claim: str | None) -> Frame:
        """Has the tokenizer lay out a stand-in text, and keeps what it puts around it."""
        stand_in = "a"
        laid_out = self._tokenize(
            [stand_in], None if claim is None else [claim], return_special_tokens_mask=True
        )
        ids = laid_out["input_ids"][0]
        types = (
            laid_out["token_type_ids"][0] if self._typed and "token_type_ids" in laid_out else [0] * len(ids)
        )
        special = laid_out["special_tokens_mask"][0]
        tokens = [
            (piece, kind)
            for token_id, kind, added in zip(ids, types, special, strict=True)
            for piece in ([token_id] if added else self._spell([token_id]))
        ]
        start = special.index(0)
        end = start + len(self._encode([stand_in])[stand_in])
        if claim and self.size - len(tokens) < MIN_TEXT_TOKENS:
            raise ClaimloopError(
                f"The claim '{claim:.60}...' leaves no room for a text in the model's window of "
                f"{self.size} tokens. Shorten it."
            )
        table = np.array(tokens, dtype=np.int64).T
        return Frame(Window(*table[:, :start]), types[start], Window(*table[:, end:]))

    def _split(self, tokens: list[int], frame: Frame) -> list[Window]:
        before, text_type, after = frame
        ids = np.array(tokens, dtype=np.int64)
        room = min(self.size - len(before.ids) - len(after.ids), len(ids))
        types = np.concatenate([before.types, np.full(room, text_type), after.types])
        starts = [0]
        if rest := len(ids) - room:
            steps = ceil(rest / (room * (1 - OVERLAP)))
            starts = [rest * step // steps for step in range(steps + 1)]
        return [Window(np.concatenate([before.ids, ids[at : at + room], after.ids]), types) for at in starts]


def _window_size(tokenizer: Any, model: Any, limit: int | None) -> int:
    positions = getattr(model.config, "max_position_embeddings", 0)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa counts positions from just after its padding index.
    # An unknown length is -1 in some configurations, and 1e30 in tokenizers.
    known = [size for size in (limit or tokenizer.model_max_length, positions) if 0 < size < 1e9]
    return min(known, default=USUAL_WINDOW)
