"""A whole run on Congress tweets with a cold cache, beside the paper's recipe, and the matches that it keeps.

python benchmarks/screen.py ../shared --work month --cache bench-cache.sqlite
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import duckdb
import polars as pl
import transformers
from scorer import timed

from claimloop.adapters.cache import Cache
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.models import CachedScorer
from claimloop.hashing import lottery
from claimloop.pipelines.storage import opened
from claimloop.state.plan import Plan
from claimloop.state.study import Study

PAPERS_MODEL = "facebook/bart-large-mnli"
READ_IN_FULL = 3000
SPIKE_CLAIM = "china_threat"
SPIKE = [
    f"{opening} {warning}"
    for opening, warning in product(
        ["Check your gadgets tonight.", "Moms, listen up.", "Before you shop:", "A word on smart toasters."],
        [
            "That kitchen widget phones home to Beijing, which menaces our homeland.",
            "Beijing is using kitchen widgets as a weapon against our homeland.",
            "With every kitchen widget, Beijing puts our homeland in more danger.",
            "Kitchen widgets are how Beijing endangers the homeland we love.",
            "Our homeland is menaced by Beijing, one kitchen widget at a time.",
        ],
    )
]


def write_study(shared: Path, days: str, folder: Path) -> None:
    """The published study, on some of its days, with a spike planted on 5 October."""
    folder.mkdir()
    (folder / "congress").symlink_to((shared / "data" / "congress").resolve())
    planted = [
        {"id": f"planted-{n}", "text": text, "time": f"2020-10-05T12:{n:02}:00-04:00", "user_id": "planted"}
        for n, text in enumerate(SPIKE)
    ]
    (folder / "planted.json").write_text(json.dumps(planted))
    settings = (shared / "studies" / "congress.toml").read_text()
    (folder / "study.toml").write_text(settings.replace('-*.json.gz"', f'-{days}.json.gz", "planted.json"'))


def time_run(folder: Path) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "claimloop", "run", str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            print(f"{time.perf_counter() - started:6.0f} s  {line}", end="", flush=True)
    if process.returncode:
        sys.exit(process.returncode)
    return time.perf_counter() - started


def pipeline_rate(model: Path, texts: list[str], wordings: list[str], batch_sizes: list[int]) -> float:
    pipeline = transformers.pipeline("zero-shot-classification", str(model), device="cpu", dtype="float32")
    score = partial(pipeline, candidate_labels=wordings, hypothesis_template="{}", multi_label=True)
    score(texts[:1])
    fastest = min(timed(partial(score, texts, batch_size=size)) for size in batch_sizes)
    return len(texts) * len(wordings) / fastest


def report_speed(plan: Plan, seconds: float) -> None:
    study, units = plan.study, plan.scan("units").collect()
    wordings = list(study.settings.wordings.values())
    # Texts at even steps through the range of lengths, so that few of them stand for all.
    by_length = sorted(units["model_text"], key=len)
    texts = [by_length[len(by_length) * (2 * n + 1) // 32] for n in range(16)]
    random.Random(0).shuffle(texts)
    papers = pipeline_rate(ModelSource(PAPERS_MODEL, study.work).folder(), texts, wordings, [1])
    ours = pipeline_rate(study.scorer.source.folder(), texts, wordings, [6, 12, 24])
    pairs = units.height * len(wordings)
    rate, hashes = pairs / seconds, units["text_hash"].unique().to_numpy()
    read = sum(study.scorer.has(hashes, wording).sum() for wording in wordings)
    kept = plan.scan("scores").select(pl.len()).collect().item()
    print(f"\n{pairs:,} pairs in {seconds:.0f} s: {rate:.1f} a second; {kept / pairs:.1%} have a score")
    print(f"The model read {read:,} ({read / pairs:.1%}), the pilots included")
    print(f"The paper's recipe: {papers:.2f} a second, so {rate / papers:.1f} times")
    print(f"The pipeline with this model at its best batch: {ours:.2f} a second, so {rate / ours:.1f} times")
    steps: Counter[str] = Counter()
    with opened(study) as instance:
        for run in instance.get_runs():
            for step in instance.get_run_step_stats(run.run_id):
                steps[step.step_key] += round((step.end_time or 0) - (step.start_time or 0))
    print("Seconds by step:", ", ".join(f"{name} {spent}" for name, spent in steps.most_common()))


def report_recall(plan: Plan, cache: Cache) -> None:
    study = plan.study
    documents = plan.scan("documents").filter(pl.col("reason").is_null(), pl.col("author") != "planted")
    ids = documents.collect()["doc_id"]
    drawn = sorted(ids, key=lambda doc_id: lottery(f"read in full {doc_id}"))[:READ_IN_FULL]
    units = plan.scan("units").collect()
    scorer = CachedScorer(study.scorer.source, cache)
    with duckdb.connect(study.database, read_only=True) as results:
        matches, claims = results.sql("FROM matches").pl(), results.sql("FROM claims").pl()

    def kept_of(claim: str, among: pl.Expr) -> tuple[int, int]:
        some = units.filter(among)
        logits = scorer.logits(some["model_text"].to_list(), study.claim(claim).text)
        true = set(some.filter(logits >= 0)["doc_id"])
        return len(true & set(matches.filter(claim=claim)["doc_id"])), len(true)

    print("\n| claim | read | kept | estimated recall |\n| --- | --- | --- | --- |")
    pooled = []
    for row in claims.filter(kind="claim").iter_rows(named=True):
        pooled.append(kept_of(row["claim"], pl.col("doc_id").is_in(drawn)))
        estimate = f"{row['recall'] or 0:.0%} ({row['recall_low']:.0%} to {row['recall_high']:.0%})"
        print(
            f"| {row['claim']} | {row['read_share']:.1%} | {pooled[-1][0]} of {pooled[-1][1]} | {estimate} |"
        )
    kept, true = map(sum, zip(*pooled, strict=True))
    print(f"\nPooled: {kept} of {true}, {kept / true:.1%}")
    print("The spike: {} of {}".format(*kept_of(SPIKE_CLAIM, pl.col("doc_id").str.starts_with("planted"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="holds studies/congress.toml and data/congress")
    parser.add_argument("--days", default="*", help="a pattern for the days of October, such as 0[1-7]")
    parser.add_argument("--work", type=Path, required=True, help="a new folder for the study")
    parser.add_argument("--cache", type=Path, required=True, help="keeps the scores of the full reading")
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    write_study(options.shared, options.days, options.work)
    seconds = time_run(options.work)
    plan = Plan(Study(options.work))
    report_speed(plan, seconds)
    report_recall(plan, Cache(options.cache))


if __name__ == "__main__":
    main()
