"""Times each feature through each interface that offers it, on a small and a large input.

python benchmarks/features.py ../shared/data

The NLI model and the embedding are stand-ins, so that their reading hides nothing else. All other models
are real.
"""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import polars as pl
from features_inputs import SIZES, Size, add_day, fill_packet, write_inputs
from features_served import Timings, in_dagster, in_workbench
from printing import print_tables
from stand_in import environment, install
from visiting import CLAIMLOOP

import claimloop as c
from claimloop.adapters import models

SMALL_T5 = "google/flan-t5-small"


@dataclass(frozen=True)
class Feature:
    name: str
    command: str
    call: Callable[[], object] | None
    before: Callable[[Path], None] | None = None


def features(size: Size) -> list[Feature]:
    """In the order of a study: each may need what an earlier one left."""
    run = partial(c.run, "tweets")
    return [
        Feature("`--help`", "--help", None),
        Feature("init", "init new tweets/tweets", partial(c.init, "new", ["tweets/tweets"])),
        Feature("first run", "run tweets", run),
        Feature("a day's refresh", "run tweets", run, add_day),
        Feature("a run with nothing to do", "run tweets", run),
        Feature("status", "status tweets", partial(c.status, "tweets")),
        Feature(
            "calibrate from labels",
            "calibrate tweets --labels labels.csv",
            partial(c.calibrate, "tweets", labels="labels.csv"),
        ),
        Feature(
            "evaluate", "evaluate tweets --labels labels.csv", partial(c.evaluate, "tweets", "labels.csv")
        ),
        Feature(
            "audit from labels",
            "audit tweets --labels labels.csv --budget 100",
            partial(c.audit, "tweets", labels="labels.csv", budget=100),
        ),
        Feature("export", "export tweets --out bundle.zip", partial(c.export, "tweets", "bundle.zip")),
        Feature("rebuild", "rebuild bundle.zip --out rebuilt", partial(c.rebuild, "bundle.zip", "rebuilt")),
        Feature(
            "packet",
            "packet tweets --coder second --out packet.html",
            partial(c.packet, "tweets", "packet.html", coder="second"),
        ),
        Feature(
            "merge", "merge tweets returned.json", partial(c.merge, "tweets", ["returned.json"]), fill_packet
        ),
        Feature(
            "discover",
            f"discover tweets --sample {size.sampled}",
            partial(c.discover, "tweets", sample=size.sampled),
        ),
        Feature("statements, actors and viewpoints", "run news", partial(c.run, "news")),
        Feature("propose viewpoints", "discover news --viewpoints", partial(c.propose_viewpoints, "news")),
        Feature("normalize", "normalize posts.csv out.csv", partial(c.normalize, "posts.csv", "out.csv")),
        Feature(
            "sentence types: label",
            "sentence-types label sentences.csv types.csv",
            partial(c.label_sentence_types, "sentences.csv", "types.csv"),
        ),
        Feature(
            "sentence types: train",
            "sentence-types train typed.csv --out typer --epochs 1",
            partial(c.train_sentence_types, "typed.csv", "typer", epochs=1),
        ),
        Feature(
            "sentence types: evaluate",
            "sentence-types evaluate typed.csv --model built-in",
            partial(c.evaluate_sentence_types, "typed.csv", model="built-in"),
        ),
        Feature(
            "sentence types: explain",
            f"sentence-types explain sentences.csv --sample {size.explained}",
            partial(c.explain_sentence_types, "sentences.csv", sample=size.explained),
        ),
        Feature(
            "finetune",
            "finetune tuning --labels gold.csv --out tuned",
            partial(c.finetune, "tuning", "tuned", labels="gold.csv"),
        ),
        Feature(
            "finetune-normalizer",
            f"finetune-normalizer pairs.csv --out writer --base {SMALL_T5} --epochs 1",
            partial(c.finetune_normalizer, "pairs.csv", "writer", base=SMALL_T5, epochs=1),
        ),
    ]


def called(size: Size, folder: Path, *, in_python: bool) -> Timings:
    for feature in features(size):
        command = [*CLAIMLOOP, *shlex.split(feature.command)]
        shell = partial(subprocess.run, command, env=environment(), stdout=sys.stderr, check=True)
        if not (call := feature.call if in_python else shell):
            continue
        if feature.before:
            feature.before(folder)
            sleep(1)  # a run waits for a file that changed a moment ago
        with chdir(folder), redirect_stdout(sys.stderr):
            start = perf_counter()
            call()
            seconds = perf_counter() - start
        yield feature.name, seconds


INTERFACES = {
    "CLI": lambda size, folder, truth: called(size, folder, in_python=False),
    "Python": lambda size, folder, truth: called(size, folder, in_python=True),
    "workbench": lambda size, folder, truth: in_workbench(folder, truth),
    "Dagster": lambda size, folder, truth: in_dagster(folder, truth),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public corpora")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    options = parser.parse_args()
    install(models)
    rows = []
    for interface in options.interfaces:
        for name in options.sizes:
            with TemporaryDirectory() as temporary:
                truth = write_inputs(options.data, SIZES[name], Path(temporary))
                sleep(1)
                for feature, seconds in INTERFACES[interface](SIZES[name], Path(temporary), truth):
                    print(f"{interface}, {name}, {feature}: {seconds:.2f} s", flush=True)
                    rows.append((feature, interface, f"{seconds:.{2 if seconds < 1 else 1}f}"))
    timings = pl.DataFrame(rows, schema=["feature", "interface", "seconds"], orient="row")
    cells = timings.group_by("feature", "interface", maintain_order=True).agg(
        pl.col("seconds").str.join(" / ")
    )
    print_tables(cells.pivot("interface", index="feature").fill_null(""))


if __name__ == "__main__":
    main()
