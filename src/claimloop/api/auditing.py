"""The audit, by a coder or by a label file that stands in for one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimloop.adapters.files import replacing
from claimloop.api.asking import NO_LABELS, QUIT, SKIPPED, Answered, Prompt, check_budget
from claimloop.api.labels import DEFAULT_CODER, Labels, no_items, read_labels
from claimloop.api.running import ready_for, update
from claimloop.errors import ClaimloopError
from claimloop.estimation.matching import combine
from claimloop.report.spreadsheets import write_csv
from claimloop.settings import Settings
from claimloop.state.audit_sizes import Size, Stage
from claimloop.state.auditing import Auditing
from claimloop.state.study import Study, StudyPath
from claimloop.state.teams import coder_name

COMPLETE = "the sample is answered"
_DEGREES = {"no": 0, "unsure": 1, "yes": 2}
_SPOILT_AS_NUMBER = r"^(\d{12,}|0\d+)$"  # a spreadsheet would round such an id, or drop its zeros


@dataclass(frozen=True)
class Offer:
    claim: str
    stage: Stage
    sizes: list[Size]
    partial: bool = False  # the last run was of a range or a sample, and the audit is of that alone


def audit(
    study: StudyPath,
    *,
    labels: str | Path | None = None,
    ask: Callable[[Prompt], str] | None = None,
    sheet: str | Path | None = None,
    budget: int | None = None,
    choose: Callable[[Offer], int | None] | None = None,
    claims: Sequence[str] = (),
    coder: str | None = None,
) -> Answered:
    """Draw each claim's, measure's and viewpoint's sample if need be, take answers, update the results.

    Answers come from the file `labels`, or from `ask`, which returns yes, no, unsure, undo, skip or quit.
    Drawn documents that still lack an answer are written to `sheet`, a CSV to fill in and give as `labels`.
    A sample's size is `budget`, or what `choose` picks (None skips the claim), or else the suggested one.
    """
    opened = Study(study)
    settings = opened.settings
    for name in claims:
        opened.definition(name)
    if (labels and ask) or not (labels or ask or sheet):
        raise ClaimloopError("Give a label file, a function that asks, or a sheet to write.")
    check_budget(budget)
    if sheet and (sheet := Path(sheet).expanduser()).exists():
        raise ClaimloopError(f"{sheet} exists, and may hold answers. Name a new file for the sheet.")
    coder = coder and coder_name(opened, coder)
    labelled = _labels(labels, settings, coder or DEFAULT_CODER) if labels and settings.subjects else {}
    if settings.subjects:
        update(study)  # files that have arrived belong in the frame
    plan = ready_for(study, "matches")
    stopped, unanswered = {}, []
    for name in claims or settings.definitions:
        if labels and name not in labelled:
            stopped[name] = NO_LABELS
            continue
        auditing = Auditing(plan, name)
        if labels and not auditing.present(labelled[name]):
            raise no_items(str(labels), name, next(iter(labelled[name])), auditing.material)
        if not _draw_if_due(auditing, budget, choose, coder or ""):
            stopped[name] = SKIPPED
            continue
        if labels:
            _take_labels(auditing, labelled[name])
        stopped[name] = (ask and _ask_coder(auditing, ask, coder or "coder")) or _outcome(
            auditing, budget, sheet
        )
        if stopped[name] == QUIT:
            break
        unanswered.append(_unanswered(auditing))
    if sheet and unanswered:
        with replacing(Path(sheet)) as draft:
            write_csv(
                pl.concat(unanswered).with_columns(pl.col("id").str.replace(_SPOILT_AS_NUMBER, "'$1")), draft
            )
    return Answered(stopped, update(study))


def _draw_if_due(
    auditing: Auditing, budget: int | None, choose: Callable[[Offer], int | None] | None, coder: str
) -> bool:
    """False if the user chose no size. A complete audit grows only for new documents or a larger budget."""
    progress = auditing.progress()
    stage, size = auditing.next_draw(), budget
    if stage == "enlargement":
        size = budget - progress.settled if budget and budget > progress.settled else None
    elif stage and budget is None and progress.answered == progress.size:
        sizes = auditing.sizes()
        suggested = next(size.answers for size in sizes if size.suggested)
        offer = Offer(auditing.name, stage, sizes, partial=not auditing.plan.is_whole)
        if (size := choose(offer) if choose else suggested) is None:
            return False
    if stage and size is not None and size != progress.size - progress.answered:
        auditing.draw(size, coder)
    return True


def _ask_coder(auditing: Auditing, ask: Callable[[Prompt], str], coder: str) -> str | None:
    while question := auditing.next_question():
        progress = auditing.progress()
        about = auditing.name, auditing.wording, auditing.codebook
        match ask(Prompt(*about, progress.answered + 1, progress.size, question, auditing.material.item)):
            case "quit":
                return QUIT
            case "skip":
                return SKIPPED
            case "undo":
                if last := auditing.last_answer(coder):
                    auditing.undo(coder, last.request_id)
            case value:
                auditing.record(question, {coder: value})
    return None


def _outcome(auditing: Auditing, budget: int | None, sheet: str | Path | None) -> str:
    progress, item = auditing.progress(), auditing.material.item
    if not progress.size:
        return f"there are no {item}s to draw"
    if progress.complete:
        fixed = budget and budget != progress.size
        return f"its sample of {progress.size:,} is answered" if fixed else COMPLETE
    way = f"Fill in {sheet}, and give it as --labels" if sheet else "Get them to label with --sheet FILE"
    left = progress.size - progress.answered
    return f"{left:,} of the {progress.size:,} drawn {item}s have no answer. {way}"


def _take_labels(auditing: Auditing, labelled: dict[str, dict[str, str]]) -> None:
    """Only the drawn documents' labels are read. One that has been corrected replaces the old."""
    known = {(answer.key, answer.coder): answer.value for answer in auditing.answers()}
    given = [
        (
            question,
            {who: value for who, value in by_coder.items() if known.get((question.key, who)) != value},
        )
        for question in auditing.questions()
        if (by_coder := labelled.get(auditing.material.item_of(question.key)))
    ]
    auditing.record_all(given, origin="labels")


