"""The models behind their cache. A model loads only when a text is new to it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from claimloop.adapters.cache import Cache, saving
from claimloop.adapters.cluster import Cluster
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.packed import Hashes, Mask, Scores, Vectors
from claimloop.hashing import fingerprint, text_hash
from claimloop.scoring.devices import mode_in_use, pick_devices
from claimloop.scoring.fanning import on_models

if TYPE_CHECKING:
    import polars as pl

Advance = Callable[[int], None]
Values = NDArray[np.float32]

_CHUNK = 20_000
_model_in_use = Lock()


@dataclass(frozen=True)
class Hashed:
    """Texts by their hashes. Only those that a model must read are fetched."""

    hashes: Hashes
    pick: Callable[[np.ndarray], list[str]]

    @staticmethod
    def of(texts: "Sequence[str] | Hashed") -> "Hashed":
        if isinstance(texts, Hashed):
            return texts
        listed = list(texts)
        hashes = np.fromiter(map(text_hash, listed), np.int64, len(listed))
        return Hashed(hashes, lambda rows: [listed[row] for row in rows])

    @staticmethod
    def of_units(units: "pl.DataFrame") -> "Hashed":
        return Hashed(units["text_hash"].to_numpy(), lambda rows: units["model_text"].gather(rows).to_list())

    def lacking(self, known: Mask) -> np.ndarray:
        """The first row of each text that is not known."""
        rows = np.flatnonzero(~known)
        return rows[np.sort(np.unique(self.hashes[rows], return_index=True)[1])]


@lru_cache(maxsize=3)  # a pilot goes back and forth between sentence types, scores and embeddings
def _load(kind: type, folder: Path, revision: str, devices: tuple[str, ...]) -> list[Any]:
    return [kind(folder, device) for device in devices]


def _add(store: Scores | Vectors, batches: list[tuple[Hashes, np.ndarray]]) -> None:
    store.add(*map(np.concatenate, zip(*batches, strict=True)))


class CachedModel:
    def __init__(self, source: ModelSource, cache: Cache, cluster: Cluster | None = None) -> None:
        self.source = source
        self.cache = cache
        self.cluster = cluster

    @cached_property
    def _identity(self) -> tuple[str, str]:
        if self.cluster:  # its workers' precision cannot be asked for while it is down
            return self.source.pin(), "cluster"
        return self.source.pin(), mode_in_use()

    def _kind(self) -> type:
        """Imports the model's class."""
        raise NotImplementedError

    def _stored(self, key: str, texts: Sequence[str]) -> list[bytes]:
        """For a model whose output is text."""
        hashes = [text_hash(text) for text in texts]
        known = self.cache.get(key, hashes)
        new = {hashed: text for text, hashed in zip(texts, hashes, strict=True) if hashed not in known}
        order = list(new)
        with saving(self.cache.put) as keep:
            for numbers, outputs in self._read(list(new.values()), None):
                keep((key, order[n], output.encode()) for n, output in zip(numbers, outputs, strict=True))
        known |= self.cache.get(key, order)
        return [known[hashed] for hashed in hashes]

    def _read(self, inputs: Sequence[Any], advance: Advance | None) -> Iterator[tuple[Any, Any]]:
        """(indices, outputs) as batches finish."""
        for numbers, outputs in self._stream(self._kind(), inputs) if inputs else ():
            yield numbers, outputs
            if advance:
                advance(len(numbers))

    def _stream(self, kind: type, inputs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        if self.cluster and self.cluster.in_use:
            yield from self.cluster.stream(kind, self.source, inputs)
            return
        for start in range(0, len(inputs), _CHUNK):
            with _model_in_use:
                models = _load(kind, self._folder, self._identity[0], tuple(pick_devices()))
                for numbers, outputs in on_models(models, inputs[start : start + _CHUNK]):
                    yield numbers + start, outputs

    @cached_property
    def _folder(self) -> Path:
        return self.source.folder()


class CachedScorer(CachedModel):
    def has(self, hashes: Hashes, wording: str) -> Mask:
        return self._scores(wording).has(hashes)

    def missing(self, texts: Sequence[str], wordings: Sequence[str]) -> list[tuple[str, str]]:
        """The distinct (text, wording) pairs that have no score yet."""
        hashed = Hashed.of(texts)
        return [
            (text, wording)
            for wording in dict.fromkeys(wordings)
            for text in hashed.pick(hashed.lacking(self.has(hashed.hashes, wording)))
        ]

    def fill(self, pairs: Sequence[tuple[str, str]], advance: Advance | None = None) -> None:
        hashes = Hashed.of([text for text, _ in pairs]).hashes

        def store(batches: list[tuple[np.ndarray, Values]]) -> None:
            numbers, logits = map(np.concatenate, zip(*batches, strict=True))
            for wording, rows in _by_wording([pairs[number] for number in numbers]).items():
                self._scores(wording).add(hashes[numbers[rows]], logits[rows])

        with saving(store) as keep:
            for batch in self._read(pairs, advance):
                keep([batch])

    def of_pairs(self, pairs: Sequence[tuple[str, str]], advance: Advance | None = None) -> Values:
        """The logits of (text, wording) pairs. The new ones go to the model together."""
        groups = _by_wording(pairs)
        texts = {wording: [pairs[row][0] for row in rows] for wording, rows in groups.items()}
        self.fill([pair for wording in groups for pair in self.missing(texts[wording], [wording])], advance)
        logits = np.zeros(len(pairs), np.float32)
        for wording, rows in groups.items():
            logits[rows] = self.logits(texts[wording], wording)
        return logits

    def logits(self, texts: Sequence[str] | Hashed, wording: str, advance: Advance | None = None) -> Values:
        """The log-odds that each text entails the wording."""
        hashed = Hashed.of(texts)
        logits = self._scores(wording).get(hashed.hashes)
        if len(new := hashed.lacking(~np.isnan(logits))):
            self.fill([(text, wording) for text in sorted(hashed.pick(new))], advance)
            logits = self._scores(wording).get(hashed.hashes)
        return logits

    @contextmanager
    def reading(
        self, texts: Hashed, wording: str, advance: Advance | None = None
    ) -> Iterator[Callable[[np.ndarray], Values]]:
        """Yield a function from rows of distinct texts to their logits, for many small reads in a row."""
        scores = self._scores(wording)
        logits = scores.get(texts.hashes)

        def read(rows: np.ndarray) -> Values:
            new = rows[np.isnan(logits[rows])]
            for numbers, outputs in self._read([(text, wording) for text in texts.pick(new)], advance):
                logits[new[numbers]] = outputs
                keep([(texts.hashes[new[numbers]], outputs)])
            return logits[rows]

        with saving(partial(_add, scores)) as keep:
            yield read

    def _kind(self) -> type:
        from claimloop.scoring.engine import Scorer

        return Scorer

    def _scores(self, wording: str) -> Scores:
        return Scores(self.cache, fingerprint("score", self._identity, wording))


def _by_wording(pairs: Sequence[tuple[str, str]]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, (_, wording) in enumerate(pairs):
        rows[wording].append(row)
    return rows


class CachedEmbedder(CachedModel):
    def has(self, hashes: Hashes) -> Mask:
        return self._vectors.has(hashes)

    def missing(self, texts: Sequence[str] | Hashed) -> list[str]:
        hashed = Hashed.of(texts)
        return hashed.pick(hashed.lacking(self.has(hashed.hashes)))

    def fill(self, texts: Hashed, advance: Advance | None = None) -> None:
        new = texts.lacking(self.has(texts.hashes))
        with saving(partial(_add, self._vectors)) as keep:
            for numbers, outputs in self._read(texts.pick(new), advance):
                keep([(texts.hashes[new[numbers]], outputs)])

    def vectors(self, texts: Sequence[str] | Hashed, advance: Advance | None = None) -> Values:
        """A row of length 1 for each text. They are kept in half precision, and always read back from it."""
        hashed = Hashed.of(texts)
        self.fill(hashed, advance)
        return self._vectors.get(hashed.hashes)

    def _kind(self) -> type:
        from claimloop.scoring.embedder import Embedder

        return Embedder

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors(self.cache, self._key)

    @cached_property
    def _key(self) -> str:
        return fingerprint("embedding", self._identity)
