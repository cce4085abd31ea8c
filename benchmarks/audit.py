"""Simulated audits of the labelled studies, beside a simple random sample and ppi-python.

python benchmarks/audit.py ../shared/data/labelled --cache bench-cache.sqlite
"""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from audit_scenarios import SCENARIOS, World, learned_world
from calibration_data import Case, load_cases
from ppi_py import ppi_mean_ci
from printing import print_tables
from scipy import special, stats

from claimloop.adapters.cache import Cache
from claimloop.calibration.pool import Floats, Indices, Mask
from claimloop.estimation import sampling
from claimloop.estimation.error_rates import compare_errors, oversampling
from claimloop.estimation.intervals import Domain, Interval, accuracy, corrected, difference, share

SIZES = (50, 100, 200)
RARE = 0.05
CALIBRATIONS = 5
TESTED = 0.05  # of the audits get the permutation test, which is slow


def audits(
    world: World, size: int, count: int, random: np.random.Generator
) -> tuple[Indices, Indices, float]:
    """The strata, a row of drawn documents for each audit, and the width that the user is told to expect."""
    stratum, counts = np.zeros(len(world.gold), np.int64), np.zeros(0, np.int64)
    match, value = world.at_draw or (world.match, world.value)
    chance = sampling.guess(match, value)
    for wave in (wave for wave in (~world.arrived, world.arrived) if wave.any()):
        own = round(size * wave.mean())
        strata = sampling.stratify(match[wave], value[wave], own)
        stratum[wave] = strata + len(counts)
        nothing = np.zeros(strata.max() + 1, np.int64)
        counts = np.append(counts, sampling.allocate(strata, match[wave], chance[wave], own, nothing))
    free = np.ones(len(stratum), bool)
    drawn = np.array([sampling.draw(stratum, free, counts, random) for _ in range(count)])
    return stratum, drawn, sampling.expected_width(stratum, chance, counts)


def ours(world: World, size: int, count: int, random: np.random.Generator) -> dict[str, Any]:
    stratum, drawn, expected = audits(world, size, count, random)
    kept, late = ~world.deleted, world.late
    gold, match = world.gold, world.match
    answers = np.where(world.unsure, np.nan, gold)[drawn]

    def domain(inside: Mask) -> Domain:
        """Deleted documents leave the frame and the sample: they get a stratum, which is cut off."""
        whole = Domain.of(
            np.append(np.where(kept, stratum + 1, 0), 0), np.append(inside, False), drawn, answers
        )
        return Domain(*(part[..., 1:] for part in vars(whole).values()))

    def held(found: Interval, truth: float) -> Floats:
        """Null where the audit gives no estimate."""
        inside = (found.low - 1e-8 <= truth) & (truth <= found.high + 1e-8)
        return np.where(np.isnan(found.estimate), np.nan, inside)

    overall, before, after = share(domain(kept)), share(domain(~late)), share(domain(late))
    rates = accuracy(domain(match), domain(~match))
    truth, true_before, true_after = (gold[kept & part].mean() for part in (kept, ~late, late))
    found, matches, positives = ((kept & part).sum() for part in (gold & match, match, gold))
    curve = corrected(
        match[kept & late].mean(), (kept & late).sum(), rates["recall"], rates["false_match_rate"]
    )
    differs = np.full(count, np.nan)
    for number, row in enumerate(drawn[: round(TESTED * count)]):
        row = row[kept[row] & ~world.unsure[row]]
        favour = oversampling(world.arrived.astype(np.int64), match, row)
        differs[number] = compare_errors(late[row], gold[row], match[row], favour).either < 0.05
    width, simple = overall.high - overall.low, (kept.sum(), positives, round(kept[drawn].sum(axis=1).mean()))
    period = (kept & late).sum(), (kept & late & gold).sum(), round((kept & late)[drawn].sum(axis=1).mean())
    return {
        "held": held(overall, truth),
        "bias": overall.estimate / truth - 1,
        "ratio": width / exact_width(*simple),
        "ratio_finite": width / exact_width(*simple, finite=True),
        "foretold": width / expected,
        "period_ratio": (after.high - after.low) / exact_width(*period),
        "period": held(after, true_after),
        "difference": held(difference(after, before), true_after - true_before),
        "precision": held(rates["precision"], found / max(matches, 1)),
        "recall": held(rates["recall"], found / positives),
        "f1": held(rates["f1"], 2 * found / (matches + positives)),
        "curve": held(curve, true_after),
        "differs": differs,
    }


