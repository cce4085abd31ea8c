"""A study of millions of invented posts and twelve claims, with stand-in models: time, memory and disk.

python benchmarks/scale.py --posts 13000000 --work scale-study

It needs about 1.8 kB of disk for each post.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter, sleep, time

import dagster as dg
import duckdb
from invented import CLAIMS, SETTINGS, THINGS, write_day
from stand_in import SECONDS_FILE
from visiting import report_seconds, workbench

from claimloop.pipelines.storage import opened
from claimloop.state.study import Study

STAND_IN = [sys.executable, str(Path(__file__).with_name("stand_in.py"))]
PAGES = [
    "/",
    "/read",
    "/read?q=violin",
    "/read?q=nosuchword",
    "/read?by=author",
    *(f"/{page}/{THINGS[0]}" for page in ("answer", "diagnose", "teams", "audit")),
    f"/answer/{THINGS[1]}?upto=99",
    "/discover",
    "/types",
    "/report",
]


def timed(name: str, command: str, study: Path) -> None:
    (log := study / "model-seconds").write_text("")
    began, start, environment = time(), perf_counter(), os.environ | {SECONDS_FILE: str(log)}
    with subprocess.Popen([*STAND_IN, command, study], stdout=subprocess.DEVNULL, env=environment) as process:
        _, failed, used = os.wait4(process.pid, 0)
    if failed:
        sys.exit(f"Failed: {name}")
    seconds, models = perf_counter() - start, sum(map(float, log.read_text().split()))
    print(
        f"{name}: {seconds - models:.1f} s beyond the models' {models:.1f} s, "
        f"{used.ru_utime + used.ru_stime:.0f} CPU-seconds, {used.ru_maxrss / 2**20:.2f} GB"
    )
    print("  by step:", ", ".join(f"{step} {spent:.1f}" for step, spent in steps(study, began)), flush=True)


def steps(study: Path, since: float) -> list[tuple[str, float]]:
    spent: Counter[str] = Counter()
    with opened(Study(study)) as instance:
        for run in instance.get_run_records(dg.RunsFilter(updated_after=datetime.fromtimestamp(since, UTC))):
            for step in instance.get_run_step_stats(run.dagster_run.run_id):
                spent[step.step_key] += (step.end_time or 0) - (step.start_time or 0)
    return spent.most_common()


def check(study: Path) -> None:
    """The published counts, against the planted claims."""
    with duckdb.connect(
        study / "results" / "study.duckdb", read_only=True, config={"memory_limit": "1GB"}
    ) as db:
        documents, scores = (
            db.sql(f"SELECT count(*) FROM {t}").fetchall()[0][0] for t in ("documents", "scores")
        )
        planted = db.sql("SELECT count(*) FROM documents WHERE contains(text, ' is dangerous')").fetchall()[
            0
        ][0]
        counted = db.sql("SELECT sum(documents) FROM series").fetchall()[0][0]
    print(
        f"{documents:,} documents; {scores / documents / len(CLAIMS):.1%} of the pairs read; "
        f"the series count {counted:,} matches, and {planted:,} were planted"
    )
    for folder in ("posts", ".claimloop", "results"):
        print(f"{folder}: {sum(path.stat().st_size for path in (study / folder).rglob('*')) / 2**30:.2f} GB")


def visit(study: Path) -> None:
    with workbench(study) as visitor:
        for path in PAGES:
            print(f"{path}: {visitor.fetch(path)[1]:.2f} s, again {visitor.fetch(path)[1]:.2f} s", flush=True)
    print(f"report.html: {report_seconds(study):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_300_000)
    parser.add_argument("--days", type=int, default=1096)
    parser.add_argument("--work", type=Path, required=True, help="a new folder for the study")
    options = parser.parse_args()
    study, a_day = options.work, round(options.posts / options.days)
    study.mkdir()
    (study / "study.toml").write_text(SETTINGS, encoding="utf-8")
    for day in range(options.days - 2):
        write_day(study, day, a_day)
    sleep(1)  # a run waits for files that were written a moment ago
    timed("from raw files to calibrated results", "answer", study)
    for day in range(options.days - 2, options.days):
        write_day(study, day, a_day)
        sleep(1)
        timed("a day's refresh", "run", study)
    check(study)
    visit(study)


if __name__ == "__main__":
    main()
