"""A block's scores for a claim, for the units that the screen picks."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from claimloop.adapters.models import Advance, Hashed
from claimloop.hashing import fingerprint
from claimloop.screening.bars import bars
from claimloop.screening.search import Search, Target, Texts
from claimloop.screening.student import Features
from claimloop.screening.words import Words
from claimloop.state.blocks import digest_of
from claimloop.state.grading import Fitted, rules_of
from claimloop.state.plan import Plan
from claimloop.state.steps import code_version

SCORES = pl.Schema({"claim": pl.String, "doc_id": pl.String, "position": pl.Int32, "logit": pl.Float32})


@dataclass(frozen=True)
class Screened:
    scores: pl.DataFrame
    tally: dict[str, Any] | None  # None for a failed claim, whose rule the screen does not follow


def tasks(plan: Plan, units: pl.DataFrame) -> dict[str, str]:
    """For each claim, what its screen of a block depends on that is known before any model runs."""
    study = plan.study
    shared = code_version(), digest_of(units), study.scorer.source.revision, study.embedder.source.revision
    return {
        claim: fingerprint(shared, claim, wording, _answered(plan, claim))
        for claim, wording in study.settings.wordings.items()
    }


def bases(plan: Plan, units: pl.DataFrame) -> dict[str, str]:
    """The rest of it. Other blocks and other claims are no part of either."""
    leads, rules = units["leads"].arg_true().to_list(), plan.scan("calibrations").collect()
    return {
        claim: fingerprint(leads, rules.filter(claim=claim).select("state", "level", "rule").rows())
        for claim in plan.study.settings.claims
    }


def notes_on(plan: Plan, month: str) -> list[dict[str, Any]]:
    """One for each claim and block, in the order of the month's shard, which may be outdated."""
    stamp = plan.stamp("scores", month)
    return stamp.notes.get("blocks", []) if stamp else []


def screened_before(plan: Plan, month: str) -> Iterator[tuple[tuple[str, str], Screened]]:
    """The parts of the month's outdated shard, each under its task and basis."""
    if notes := notes_on(plan, month):
        scores, start = plan.study.shards.read("scores", month), 0
        for note in notes:
            yield (note["task"], note["basis"]), Screened(scores.slice(start, note["read"]), note["tally"])
            start += note["read"]


class Block:
    """Some units, with what all claims' screens share."""

    def __init__(self, plan: Plan, units: pl.DataFrame) -> None:
        self._plan, self._study = plan, plan.study
        self._distinct = (
            units.group_by("text_hash")
            .agg(pl.first("model_text"), pl.min("lottery"), pl.any("leads"), copies=pl.len())
            .sort("text_hash")
        )
        row = self._distinct["text_hash"].search_sorted(units["text_hash"])
        self._units = units.select("doc_id", "position", "start_char", row=row)
        self._hashed = Hashed.of_units(self._distinct)
        self._words = Words(self._distinct["model_text"])
        self._texts = Texts(
            Features(self._study.embedder.vectors(self._hashed), self._words.matrix),
            self._distinct["copies"].cast(pl.Int64).to_numpy(),
            self._distinct["lottery"].to_numpy(),
            self._distinct["leads"].arg_true().to_numpy(),
        )

    def screen(self, claim: str, advance: Advance) -> Screened:
        study, wording = self._study, self._study.claim(claim).text
        query = Features(study.embedder.vectors([wording]), self._words.of(wording))
        rules = rules_of(self._plan, claim)
        state = rules[0].state
        target = None if state in ("uncalibrated", "failed") else self._target(claim, rules, query)
        with study.scorer.reading(self._hashed, wording, advance) as read:
            search = Search(self._texts, query, read)
            tally = search.run(target)
        row = self._units["row"].to_numpy()
        wanted = ~np.isnan(search.logits)
        if target and any(fitted.whole_documents for fitted in rules):
            marked = self._units.with_columns(promising=(search.logits >= target.possible)[row])
            wanted[marked.filter(pl.col("promising").any().over("doc_id"))["row"].to_numpy()] = True
        # From the cache, which has the last word if the workbench scored a text at the same time.
        logits = np.zeros(len(wanted), np.float32)
        logits[wanted] = study.scorer.logits(Hashed.of_units(self._distinct.filter(wanted)), wording, advance)
        scores = self._units.with_columns(claim=pl.lit(claim), logit=logits[row]).filter(wanted[row])
        return Screened(
            scores.select(SCORES.names()).cast(SCORES), None if state == "failed" else asdict(tally)
        )

    def _target(self, claim: str, rules: list[Fitted], query: Features) -> Target:
        embeddings = self._texts.features.vectors, query.vectors[0]
        team, *coders = (fitted.rule for fitted in rules)
        match, *lower = bars(team, [team.threshold, team.threshold_low], *embeddings)
        lower += [bars(rule, [rule.threshold], *embeddings)[0] for rule in coders]
        asked = pl.DataFrame(
            _answered(self._plan, claim), schema={"doc_id": pl.String, "asked": pl.Int32}, orient="row"
        )
        answered = self._units.join(asked, on="doc_id").filter(
            (pl.col("asked") == pl.col("start_char")).fill_null(True)
        )
        return Target(match, np.min(lower, axis=0), np.unique(answered["row"]))


def _answered(plan: Plan, claim: str) -> list[tuple[str | None, int | None]]:
    return [(a.doc_id, a.start_char) for a in plan.study.answers(claim) if a.purpose == "calibration"]
