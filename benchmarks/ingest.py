"""From files to passages: speed beside a plain script, or peak memory.

    python benchmarks/ingest.py
    python benchmarks/ingest.py --rows 10000000 --files 1000

claimloop is measured as the whole command `claimloop run --until passages`, start-up and publishing included.
The plain script is timed on a part of the tweets, and its imports and start-up are left out.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

CONGRESS = Path(__file__).parents[2] / "shared" / "data" / "congress"
STUDY = """\
[corpus]
files = ['{files}']
id = "id"
time = "time"
author = "user_id"
"""
WORDS = (
    "the council should have voted for this because our families and their children need better schools with "
    "more teachers who will work through winter while they keep every bridge open and safe from another flood"
)


def plain_script(files: list[Path], count: int) -> tuple[float, float]:
    """Tweets a second, by the clock and by CPU time."""
    import langdetect
    import pandas as pd
    import spacy

    def language(text: str) -> str | None:
        try:
            return langdetect.detect(text)
        except langdetect.LangDetectException:
            return None

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    language(WORDS)
    wall, cpu = time.perf_counter(), time.process_time()
    tweets = pd.read_json(files[0], dtype=False).head(count)
    count = len(tweets)
    tweets["time"] = pd.to_datetime(tweets["time"], utc=True)
    tweets = tweets.drop_duplicates("id")
    tweets = tweets[~tweets["text"].str.startswith("RT @")]
    tweets = tweets[tweets["text"].map(language) == "en"]
    tweets["passage"] = [[sentence.text for sentence in doc.sents] for doc in nlp.pipe(tweets["text"])]
    tweets.explode("passage")
    return count / (time.perf_counter() - wall), count / (time.process_time() - cpu)


def run_claimloop(study: Path, files: Path) -> tuple[int, float, float, float]:
    """Rows read, seconds by the clock and of CPU time, and peak memory in GB."""
    (study / "study.toml").write_text(STUDY.format(files=files), encoding="utf-8")
    start = time.perf_counter()
    command = [sys.executable, "-m", "claimloop", "run", str(study), "--until", "passages"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    wall = time.perf_counter() - start
    if status:
        sys.exit("The run failed.")
    import duckdb

    with duckdb.connect(study / "results" / "study.duckdb", read_only=True) as results:
        rows = sum(len(results.table(name)) for name in ("documents", "exclusions"))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return rows, wall, usage.ru_utime + usage.ru_stime, peak


def write_tweets(folder: Path, rows: int, files: int, words: int) -> None:
    """Made-up tweets, all different and all of one month, which is the hardest case for memory."""
    import numpy as np
    import polars as pl

    draw, vocabulary = np.random.default_rng(0), pl.Series(WORDS.split())
    for number in range(files):
        end = rows * (number + 1) // files
        with (folder / f"{number:04}.jsonl").open("wb") as file:
            for start in range(rows * number // files, end, 100_000):
                index = np.arange(start, min(start + 100_000, end))
                picks = draw.integers(len(vocabulary), size=(words, len(index)))
                pl.select(
                    id=pl.Series(index + 13 * 10**17 + 1).cast(pl.String),
                    time=pl.Series(1601510400 + index * (30 * 86400) // rows),
                    user_id=pl.Series(index % 50_000),
                    text=pl.concat_str([vocabulary.gather(pick) for pick in picks], separator=" "),
                ).write_ndjson(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tweets", type=Path, default=CONGRESS, help="a folder of congresstweets' .json.gz")
    parser.add_argument("--plain", type=int, default=3000, help="tweets for the plain script")
    parser.add_argument("--rows", type=int, help="measure memory on so many made-up tweets instead")
    parser.add_argument("--files", type=int, default=1, help="to spread those over")
    parser.add_argument("--words", type=int, default=30, help="in each of those")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        study = Path(name)
        if options.rows:
            # A child starts from its parent's peak memory, so the tweets are made in another process.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_tweets, study, options.rows, options.files, options.words).result()
        elif not (files := sorted(options.tweets.glob("*.json.gz"))):
            sys.exit(f"There are no .json.gz files in {options.tweets}. Name a folder with --tweets.")
        pattern = study / "*.jsonl" if options.rows else options.tweets.resolve() / "*.json.gz"
        rows, wall, cpu, peak = run_claimloop(study, pattern)
    print(f"claimloop     {rows / wall:7,.0f} tweets/s  {rows / cpu:7,.0f} per CPU second", end="  ")
    print(f"({rows:,} rows, {wall:.1f} s, peak memory {peak:.2f} GB)")
    if not options.rows:
        by_wall, by_cpu = plain_script(files, options.plain)
        print(f"plain script  {by_wall:7,.0f} tweets/s  {by_cpu:7,.0f} per CPU second")
        print(f"ratio         {rows / wall / by_wall:7.1f}           {rows / cpu / by_cpu:7.1f}")


if __name__ == "__main__":
    main()
