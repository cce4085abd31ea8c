"""Calibration beside its baselines, with gold labels standing in for the coder.

python benchmarks/calibration.py ../shared/data/labelled --cache bench-cache.sqlite
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from calibration_data import Case, load_cases
from calibration_recipes import BUDGETS, RECIPES, Outcome
from printing import print_tables

from claimloop.adapters.cache import Cache
from claimloop.calibration.pool import Mask

RARE = 0.05


def f1(predicted: Mask, gold: Mask) -> float:
    return float(2 * (predicted & gold).sum() / max(predicted.sum() + gold.sum(), 1))


def measure(outcome: Outcome, gold: Mask) -> dict[str, Any]:
    """F1 on the documents not asked about; the count and its band on all of them."""
    predicted, unasked = np.delete(outcome.matches, outcome.asked), np.delete(gold, outcome.asked)
    count, band = int(gold.sum()), outcome.band
    return {
        "answers": len(outcome.asked),
        "macro": (f1(predicted, unasked) + f1(~predicted, ~unasked)) / 2,
        "positive": f1(predicted, unasked),
        "count_error": abs(int(outcome.matches.sum()) - count) / count,
        "held": band[0] <= count <= band[1] if band else None,
        "width": (band[1] - band[0]) / len(gold) if band else None,
        "state": outcome.state,
    }


def run(case: Case, seeds: int) -> Iterator[dict[str, Any]]:
    about = {"claim": case.claim, "rare": bool(case.gold.mean() < RARE)}
    for seed in range(seeds):
        trial = case.draw(seed)
        for name, recipe in RECIPES.items():
            for coder, answers in trial.coders.items():
                if coder not in ("gold", "noisy") and name not in ("bisection", "learned"):
                    continue
                budgets = BUDGETS if coder in ("gold", "noisy", "coin") else BUDGETS[:1]
                for budget, outcome in zip(budgets, recipe(trial, answers), strict=False):
                    where = {"recipe": name, "budget": budget, "coder": coder}
                    yield about | where | measure(outcome, trial.coders["gold"])


def report(runs: pl.DataFrame) -> None:
    gold, noisy, rare = pl.col("coder") == "gold", pl.col("coder") == "noisy", pl.col("rare")

    def mean(column: str, where: pl.Expr = gold) -> pl.Expr:
        return pl.col(column).filter(where).mean()

    by_recipe = runs.group_by("recipe", "budget", maintain_order=True)
    accuracy = by_recipe.agg(
        answers=mean("answers").round().cast(pl.Int64),
        macro=mean("macro"),
        macro_common=mean("macro", gold & ~rare),
        macro_noisy=mean("macro", noisy),
        positive=mean("positive"),
        positive_rare=mean("positive", gold & rare),
        positive_rare_noisy=mean("positive", noisy & rare),
    )
    counts = by_recipe.agg(
        count_error_common=mean("count_error", gold & ~rare),
        count_error_rare=mean("count_error", gold & rare),
        count_error_rare_noisy=mean("count_error", noisy & rare),
        band_held=mean("held"),
        band_held_noisy=mean("held", noisy),
        band_width_common=mean("width", gold & ~rare),
        band_width_rare=mean("width", gold & rare),
    )
    states = (
        runs.drop_nulls("state")
        .group_by("recipe", "budget", "coder", maintain_order=True)
        .agg(**{state: (pl.col("state") == state).mean() for state in ("calibrated", "flagged", "failed")})
    )
    claims = runs.filter(gold, budget=BUDGETS[0]).pivot(
        "recipe", index="claim", values="macro", aggregate_function="mean"
    )
    print_tables(accuracy, counts, states, f"Macro-F1 with {BUDGETS[0]} answers:", claims)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="a folder of studies, each with corpus.csv and gold.csv")
    parser.add_argument("--cache", type=Path, required=True, help="a file that keeps the models' outputs")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    cases = load_cases(arguments.labelled, Cache(arguments.cache))
    rows = [row for case in cases for row in run(case, arguments.seeds)]
    report(pl.DataFrame(rows, infer_schema_length=None))


if __name__ == "__main__":
    main()
