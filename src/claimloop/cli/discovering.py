"""The command that suggests claims and viewpoints."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import claimloop
from claimloop.cli.display import say
from claimloop.plurals import counted
from claimloop.report.numbers import roughly

if TYPE_CHECKING:
    from claimloop.state.candidates import Candidate, Discovery
    from claimloop.state.proposing import Proposed

_BARS = "▁▂▃▄▅▆▇█"
_EXAMPLES = 2


def discover(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="The folder with study.toml.")],
    top: Annotated[int, typer.Option(metavar="N", help="Candidates beyond the present claims.")] = 40,
    sample: Annotated[int, typer.Option(metavar="N", help="Passages to read.")] = 10_000,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The source to spread the sample over.")
    ] = None,
    fact_checks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with the columns claim, verdict and url.")
    ] = None,
    add: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Only add this candidate of the last list; may be repeated."),
    ] = None,
    viewpoints: Annotated[
        bool, typer.Option("--viewpoints", help="Only propose viewpoints, which is much quicker.")
    ] = False,
) -> None:
    """Suggest claims to measure, from a sample of the corpus, and viewpoints if it has [statements]."""
    from claimloop.state.study import Study

    folder = shlex.quote(str(study))
    if add:
        say(f"study.toml now has: {', '.join(claimloop.add_candidates(study, add))}.")
        say(f"Next: claimloop run {folder}", "bold")
        return
    if not viewpoints:
        _show_claims(
            claimloop.discover(study, top=top, sample=sample, by=by, fact_checks=fact_checks), folder
        )
    if viewpoints or Study(study).settings.statements is not None:
        _show_viewpoints(claimloop.propose_viewpoints(study), folder)


def _show_claims(found: "Discovery", folder: str) -> None:
    _show(found)
    if found.candidates:
        say(f"Table: {found.table}")
        say(f"Next: claimloop discover {folder} --add N, or Discover in `claimloop open {folder}`", "bold")
    else:
        say(f"Next: read the texts and draft a claim yourself, with `claimloop open {folder}`", "bold")


def _show_viewpoints(found: "Proposed", folder: str) -> None:
    say("\nViewpoints", "bold underline")
    page = f"on the page Viewpoints of `claimloop open {folder}`"
    if not found.sample:
        say(
            "None, since no statement was found. A statement is a quotation of a named speaker, on the "
            "'topic' under [statements] if there is one. What authors say themselves is counted by claims."
        )
        say(f"Next: claimloop status {folder}, which counts the quotations that were dropped", "bold")
        return
    if not found.viewpoints:
        say(f"None: {counted(found.sample, 'statement')} gave no group of like ones from several articles.")
        say(f"Next: add more articles, or write your own viewpoints {page}", "bold")
        return
    how = found.model or "clustering, so a group may hold both sides of its subject"
    say(f"{len(found.viewpoints)} from {counted(found.sample, 'statement')}, by {how}.")
    if found.failures:
        say(f"{len(found.failures)} of the model's replies failed: {found.failures[0]}.", "yellow")
    for own in found.viewpoints:
        say(f"{own.name}: {own.definition}", "bold")
        say(f"     {counted(own.statements, 'statement')} by {counted(own.actors, 'actor')}")
        for claim in (claim for claim in own.claims if claim != own.definition):
            say(f"     {claim}", "dim")
    say(f"Next: rename, merge, add to and accept them {page}", "bold")


def _show(found: "Discovery") -> None:
    say(found.summary)
    for note in found.notes:
        say(note, "yellow")
    uncovered = [candidate for candidate in found.candidates if not candidate.covered_by]
    if uncovered:
        say("\nNot covered by the present claims" if found.claims else "\nCandidates", "bold underline")
    for candidate in uncovered:
        _show_candidate(candidate)
    if covered := [candidate for candidate in found.candidates if candidate.covered_by]:
        say("\nCovered already", "bold underline")
    for candidate in covered:
        say(f"{candidate.number:>3}. {candidate.wording} ({candidate.covered_by})")
        _show_checks(candidate)
    if found.latest_from and found.candidates:
        say(f"\nNew in the latest period, from {found.latest_from}", "bold underline")
        new = [candidate for candidate in found.candidates if candidate.new]
        for candidate in new:
            say(f"{candidate.number:>3}. {candidate.wording} (roughly {roughly(candidate.latest_share)})")
        say("" if new else "Nothing stands out.\n")


def _show_candidate(candidate: "Candidate") -> None:
    most = max(filter(None, candidate.trend), default=1)
    bars = "".join(" " if share is None else _BARS[round(7 * share / most)] for share in candidate.trend)
    say(f"{candidate.number:>3}. {candidate.wording}", "bold")
    voices = counted(candidate.voices, "voice")
    say(f"     roughly {roughly(candidate.rough_share)}, {voices} found  {bars if len(bars) > 1 else ''}")
    for example in candidate.examples[-_EXAMPLES:]:
        say(f"     “{example.text:.200}{'…' * (len(example.text) > 200)}”", "dim")
    _show_checks(candidate)


def _show_checks(candidate: "Candidate") -> None:
    for check in candidate.fact_checks:
        parts = filter(None, [f"“{check.claim}”", check.verdict, check.url])
        say(f"     Fact-check of {check.about}: {' '.join(' – '.join(parts).split())}", "yellow")
