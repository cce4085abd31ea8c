"""How long a coder waits for the next question.

The corpus is invented and has few distinct texts, so the models have little to read. The time runs from
sending an answer to having the next page from `claimloop open`, and includes writing the answer to disk.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
from html import unescape
from http.cookiejar import CookieJar
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import polars as pl

import claimloop

ANSWERS = 40
PEOPLE = ["The baker", "My aunt", "A teacher", "Our plumber", "The mayor", "A nurse", "The vicar", "A pilot"]
PLACES = ["the valley", "the harbour", "the old town", "our village", "the suburbs", "the capital"]
REMARKS = [
    "says that taxes are far too high in",
    "cannot afford the taxes in",
    "is glad of the low taxes in",
    "waited an hour for the bus to",
    "baked a plum cake for the fair in",
    "saw a heron near",
    "won a chess match in",
    "is selling a bicycle in",
]
SETTINGS = """\
[corpus]
files = "posts.parquet"
id = "id"
time = "time"
languages = []

[scoring]
model = "cross-encoder/nli-MiniLM2-L6-H768"
embedding = "sentence-transformers/all-MiniLM-L6-v2"

[claims.taxes]
text = "Taxes are too high."
"""


def write_study(folder: Path, passages: int) -> list[str]:
    """Post n has text n modulo the number of texts."""
    texts = [f"{who} {what} {where}." for who, what, where in product(PEOPLE, REMARKS, PLACES)]
    if not (folder / "study.toml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        number = pl.int_range(passages)
        pl.select(
            id=number.cast(pl.String),
            time=pl.datetime(2021, 1, 1) + pl.duration(seconds=number * (365 * 86400) // passages),
            text=pl.lit(pl.Series(texts)).gather(number % len(texts)),
        ).write_parquet(folder / "posts.parquet")
        (folder / "study.toml").write_text(SETTINGS, encoding="utf-8")
    (folder / "answers.sqlite").unlink(missing_ok=True)
    claimloop.run(folder, until="units")
    return texts


def measure(address: str, texts: list[str]) -> None:
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def fetch(path: str, **form: str) -> tuple[str, float]:
        start, data = perf_counter(), urlencode(form).encode() if form else None
        response = browser.open(address + path, data)
        while response.status == 202:
            response = browser.open(response.url)
        return response.read().decode(), perf_counter() - start

    fetch("/name", coder="benchmark")
    fetch("/stop", so="that the answers start no run")
    path, waits = f"/answer/taxes?upto={ANSWERS + 1}", []
    page, first = fetch(path)
    for _ in range(ANSWERS):
        form = {
            k: unescape(v) for k, v in re.findall(r'name="(key|shown|request_id)" value="(.*?)"', page)[:3]
        }
        text = texts[int(json.loads(form["key"])[0]) % len(texts)]
        page, wait = fetch(path, **form, value="yes" if re.search("too high|afford", text) else "no")
        waits.append(1000 * wait)
    print(f"first question: {first:.1f} s")
    print(f"next question: median {np.median(waits):.0f} ms, slowest of {ANSWERS} {max(waits):.0f} ms")
    for name, path in [("overview", "/"), ("diagnosis", "/diagnose/taxes"), ("search", "/read?q=heron")]:
        print(f"{name}: {fetch(path)[1]:.2f} s")
    print(f"trying a wording: {fetch('/read/wording', wording='The buses are late.')[1]:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="keep the study here, and use it again next time")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)) / f"workbench-benchmark-{options.passages}"
        texts = write_study(folder, options.passages)
        print(f"{claimloop.status(folder).documents:,} passages, {len(texts)} distinct texts")
        command = [sys.executable, "-m", "claimloop", "open", str(folder), "--port", "0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                measure(server.stdout.readline().split()[-1].rstrip("/"), texts)
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