def ppi(world: World, size: int, count: int, random: np.random.Generator) -> dict[str, Any]:
    """PPI++ as its authors use it: a simple random sample, with the rule's values as predictions."""
    gold, value = world.gold[~world.deleted].astype(float), np.nan_to_num(world.value[~world.deleted])
    limits = []
    for _ in range(count):
        rows = random.choice(len(gold), size, replace=False)
        limits.append(np.ravel(ppi_mean_ci(gold[rows], value[rows], np.delete(value, rows), alpha=0.05)))
    low, high = np.clip(limits, 0, 1).T
    return {
        "ppi_held": ((low <= gold.mean()) & (gold.mean() <= high)).astype(float),
        "ppi_ratio": (high - low) / exact_width(len(gold), int(gold.sum()), size),
    }


@cache
def exact_width(documents: int, positives: int, size: int, finite: bool = False) -> float:
    """The mean width of a simple random sample's Clopper-Pearson interval; hypergeometric if `finite`."""
    yes = np.arange(size + 1)
    chance = stats.hypergeom.pmf(yes, documents, positives, size)
    if finite:
        totals = np.arange(documents + 1)[:, None]
        ways = stats.binom.logpmf(yes, totals, 0.5) + stats.binom.logpmf(size - yes, documents - totals, 0.5)
        odds = special.softmax(ways, axis=1)
        allowed = (odds.cumsum(axis=1) > 0.025) & (odds[:, ::-1].cumsum(axis=1)[:, ::-1] > 0.025)
        return float(chance @ (allowed.sum(axis=0) - 1) / documents)
    low, high = stats.beta.ppf(0.025, yes, size - yes + 1), stats.beta.ppf(0.975, yes + 1, size - yes)
    return float(chance @ (np.nan_to_num(high, nan=1) - np.nan_to_num(low)))


def run(case: Case, count: int, seed: int) -> Iterator[pl.DataFrame]:
    random = np.random.default_rng(seed)
    for number in range(CALIBRATIONS):
        learned = learned_world(case, seed * CALIBRATIONS + number, random)
        for name, scenario in SCENARIOS.items():
            world = scenario(learned, random)
            for size in SIZES:
                task = world, size, count // CALIBRATIONS, random
                about = {"claim": case.claim, "rare": case.gold.mean() < RARE, "scenario": name, "size": size}
                yield pl.DataFrame(about | ours(*task) | ppi(*task)).fill_nan(None)


def report(runs: pl.DataFrame) -> None:
    """A cell is one claim, scenario and size. A figure that under a fifth of its audits give is left out."""
    figures = pl.exclude("claim", "rare", "scenario", "size")
    cells = runs.group_by("claim", "rare", "scenario", "size", maintain_order=True).agg(
        pl.when(figures.is_not_null().mean() >= 0.2).then(figures.mean()).name.keep(),
        rejected=pl.mean("differs"),
    )
    largest = pl.col("size") == SIZES[-1]
    rare, by_scenario = largest & pl.col("rare"), cells.group_by("scenario", maintain_order=True)
    overall = by_scenario.agg(
        **{f"held_{size}": pl.col("held").filter(size=size).min() for size in SIZES},
        rare_mean=pl.col("ratio").filter(rare).mean(),
        rare_worst=pl.col("ratio").filter(rare).max(),
        common_worst=pl.col("ratio").filter(largest, ~pl.col("rare")).max(),
        rare_mean_finite=pl.col("ratio_finite").filter(rare).mean(),
        worst_finite=pl.col("ratio_finite").filter(largest).max(),
        worst_of_any_size=pl.max("ratio"),
        bias=pl.mean("bias"),
        ppi_held=pl.min("ppi_held"),
        ppi_held_200=pl.col("ppi_held").filter(largest).min(),
        ppi_held_common=pl.col("ppi_held").filter(~pl.col("rare")).min(),
        ppi_rare_mean=pl.col("ppi_ratio").filter(rare).mean(),
    )
    others = by_scenario.agg(
        pl.col("period", "difference", "precision", "recall", "f1", "curve").min(),
        period_ratio=pl.col("period_ratio").filter(largest).mean(),
        differs_common=pl.col("rejected").filter(largest, ~pl.col("rare")).mean(),
        differs_rare=pl.col("rejected").filter(rare).mean(),
        foretold_least=pl.min("foretold"),
        foretold_most=pl.max("foretold"),
    )
    claims = cells.filter(largest, scenario="calibrated").select(
        "claim", "rare", "held", "ratio", "ratio_finite", "ppi_held", "ppi_ratio"
    )
    print_tables(
        "Overall share (coverage is the lowest of any claim):",
        overall,
        "Lowest coverage of the other intervals:",
        others,
        f"Calibrated, with {SIZES[-1]} answers:",
        claims,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="a folder of studies, each with corpus.csv and gold.csv")
    parser.add_argument("--cache", type=Path, required=True, help="a file that keeps the models' outputs")
    parser.add_argument("--audits", type=int, default=1000, help="for each claim, scenario and size")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cases = load_cases(arguments.labelled, Cache(arguments.cache), with_bart=False)
    report(pl.concat(frame for case in cases for frame in run(case, arguments.audits, arguments.seed)))


if __name__ == "__main__":
    main()
