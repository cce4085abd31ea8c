"""What the last discovery found, as it is kept for the workbench and written for a spreadsheet."""

from datetime import date, datetime
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ValidationError

from claimloop.adapters.files import replacing, write_text
from claimloop.discovery.clustering import MIN_VOICES
from claimloop.discovery.fact_checks import Relation
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.plurals import counted
from claimloop.report.spreadsheets import write_csv
from claimloop.state.plan import Plan
from claimloop.state.study import Study
from claimloop.state.wordings import save_claim

TABLE = "candidates.csv"


class Options(BaseModel):
    top: int
    sample: int
    by: str | None
    fact_checks: Path | None


class Example(BaseModel):
    text: str
    doc_id: str
    author: str | None
    time: datetime | None


class FactCheck(BaseModel):
    claim: str
    relation: Relation
    verdict: str | None = None
    url: str | None = None

    @property
    def about(self) -> str:
        return "the same claim" if self.relation == "same" else f"a {self.relation} claim"


class Candidate(BaseModel):
    number: int
    wording: str
    rough_share: float  # of the corpus's passages
    latest_share: float | None
    trend: list[float | None]  # a rough share for each of the discovery's `spans`
    voices: int  # that the model found saying it, in the few sentences that it read
    examples: list[Example]
    new: bool
    covered_by: str | None
    generated: bool  # a language model worded it
    fact_checks: list[FactCheck]


class Discovery(BaseModel):
    options: Options
    candidates: list[Candidate]
    passages: int
    sampled: int
    by: str
    spans: list[date]
    latest_from: date | None
    notes: list[str]
    claims: dict[str, str]  # the wordings that `covered_by` was judged against
    corpus: str
    table: Path

    @property
    def summary(self) -> str:
        read = f"all {self.passages:,} passages"
        if self.sampled < self.passages:
            read = f"{self.sampled:,} of {self.passages:,} passages, drawn over time and {self.by}"
        if not self.candidates:
            return f"No candidates in {read}: no short statement was found in {MIN_VOICES} separate voices."
        return (
            f"{counted(len(self.candidates), 'candidate')} from {read}. The shares of all passages are "
            "rough guesses, not findings: add a claim to measure it."
        )

    def candidate(self, number: int) -> Candidate:
        if not 1 <= number <= len(self.candidates):
            raise ClaimloopError(
                f"There is no candidate {number}: the last discovery has {len(self.candidates)}."
            )
        return self.candidates[number - 1]


def corpus_version(plan: Plan) -> str:
    return fingerprint(plan.digests("passages"))


def keep(study: Study, found: Discovery) -> None:
    write_text(_path(study), found.model_dump_json())
    with replacing(found.table) as draft:
        write_csv(_table(found), draft)


def last_discovery(study: Study) -> Discovery | None:
    """A claim that has since been removed or reworded covers nothing. A renamed one still does."""
    try:
        found = Discovery.model_validate_json(_path(study).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    names = {wording: name for name, wording in study.settings.wordings.items()}
    for candidate in found.candidates:
        covering = found.claims.get(candidate.covered_by or "", "")
        candidate.covered_by = names.get(candidate.wording) or names.get(covering)
    judged = {*found.claims.values(), *(candidate.wording for candidate in found.candidates)}
    found.table = study.results / TABLE
    found.claims = {name: wording for wording, name in names.items() if wording in judged}
    return found


def adopt(study: Study, proposed: str, wording: str, coder: str) -> str:
    """Add the candidate `proposed` to study.toml as `wording`, and give the claim's name."""
    name = save_claim(study, "", wording, "", coder, new=True)
    if found := last_discovery(study):
        found.claims[name] = Study(study.root).claim(name).text
        for candidate in found.candidates:
            if candidate.wording == proposed:
                candidate.covered_by = name
        keep(study, found)
    return name


def _path(study: Study) -> Path:
    return study.work / "discovery.json"


def _table(found: Discovery) -> pl.DataFrame:
    schema = pl.Schema(
        {"number": pl.Int64, "wording": pl.String, "rough_share": pl.Float64, "latest_share": pl.Float64}
        | {"new": pl.Boolean, "covered_by": pl.String, "examples": pl.String, "example_ids": pl.String}
        | {"fact_checks": pl.String}
    )
    rows = [
        candidate.model_dump()
        | {
            "examples": "\n".join(example.text for example in candidate.examples),
            "example_ids": "\n".join(example.doc_id for example in candidate.examples),
            "fact_checks": "\n".join(
                " | ".join(filter(None, check.model_dump().values())) for check in candidate.fact_checks
            ),
        }
        for candidate in found.candidates
    ]
    table = pl.DataFrame([[row[name] for name in schema] for row in rows], schema=schema, orient="row")
    return table.with_columns(pl.col(pl.Float64).round_sig_figs(2))
