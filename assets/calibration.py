"""From answers to a rule for each claim and viewpoint."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import dagster as dg
import polars as pl

from claimloop.assets.step import Shard, step
from claimloop.calibration.fitting import Calibration, fit
from claimloop.calibration.pool import Answers
from claimloop.estimation.matching import worst_state
from claimloop.state.excerpts import rows_of
from claimloop.state.pilots import KEYS, fetch_together, key_columns, keys_of, pilot_of
from claimloop.state.plan import Plan
from claimloop.state.pools import ClaimPool, scored_for_calibration
from claimloop.state.recall import COLUMNS, screen_columns

answers = dg.AssetSpec(
    "answers", group_name="calibration", description="What coders said, in answers.sqlite. No run writes it."
)

_CHECK = pl.Struct(
    {
        "name": pl.String,
        "language": pl.String,
        "verdict": pl.String,
        "value": pl.Float64,
        "message": pl.String,
    }
)
_TYPES = pl.Schema(
    dict.fromkeys(["claim", "coder", "method", "level", "state", "rule"], pl.String())
    | dict.fromkeys(["answers", "answers_needed"], pl.Int64())
    | dict.fromkeys(["threshold", "threshold_low", "threshold_high"], pl.Float64())
    | {"settled": pl.Boolean(), "checks": pl.List(_CHECK)}
)


@step("calibration")
def pilot(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """Each claim's and viewpoint's reference sample, with its weights and scores."""
    study, frames = plan.study, []
    fetch_together(plan)
    for claim in study.settings.subjects:
        level = study.level(claim)
        on = key_columns(level)
        keys = keys_of(pilot_of(plan, claim, level)).select(*on, "weight")
        spans = rows_of(plan, study.material(claim).spans, keys["doc_id"])
        units = scored_for_calibration(plan, claim, spans.join(keys, on=on))
        frames.append(units.select(*KEYS, "position", "logit", claim=pl.lit(claim)))
    yield Shard(pl.concat(frames))


@step("calibration", also_after=("answers",))
def calibrations(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """The team's rule for each claim and viewpoint and, where several coders answered, each one's own."""
    study, rows = plan.study, []
    method = study.settings.calibration.method
    fetch_together(plan)
    for claim in study.settings.subjects:
        keys = plan.scan("pilot").filter(pl.col("claim") == claim).collect()
        pool = ClaimPool(plan, claim, study.level(claim), keys)
        given = study.answers(claim)
        own = [answer for answer in given if answer.purpose == "calibration"]
        coders = sorted({answer.coder for answer in own})
        views: dict[str | None, Answers] = {None: pool.verdicts(given)}
        if len(coders) > 1:
            views |= {coder: pool.verdicts(a for a in own if a.coder == coder) for coder in coders}
        for coder, verdicts in views.items():
            about = {
                "claim": claim,
                "coder": coder,
                "method": method,
                "level": pool.level,
                "answers": len(verdicts),
            }
            rows.append(about | _columns(fit(method, pool.pool, verdicts)))
    yield Shard(pl.DataFrame(rows, schema=_TYPES, strict=False))


@step("results")
def claims(plan: Plan, _: list[str]) -> Iterator[Shard]:
    """The state, checks and recall of claims, measures and viewpoints. A measure has its claims' worst."""
    settings = plan.study.settings
    team = plan.scan("calibrations").filter(pl.col("coder").is_null()).drop("coder", "rule").collect()
    screens = [screen_columns(plan, claim) if claim in settings.claims else {} for claim in team["claim"]]
    team = team.hstack(pl.DataFrame(screens, schema=dict.fromkeys(COLUMNS, pl.Float64), strict=False))
    states = dict(team.select("claim", "state").iter_rows())
    banded = {claim: state != "uncalibrated" for claim, state in states.items()}
    rows = [(name, "claim", claim.text) for name, claim in settings.claims.items()]
    for name, measure in settings.ordered_measures().items():
        states[name] = worst_state(states[part] for part in measure.parts)
        banded[name] = all(banded[part] for part in measure.parts)
        parts = [f"{word} of {', '.join(names)}" for word, names in measure.model_dump().items() if names]
        rows.append((name, "measure", "; ".join(parts)))
    rows += [(name, "viewpoint", viewpoint.definition) for name, viewpoint in settings.viewpoints.items()]
    table = pl.DataFrame(
        [(*row, states[row[0]], banded[row[0]]) for row in rows],
        schema=["claim", "kind", "text", "state", "banded"],
        orient="row",
    )
    yield Shard(table.join(team.drop("state"), on="claim", how="left", maintain_order="left"))


def _columns(found: Calibration) -> dict[str, Any]:
    rule, banded = found.rule, found.state != "uncalibrated"
    return {
        "state": found.state,
        "rule": rule.to_json(),
        "answers_needed": found.needed,
        "threshold": rule.threshold,
        "threshold_low": rule.threshold_low if banded else None,
        "threshold_high": rule.threshold_high if banded else None,
        "settled": found.settled,
        "checks": [asdict(check) for check in found.checks],
    }
