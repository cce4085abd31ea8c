"""Keyed pseudonyms. Without the key, nobody can test a guess at the id or the handle behind one."""

import os
import secrets
from hashlib import blake2b
from pathlib import Path

import polars as pl

from claimloop.errors import ClaimloopError

_KEY_BYTES = 32


class Pseudonyms:
    def __init__(self, key_file: Path) -> None:
        """The key is made on first use, and kept so that every export of a study has the same pseudonyms."""
        if not key_file.exists():
            with os.fdopen(os.open(key_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_hex(_KEY_BYTES) + "\n")
        try:
            self._key = bytes.fromhex(key_file.read_text(encoding="utf-8"))
        except ValueError:
            self._key = b""
        if len(self._key) != _KEY_BYTES:
            raise ClaimloopError(
                f"{key_file} is damaged. Restore it from a copy, or delete it: the pseudonyms will then "
                "differ from those of earlier bundles."
            )

    def one(self, kind: str, value: str) -> str:
        """The same value gets unrelated pseudonyms in different kinds. Letters only, so it is no number."""
        digest = blake2b(f"{kind}\0{value}".encode(), key=self._key, digest_size=10).hexdigest()
        return digest.translate(_LETTERS)

    def of(self, kind: str, values: pl.Series) -> pl.Series:
        values = values.cast(pl.String)
        known = values.drop_nulls().unique()
        names = pl.Series([self.one(kind, value) for value in known], dtype=pl.String)
        return values.replace_strict(known, names, default=None, return_dtype=pl.String)


_LETTERS = str.maketrans("0123456789", "ghijklmnop")
