"""The language model behind its cache, whether it runs here or on a server."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from claimloop.adapters.cache import Cache, saving
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import Advance
from claimloop.chat.messages import json_schema
from claimloop.chat.outcomes import Engine, Outcome, Outcomes
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint, text_hash
from claimloop.prompts import Prompt, Reply, T
from claimloop.settings import LanguageModelSettings

if TYPE_CHECKING:
    from claimloop.adapters.chat_server import ChatServer

# Raise it when `claimloop.chat` words its prompts differently: the cached replies are then to other prompts.
_WORDING = 2
_model_in_use = Lock()


@lru_cache(maxsize=1)
def _load(folder: Path, revision: str) -> Engine:
    from claimloop.chat.local import load

    return load(folder)


class CachedLanguageModel:
    """Implements `prompts.LanguageModel`. Nothing is loaded or contacted until a prompt is new."""

    def __init__(self, settings: LanguageModelSettings, root: Path, cache: Cache) -> None:
        self.settings, self.name, self.cache = settings, settings.name, cache
        self.failures_file = cache.path.with_name("failed-replies.jsonl")
        self.source = None
        if not settings.endpoint:
            self.source = ModelSource(self.name, root, settings.revision, "language_model")

    @property
    def revision(self) -> str:
        """Stands for all that decides the replies, without asking the network. `pin` may change it."""
        settings = self.settings
        model = self.source.revision if self.source else (settings.endpoint, self.name, settings.revision)
        return fingerprint(_WORDING, model, settings.max_tokens)

    @property
    def sources(self) -> list[ModelSource]:
        """What a step that asks this model must pin, as its `models`."""
        return [self.source] if self.source else []

    @property
    def lapses(self) -> int:
        """How often the server has failed in a way that may pass."""
        return self._server.lapses if "_server" in vars(self) else 0

    def pin(self) -> None:
        if self.source:
            self.source.pin()

    def ask(
        self, prompts: Sequence[Prompt], schema: type[T], advance: Advance | None = None
    ) -> list[Reply[T]]:
        def run(engine: Engine, new: list[Prompt]) -> Outcomes:
            for index, outcome in engine.replies(new, schema, self.settings.max_tokens):
                error = outcome.validated(schema).error
                yield index, Outcome(error=error) if error else outcome

        return [outcome.validated(schema) for outcome in self._outcomes(prompts, schema, run, advance)]

    def yes_logits(self, prompts: Sequence[Prompt], advance: Advance | None = None) -> NDArray[np.float32]:
        def run(engine: Engine, new: list[Prompt]) -> Outcomes:
            return engine.yes_logits(new, self.settings.max_tokens)

        outcomes = self._outcomes(prompts, None, run, advance)
        return np.array([np.nan if error else float(odds) for odds, error in outcomes], dtype=np.float32)

    def _outcomes(
        self,
        prompts: Sequence[Prompt],
        schema: type[BaseModel] | None,
        run: Callable[[Engine, list[Prompt]], Outcomes],
        advance: Advance | None,
    ) -> list[Outcome]:
        if not prompts:
            return []
        key = fingerprint("reply", self._identity, schema and json.dumps(json_schema(schema)))
        hashes = [_hash(prompt) for prompt in prompts]
        known = {hashed: Outcome(*json.loads(kept)) for hashed, kept in self.cache.get(key, hashes).items()}
        new = {hashed: prompt for hashed, prompt in zip(hashes, prompts, strict=True) if hashed not in known}
        advance = advance or (lambda amount: None)
        advance(len(prompts) - len(new))
        if new:
            with _model_in_use:
                known |= self._collect(run(self._engine(), list(new.values())), key, list(new), advance)
        return [known[hashed] for hashed in hashes]

    def _collect(self, stream: Outcomes, key: str, hashes: list[int], advance: Advance) -> dict[int, Outcome]:
        """A local model would fail alike next time. A server may not, so its failures are not kept."""
        found: dict[int, Outcome] = {}
        try:
            with saving(self.cache.put) as keep:
                for index, outcome in stream:
                    found[hashes[index]] = outcome
                    if self.source or not outcome.error:
                        keep([(key, hashes[index], json.dumps(outcome).encode())])
                    advance(1)
        finally:
            self._record({hashed: error for hashed, (_, error) in found.items() if error}, len(found))
        return found

    def _record(self, errors: dict[int, str], asked: int) -> None:
        if not errors:
            return
        with self.failures_file.open("a", encoding="utf-8") as file:
            for hashed, error in errors.items():
                print(json.dumps({"model": self.name, "prompt": hashed, "error": error}), file=file)
        for error, count in Counter(errors.values()).most_common():
            print(f"{self.name} failed on {count:,} of {asked:,} texts: {error}.", file=sys.stderr)

    def _engine(self) -> Engine:
        return _load(self.source.folder(), self.source.pin()) if self.source else self._server

    @cached_property
    def _server(self) -> "ChatServer":
        from claimloop.adapters.chat_server import ChatServer

        return ChatServer(self.settings)

    @cached_property
    def _identity(self) -> tuple[str, str | None]:
        if not self.source:
            return self.revision, None
        from claimloop.scoring.devices import mode_in_use

        self.pin()
        return self.revision, mode_in_use()


def language_model(
    model: str | None = None, endpoint: str | None = None, folder: Path | None = None
) -> CachedLanguageModel:
    """A model for work outside a study. Its replies and its pin are kept in `folder`, or the user's cache."""
    try:
        settings = LanguageModelSettings(model=model, endpoint=endpoint)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise ClaimloopError(f"--model and --endpoint: {problem}") from None
    folder = folder or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "claimloop"
    opened = CachedLanguageModel(settings, folder, Cache(folder / "cache.sqlite"))
    if opened.source:
        opened.source = ModelSource.from_option(opened.name, folder)
    return opened


def _hash(prompt: Prompt) -> int:
    examples = [(text, reply.model_dump(mode="json")) for text, reply in prompt.examples]
    return text_hash(json.dumps([prompt.instructions, examples, prompt.data]))
