"""Hashes that are the same on every machine and in every release. answers.sqlite stores some of them."""

import json
from hashlib import blake2b, file_digest
from pathlib import Path
from typing import Any


def text_hash(text: str) -> int:
    """A signed 64-bit hash, which fits SQLite's and Parquet's integers."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "big", signed=True)


def lottery(key: str) -> float:
    """A number in [0, 1) that acts as a uniform draw for a key. Samples take the lowest."""
    return (text_hash(key) % 2**53) / 2**53


def fingerprint(*parts: Any) -> str:
    return blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
