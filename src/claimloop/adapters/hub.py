"""From a model's name to one fixed revision of it, in a local folder."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import tomlkit

from claimloop.adapters.files import write_text
from claimloop.errors import ClaimloopError, too_new
from claimloop.hashing import file_hash, fingerprint

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

LOCK_VERSION = 1
_SMALL_FILES = ("*.json", "*.model", "*.txt", "*.jinja", "bpe.codes")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class ModelSource:
    """A model as a study names it: a folder, relative to the study's, or a name on the hub."""

    name: str
    root: Path
    requested: str | None = None
    section: str = "scoring"  # the table of study.toml that names it; empty for a command's option

    @classmethod
    def from_option(cls, name: str, root: Path) -> Self:
        """A folder that a command is given is relative to the working directory, not to `root`."""
        folder = Path(name).expanduser()
        return cls(str(folder.resolve()) if folder.is_dir() else name, root, section="")

    @property
    def revision(self) -> str | None:
        """The revision in use, without asking the network. None until `pin` has chosen one."""
        if self.local.is_dir():
            return self._content_hash()
        return self._read_lock().get(self._lock_key)

    def pin(self) -> str:
        if revision := self.revision:
            return revision
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", self.name):
            raise ClaimloopError(
                f"The model folder '{self.name}' does not exist (looked for {self.local}). "
                f"Correct it {self._where}."
            )
        from huggingface_hub import hf_hub_download

        with self._online():
            revision = Path(hf_hub_download(self.name, "config.json", revision=self.requested)).parent.name
        models = self._read_lock() | {self._lock_key: revision}
        write_text(self.root / "study.lock", tomlkit.dumps({"version": LOCK_VERSION, "models": models}))
        return revision

    def folder(self) -> Path:
        """The model's files. Asks the hub only if they are not on this machine yet."""
        if self.local.is_dir():
            return self.local
        revision = self.pin()
        for weights in _WEIGHTS:
            with suppress(OSError):  # also raised for a download that was interrupted
                if folder := self._snapshot(revision, weights, offline=True):
                    return folder
        with self._online():
            for weights in _WEIGHTS:
                if folder := self._snapshot(revision, weights, offline=False):
                    return folder
            raise FileNotFoundError("it has no weights for PyTorch")

    def _snapshot(self, revision: str, weights: str, offline: bool) -> Path | None:
        """None if the model has no weights of that kind."""
        from huggingface_hub import snapshot_download

        files = [*_SMALL_FILES, weights]
        folder = Path(
            snapshot_download(self.name, revision=revision, allow_patterns=files, local_files_only=offline)
        )
        return folder if any(folder.glob(weights)) else None

    @property
    def local(self) -> Path:
        return self.root / Path(self.name).expanduser()

    @property
    def _where(self) -> str:
        return f"under [{self.section}] in study.toml" if self.section else "after --model"

    @property
    def _lock_key(self) -> str:
        return f"{self.name}@{self.requested}" if self.requested else self.name

    def _read_lock(self) -> dict[str, str]:
        path = self.root / "study.lock"
        if not path.exists():
            return {}
        try:
            lock = tomllib.loads(path.read_text(encoding="utf-8"))
            version, models = lock["version"], lock["models"]
        except (ValueError, KeyError):
            raise ClaimloopError(
                f"{path} is damaged. Restore it from a copy, or delete it to pin the latest revisions."
            ) from None
        if version != LOCK_VERSION:
            raise too_new(path)
        return models

    def _content_hash(self) -> str:
        files = sorted(path for path in self.local.glob("[!.]*") if path.is_file())
        stats = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        note = self.root / ".claimloop" / "models" / fingerprint(stats)
        if not note.exists():
            write_text(note, fingerprint([(path.name, file_hash(path)) for path in files]))
        return note.read_text()

    @contextmanager
    def _online(self) -> Iterator[None]:
        from huggingface_hub import constants, errors

        constants.HF_HUB_DISABLE_TELEMETRY = True  # in a notebook, the variable may have come too late
        try:
            yield
        except errors.RevisionNotFoundError:
            raise ClaimloopError(
                f"The model '{self.name}' has no revision '{self.requested or self.revision}'. "
                f"Correct 'revision' under [{self.section}] in study.toml, or the pin in study.lock."
            ) from None
        except Exception as error:  # A broken transfer raises the errors of whichever library carried it.
            at = f" at revision '{self.requested}'" if self.requested else ""
            cause = str(error).strip().partition("\n")[0][:120] or type(error).__name__
            raise ClaimloopError(
                f"The model '{self.name}'{at} is not a folder of this study, is not on this machine and "
                f"could not be fetched from huggingface.co ({cause}). Check its name {self._where}, "
                "and that you are online; a private or gated model needs HF_TOKEN."
            ) from None
