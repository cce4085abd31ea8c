"""Files past the stated limits are refused with a message, in a process with little memory and time."""

import subprocess
import sys
import zipfile

import pytest

from claimloop.corpus.source import zstd

READER = """
import resource, sys
from pathlib import Path
from claimloop.corpus.reading import read_files
from claimloop.errors import ClaimloopError
from claimloop.settings import CorpusSettings

resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for name in sys.argv[1:]:
    try:
        batches = read_files({name: Path(name)}, CorpusSettings(files=[name]), "UTC", Path())
        print([reason for batch in batches for reason in batch.rows["reason"]])
    except ClaimloopError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_files_past_the_limits_are_refused_under_a_cap_on_memory_and_time(save, monkeypatch):
    long = "a" * (2**26 + 1)
    with zipfile.ZipFile(book := save("dense.xlsx"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.xml", long * 2)
    expected = {
        save("dense.csv.zst", zstd.compress(b"text\n" * 2**20) * 2000): "over 200 times its size",
        book: "over 200 times its size",
        save("line.csv.zst", zstd.compress(f"text\n{long}".encode())): "a record of over 64 MB",
        save("record.json.zst", zstd.compress(f'[{{"text": "{long}"}}]'.encode())): "a record of over 64 MB",
        save("deep.json", "[" * 10**6): "nested hundreds of levels deep",
        save("deep.jsonl", {"text": "a"}, '{"a":' * 10**5, "\n"): "[None, 'malformed row']",
    }
    for name in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "1")  # each thread's stack counts against the cap
    done = subprocess.run(
        [sys.executable, "-c", READER, *expected], capture_output=True, text=True, check=True
    )
    for message, line in zip(expected.values(), done.stdout.splitlines(), strict=True):
        assert message in line