def _labels(path: str | Path, settings: Settings, coder: str) -> Labels:
    """A measure without labels of its own takes them from its parts, wherever a coder labelled them all."""
    labelled = read_labels(path, settings.definitions, coder)
    for documents in labelled.values():
        documents |= {doc_id[1:]: said for doc_id, said in documents.items() if doc_id.startswith("'")}
    for name, measure in settings.ordered_measures().items():
        if name in labelled or not labelled.keys() >= set(measure.parts):
            continue
        parts = {
            part: {
                (d, who): _DEGREES[value] for d, said in labelled[part].items() for who, value in said.items()
            }
            for part in measure.parts
        }
        keys = [key for key in parts[measure.parts[0]] if all(key in own for own in parts.values())]
        degrees = {
            part: pl.lit(pl.Series([own[key] for key in keys], dtype=pl.Int64)) for part, own in parts.items()
        }
        for (doc_id, who), degree in zip(
            keys, pl.select(combine(measure, degrees, 2)).to_series(), strict=True
        ):
            labelled.setdefault(name, {}).setdefault(doc_id, {})[who] = list(_DEGREES)[degree]
    return labelled


def _unanswered(auditing: Auditing) -> pl.DataFrame:
    answered = auditing.answered()
    rows = [
        (item, auditing.name, None, question.text, auditing.wording, auditing.codebook or None)
        for question in auditing.questions()
        if (item := auditing.material.item_of(question.key)) not in answered
    ]
    columns = ["id", "claim", "answer", "text", "wording", "codebook"]
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
