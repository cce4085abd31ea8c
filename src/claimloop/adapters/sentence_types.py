"""The sentence-type model behind the cache: the built-in one, or a folder that a user trained."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from claimloop import sentence_types
from claimloop.adapters.cache import Cache
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import Advance, CachedEmbedder
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.sentence_types.features import LANGUAGES, plain
from claimloop.sentence_types.scheme import TYPES
from claimloop.settings import MULTILINGUAL_EMBEDDING

if TYPE_CHECKING:
    from claimloop.sentence_types.training.saved import Saved

_UNDETERMINED = "und"


def folder_of(model: str | Path | None) -> str | None:
    """A command's --model, as `SentenceTyper` takes it."""
    return str(Path(model).expanduser().resolve()) if model and model != "built-in" else None


class SentenceTyper:
    """`model` is None for the built-in one, or else a folder, relative to `root`."""

    def __init__(self, model: str | None, root: Path, cache: Cache) -> None:
        self.model = model
        self.root = root
        self.cache = cache
        self._folder = ModelSource(model or "", root)

    @cached_property
    def saved(self) -> "Saved | None":
        """What a user's model records of itself."""
        if self.model is None:
            return None
        from claimloop.sentence_types.training.saved import load  # scikit-learn is slow to import

        return load(self._folder.local)

    @cached_property
    def revision(self) -> str:
        """Changes with anything that changes a result."""
        package = Path(sentence_types.__file__).parent
        files = sorted(
            path for path in [*package.iterdir(), *package.glob("training/*.py")] if path.is_file()
        )
        code = blake2b(b"".join(path.read_bytes() for path in files), digest_size=12).hexdigest()
        return fingerprint(code, self._folder.revision) if self.model else code

    @property
    def languages(self) -> tuple[str, ...]:
        """Those that the model covers."""
        return self.saved.languages if self.saved else LANGUAGES

    def probabilities(
        self, sentences: Sequence[str], languages: Sequence[str], advance: Advance | None = None
    ) -> NDArray[np.float32]:
        """A row for each sentence, in the order of TYPES. A language may be "und", for a text too short to
        tell. `advance` hears of the sentences that were not in the cache."""
        if foreign := sorted({*languages} - {*self.languages, _UNDETERMINED}):
            raise ClaimloopError(
                f"The sentence-type model covers {' and '.join(self.languages)}, not {', '.join(foreign)}. "
                "Leave those texts out, or train a model for them with `claimloop sentence-types train`."
            )
        if not sentences:
            return np.zeros((0, len(TYPES)), np.float32)
        if self.saved:
            vectors = CachedEmbedder(self._folder, self.cache).vectors(sentences, advance)
            return self.saved.probabilities(sentences, languages, vectors)
        return self._built_in(sentences, languages, advance)

    def _built_in(
        self, sentences: Sequence[str], languages: Sequence[str], advance: Advance | None
    ) -> NDArray[np.float32]:
        from claimloop.sentence_types import builtin

        source = ModelSource(MULTILINGUAL_EMBEDDING, self.root, builtin.ENCODER_REVISION)
        logits = _CachedNetwork(source, self.cache).vectors(list(map(plain, sentences)), advance)
        return builtin.probabilities(sentences, languages, logits)


class _CachedNetwork(CachedEmbedder):
    """Its vectors are the built-in network's logits."""

    def _kind(self) -> type:
        from claimloop.sentence_types.network import Network

        return Network

    @cached_property
    def _key(self) -> str:
        from claimloop.sentence_types.builtin import WEIGHTS

        return fingerprint("sentence type", self._identity, blake2b(WEIGHTS.read_bytes()).hexdigest())
