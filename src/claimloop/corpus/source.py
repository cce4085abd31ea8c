"""A file's contents, unpacked as they are read, and the limits on them."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import chardet

from claimloop.errors import ClaimloopError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BATCH_BYTES = 2**24
MAX_RECORD_CHARS = 2**26
MAX_WHOLE_BYTES = 2**28  # of a file that cannot be read piece by piece
MAX_OFFICE_BYTES = 2**31
MAX_RATIO = 200
ANY_RATIO_BYTES = 2**27

_HEAD_BYTES = 2**22
# Given every code page to choose from, a detector takes a Western file with few accents for something rarer.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp932 cp949 gb18030".split()  # noqa: SIM905
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


class Source:
    def __init__(self, path: Path, batch_bytes: int = BATCH_BYTES) -> None:
        self.path = path
        self.batch_bytes = batch_bytes
        self.bytes_read = 0
        self.is_packed = False
        self.parts: list[str] = []  # of an office document, which is a zip archive too
        with self.binary() as stream:
            self.head = stream.read(_HEAD_BYTES)
            # What repeats itself this much is measured at once, before any time goes into parsing it.
            if len(self.head) == _HEAD_BYTES and len(zlib.compress(self.head[-(2**18) :], 1)) < 2**12:
                while stream.read(_HEAD_BYTES):
                    pass
        if not self.head and not self.has_suffix(".txt", ".md"):
            raise ClaimloopError(f"{path} is empty. Export it again, or remove it.")

    def has_suffix(self, *suffixes: str) -> bool:
        """Whether the name ends in one of these, before any ending for compression."""
        endings = [s for s in map(str.lower, self.path.suffixes) if s not in _PACKED_SUFFIXES]
        return bool(endings) and endings[-1] in suffixes

    @cached_property
    def encoding(self) -> str:
        guess = chardet.detect(self.head, max_bytes=_HEAD_BYTES, include_encodings=["ascii", *_ENCODINGS])
        name = (guess["encoding"] or "utf-8").replace("ascii", "utf-8")
        return "utf-8" if _is_flawed_utf8(self.head, name.lower()) else name

    @cached_property
    def start(self) -> str:
        """The first megabytes as text, to tell the format by."""
        return self.head.decode(self.encoding, "replace").lstrip("\ufeff")

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader]:
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise ClaimloopError(
                f"Cannot open {self.path}: {error.strerror}. Check its path and permissions."
            ) from None
        with file:
            yield io.BufferedReader(_Measured(self, self._unpacked(file), file.tell), 2**16)

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        """The contents as text, with their own line ends."""
        with self.binary() as stream:
            yield io.TextIOWrapper(stream, self.encoding, "replace", newline="")

    def lines(self) -> Iterator[str]:
        with self.open() as file:
            while line := file.readline(MAX_RECORD_CHARS):
                if len(line) == MAX_RECORD_CHARS:
                    raise record_too_large(self.path)
                yield line

    def whole(self) -> bytes:
        data = io.BytesIO()
        with self.binary() as stream:
            while data.write(stream.read(_HEAD_BYTES)):
                if data.tell() > MAX_WHOLE_BYTES:
                    raise too_large(self.path, MAX_WHOLE_BYTES)
        return data.getvalue()

    def _unpacked(self, file: io.BufferedReader) -> Any:
        magic = file.peek(10)
        if not magic.startswith(b"PK\x03\x04"):
            unpack = next((unpack for start, unpack in _UNPACKERS.items() if magic.startswith(start)), None)
            self.is_packed = unpack is not None
            return unpack(file) if unpack else file
        try:
            archive = zipfile.ZipFile(file)
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(names) == 1:
                self.is_packed = True
                return archive.open(names[0])
        except _DAMAGE as error:
            raise damaged(self.path, str(error)) from None
        if _OFFICE_PARTS.isdisjoint(names):
            raise ClaimloopError(
                f"{self.path} is an archive of {len(names)} files. Unpack it, and name the files with texts."
            )
        size = sum(member.file_size for member in archive.infolist())
        _check_ratio(self.path, size, self.path.stat().st_size)
        if size > MAX_OFFICE_BYTES:
            raise too_large(self.path, MAX_OFFICE_BYTES)
        self.parts = names
        file.seek(0)
        return file


class _Measured(io.RawIOBase):
    def __init__(self, source: Source, stream: Any, packed_bytes: Callable[[], int]) -> None:
        self._source, self._stream, self._packed_bytes = source, stream, packed_bytes
        source.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except _DAMAGE as error:
            raise damaged(self._source.path, str(error)) from None
        self._source.bytes_read += count
        _check_ratio(self._source.path, self._source.bytes_read, self._packed_bytes())
        return count


def _is_flawed_utf8(data: bytes, guess: str) -> bool:
    """One stray byte makes the detector rule out UTF-8, and its next guess would garble every accent."""
    if guess.startswith("utf"):
        return False
    valid = data.decode("utf-8", "ignore")
    letters = len(valid) - len(valid.encode("ascii", "ignore"))
    flaws = len(data.decode("utf-8", "replace")) - len(valid)
    # Text in a Windows code page hardly ever passes for UTF-8 by chance. Some East Asian characters do.
    return letters >= flaws * (1 if guess.startswith("windows-125") else 3)


def damaged(path: Path, problem: str) -> ClaimloopError:
    return ClaimloopError(f"{path} is damaged or cut off ({problem}). Export or download it again.")


def record_too_large(path: Path) -> ClaimloopError:
    return ClaimloopError(
        f"{path} has a record of over {MAX_RECORD_CHARS // 2**20} MB, which is the limit. "
        "Export it with one post or article to a record."
    )


def too_large(path: Path, limit: int) -> ClaimloopError:
    return ClaimloopError(
        f"{path} holds over {limit // 2**20:,} MB, the limit for its format. "
        "Export it in smaller parts, or as CSV or JSON Lines."
    )


def _check_ratio(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise ClaimloopError(
            f"{path} unpacks to over {MAX_RATIO} times its size, which is the limit; exports reach about 20. "
            "If you trust it, unpack it yourself or save it as CSV."
        )


_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zip"}
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    # Reddit's dumps are packed with a window of 2 GB.
    b"\x28\xb5\x2f\xfd": lambda file: zstd.open(
        file, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
