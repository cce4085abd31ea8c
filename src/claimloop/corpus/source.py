"""A file's contents, unpacked, and the shape in which every format hands back its records."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet
import polars as pl

from claimloop.errors import ClaimloopError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_BYTES = 2**32
MAX_RATIO = 200
ANY_RATIO_BYTES = 2**27

# Given every code page to choose from, a detector takes a Western file with few accents for something rarer.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp932 cp949 gb18030".split()  # noqa: SIM905


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes

    def has_suffix(self, *suffixes: str) -> bool:
        """Whether the name ends in one of these, before any ending for compression."""
        endings = [s for s in map(str.lower, self.path.suffixes) if s not in _PACKED_SUFFIXES]
        return bool(endings) and endings[-1] in suffixes

    def open(self) -> io.TextIOWrapper:
        """The contents as text, with their own line ends."""
        guess = chardet.detect(self.data, max_bytes=len(self.data) + 1, include_encodings=_ENCODINGS)
        return io.TextIOWrapper(io.BytesIO(self.data), guess["encoding"] or "utf-8", "replace", newline="")


@dataclass(frozen=True)
class Records:
    """One entry for each record of a file: where it is, whether it is broken, and its cells as strings."""

    rows: pl.Series
    malformed: pl.Series
    cells: pl.DataFrame
    columns: list[str]  # all that the file has, whether in `cells` or not


def load(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            magic = file.read(10)
            file.seek(0)
            unpack = next((unpack for start, unpack in _UNPACKERS.items() if magic.startswith(start)), None)
            size = path.stat().st_size
            limit = min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * size))
            stream = unpack(file) if unpack else file
            data = io.BytesIO()
            while size <= limit and data.tell() <= limit and (chunk := stream.read(2**22)):
                data.write(chunk)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise ClaimloopError(
            f"Cannot open {path}: {error.strerror}. Check its path and permissions."
        ) from None
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zstd.ZstdError,
        zipfile.BadZipFile,
    ) as error:
        raise damaged(path, str(error)) from None
    if max(size, data.tell()) > limit:
        raise ClaimloopError(
            f"{path} holds over {limit // 2**20:,} MB, the limit for a file of its size. "
            "Unpack it, and split it into files of under 4 GB."
        )
    if not data.tell():
        raise ClaimloopError(f"{path} is empty. Export it again, or remove it.")
    return Source(path, data.getvalue())


def damaged(path: Path, problem: str) -> ClaimloopError:
    return ClaimloopError(f"{path} is damaged or cut off ({problem}). Export or download it again.")


def _unzip(file: Any) -> Any:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise ClaimloopError(
            f"{file.name} is an archive of {len(names)} files, or a workbook. Unpack it, or save it as CSV."
        )
    return archive.open(names[0])


_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zip"}
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    # Reddit's dumps are packed with a window of 2 GB.
    b"\x28\xb5\x2f\xfd": lambda file: zstd.open(
        file, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
    b"PK\x03\x04": _unzip,
}
