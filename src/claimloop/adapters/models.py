"""The models behind their cache. A model loads only when a text is new to it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimloop.adapters.cache import Cache
from claimloop.adapters.cluster import Cluster
from claimloop.adapters.hub import ModelSource
from claimloop.hashing import fingerprint, text_hash
from claimloop.scoring.devices import mode_in_use, pick_devices
from claimloop.scoring.fanning import on_models

Advance = Callable[[int], None]

_CHUNK = 20_000
SAVE_SECONDS = 5
_model_in_use = Lock()


@lru_cache(maxsize=3)  # a pilot goes back and forth between sentence types, scores and embeddings
def _load(kind: type, folder: Path, revision: str, devices: tuple[str, ...]) -> list[Any]:
    return [kind(folder, device) for device in devices]


class _CachedModel:
    def __init__(self, source: ModelSource, cache: Cache, cluster: Cluster | None = None) -> None:
        self.source = source
        self.cache = cache
        self.cluster = cluster

    @cached_property
    def _identity(self) -> tuple[str, str]:
        if self.cluster:  # its workers' precision cannot be asked for while it is down
            return self.source.pin(), "cluster"
        return self.source.pin(), mode_in_use()

    def _stored(
        self,
        key: str,
        kind: Callable[[], type],
        texts: Sequence[str],
        encode: Callable[[Any], bytes],
        advance: Advance | None = None,
    ) -> list[bytes]:
        """Each text's output as the cache holds it. `kind` imports the model's class, if a text is new."""
        hashes = [text_hash(text) for text in texts]
        known = self.cache.get(key, hashes)
        if new := {hashed: text for text, hashed in zip(texts, hashes, strict=True) if hashed not in known}:
            self._fill(kind(), list(new.values()), [(key, hashed) for hashed in new], encode, advance)
            known |= self.cache.get(key, list(new))
        return [known[hashed] for hashed in hashes]

    def _fill(
        self,
        kind: type,
        inputs: Sequence[Any],
        slots: Sequence[tuple[str, int]],
        encode: Callable[[Any], float | bytes],
        advance: Advance | None,
    ) -> None:
        """Run the model on `inputs`, and store each output under its slot every few seconds."""
        done: list[tuple[str, int, float | bytes]] = []
        saved = monotonic()
        try:
            for numbers, outputs in self._stream(kind, inputs):
                done += [(*slots[int(n)], encode(out)) for n, out in zip(numbers, outputs, strict=True)]
                if advance:
                    advance(len(numbers))
                if monotonic() - saved > SAVE_SECONDS:
                    self.cache.put(done)
                    done, saved = [], monotonic()
        finally:
            self.cache.put(done)

    def _stream(self, kind: type, inputs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        if self.cluster and self.cluster.in_use:
            yield from self.cluster.stream(kind, self.source, inputs)
            return
        for start in range(0, len(inputs), _CHUNK):
            with _model_in_use:
                models = _load(kind, self.source.folder(), self._identity[0], tuple(pick_devices()))
                for numbers, outputs in on_models(models, inputs[start : start + _CHUNK]):
                    yield numbers + start, outputs


class CachedScorer(_CachedModel):
    def missing(self, texts: Sequence[str], wordings: Sequence[str]) -> list[tuple[str, str]]:
        """The distinct (text, wording) pairs that have no score yet."""
        by_hash = {text_hash(text): text for text in texts}
        pairs = []
        for wording in dict.fromkeys(wordings):
            known = self.cache.get(self._key(wording), list(by_hash))
            pairs += [(text, wording) for hashed, text in by_hash.items() if hashed not in known]
        return pairs

    def fill(self, pairs: Sequence[tuple[str, str]], advance: Advance | None = None) -> None:
        if pairs:
            from claimloop.scoring.engine import Scorer

            keys = {wording: self._key(wording) for wording in {wording for _, wording in pairs}}
            self._fill(Scorer, pairs, [(keys[w], text_hash(text)) for text, w in pairs], float, advance)

    def logits(
        self, texts: Sequence[str], wording: str, advance: Advance | None = None
    ) -> NDArray[np.float32]:
        """The log-odds that each text entails the wording."""
        hashes = [text_hash(text) for text in texts]
        known = self.cache.get(self._key(wording), hashes)
        if new := {text for text, hashed in zip(texts, hashes, strict=True) if hashed not in known}:
            self.fill([(text, wording) for text in sorted(new)], advance)
            known = self.cache.get(self._key(wording), hashes)
        return np.array([known[hashed] for hashed in hashes], dtype=np.float32)

    def _key(self, wording: str) -> str:
        return fingerprint("score", self._identity, wording)


class CachedEmbedder(_CachedModel):
    def missing(self, texts: Sequence[str]) -> list[str]:
        known = self.cache.get(self._key, [text_hash(text) for text in texts])
        return [text for text in dict.fromkeys(texts) if text_hash(text) not in known]

    def vectors(self, texts: Sequence[str], advance: Advance | None = None) -> NDArray[np.float32]:
        """A row of length 1 for each text. They are kept in half precision, and always read back from it."""
        stored = self._stored(self._key, self._kind, texts, lambda v: v.astype("<f2").tobytes(), advance)
        flat = np.frombuffer(b"".join(stored), dtype="<f2")
        return flat.astype(np.float32).reshape(len(stored), -1 if stored else 0)

    def _kind(self) -> type:
        from claimloop.scoring.embedder import Embedder

        return Embedder

    @cached_property
    def _key(self) -> str:
        return fingerprint("embedding", self._identity)
