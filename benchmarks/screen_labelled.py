"""The screen on labelled studies: what it keeps after calibration, and whether its interval holds.

python benchmarks/screen_labelled.py ../shared/data/labelled --cache bench-cache.sqlite
"""

import argparse
import shutil
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimloop
from claimloop.estimation.matching import matched_documents
from claimloop.screening.recall import estimate_recall
from claimloop.screening.search import Search, Texts
from claimloop.screening.student import Features
from claimloop.screening.words import Words
from claimloop.state.plan import Plan
from claimloop.state.study import Study

STUDIES = ("contrarian", "manifesto")
HIDDEN = (0, 1 / 3, 1 / 2)


def calibrated(study: Path, screen: str, settings: str) -> tuple[pl.DataFrame, dict[str, float | None]]:
    (study / "study.toml").write_text(f'{settings}\n[scoring]\nscreen = "{screen}"\n')
    claimloop.calibrate(study, labels=study / "gold.csv")
    f1 = {found.claim: found.confusion.f1 for found in claimloop.evaluate(study, study / "gold.csv")}
    return matched_documents(Plan(Study(study)).scan("matches")).collect(), f1


def compare(study: Path) -> None:
    settings = (study / "study.toml").read_text()
    (full, f1_full), (screened, f1_screened) = (
        calibrated(study, way, settings) for way in ("never", "always")
    )
    for claim in claimloop.status(study).claims:
        name, true = claim.claim, full.filter(claim=claim.claim)
        kept = true.join(screened, on=["doc_id", "claim"]).height
        print(
            f"| {name} | {claim.state} | {claim.read_share:.0%} | {kept} of {true.height} "
            f"| {f1_full[name]:.3f} | {f1_screened[name]:.3f} |",
            flush=True,
        )


def simulate(study: Study, seeds: int) -> list[tuple[float, bool, float]]:
    """The model's own scores, with a share of its matches moved to random texts."""
    texts = Plan(study).scan("units").collect()["model_text"].unique(maintain_order=True)
    words, size, runs = Words(texts), len(texts), []
    features = Features(study.embedder.vectors(texts.to_list()), words.matrix)
    for wording in study.settings.wordings.values():
        query = Features(study.embedder.vectors([wording]), words.of(wording))
        scores = study.scorer.logits(texts.to_list(), wording)
        for hidden, seed in product(HIDDEN, range(seeds)):
            luck, logits = np.random.default_rng([1, seed]), scores.copy()
            moved = np.flatnonzero((logits >= 0) & (luck.random(size) < hidden))
            places = luck.choice(np.flatnonzero(logits < 0), len(moved), replace=False)
            logits[moved], logits[places] = logits[places], logits[moved]
            month = Texts(features, np.ones(size, np.int64), luck.random(size), np.zeros(0, np.int64))
            tally = Search(month, query, logits.__getitem__).run(None)
            found, true = estimate_recall([tally]), tally.found / (logits >= 0).sum()
            runs.append((hidden, bool(found.recall_low <= true <= found.recall_high), float(true)))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="a file that keeps the models' outputs")
    parser.add_argument("--seeds", type=int, default=20)
    options, runs = parser.parse_args(), []
    print("| claim | state | read | kept | F1, all read | F1, screened |\n" + "| --- " * 6 + "|")
    with TemporaryDirectory() as scratch:
        for name in STUDIES:
            study = Path(scratch) / name
            (study / ".claimloop").mkdir(parents=True)
            (study / ".claimloop" / "cache.sqlite").symlink_to(options.cache.resolve())
            for file in (options.labelled / name).iterdir():
                shutil.copyfile(file, study / file.name)
            compare(study)
            runs += simulate(Study(study), options.seeds)
    table = pl.DataFrame(runs, schema=["hidden", "held", "recall"], orient="row")
    print(table.group_by("hidden", maintain_order=True).agg(pl.len(), pl.mean("held", "recall")))


if __name__ == "__main__":
    main()
