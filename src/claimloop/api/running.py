"""Bringing a study's results up to date."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable
from datetime import date

from claimloop.adapters.feeds import poll
from claimloop.api.summary import Status, status
from claimloop.errors import ClaimloopError, suggest
from claimloop.state.gaps import Gaps
from claimloop.state.plan import Plan
from claimloop.state.scope import UNDATED, Scope
from claimloop.state.steps import STEPS, steps_for, steps_until
from claimloop.state.study import Study, StudyPath
from claimloop.state.upkeep import tidy


def run(
    study: StudyPath,
    *,
    start: date | str | None = None,
    end: date | str | None = None,
    sample: int | None = None,
    until: str | None = None,
) -> Status:
    """Bring the results up to date, for the days from `start` to `end` and a `sample` of documents if given.

    A date may also be a month (2020-10) or a year. `until` names the last step to take.
    """
    first, last = _day(start, "-01-01"), _day(end, "-12-31")
    if sample is not None and sample < 1:
        raise ClaimloopError(f"A sample needs at least one document, not {sample}.")
    if until is not None and until not in (steps := list(STEPS)[1:]):
        raise ClaimloopError(f"There is no step '{until}'. {suggest(until, steps)}")

    def scope(plan: Plan) -> Scope:
        days = _days_between(plan, first, last) if first or last else None
        return Scope(days, sample).with_earlier_days(plan.study)

    poll(Study(study).feeds)
    _bring_up_to_date(study, scope, until, fill_gaps=True)
    return status(study)


def update(study: StudyPath, *, until: str | None = None) -> Status:
    """Like `run`, but keep the range and the sample of the last run."""
    _bring_up_to_date(study, lambda plan: plan.scope, until)
    return status(study)


def ready_for(study: StudyPath, step: str, *, needs_claims: bool = True) -> Plan:
    """A plan in which `step` is current for every month. It runs what is missing, and nothing otherwise."""
    plan = Plan(Study(study))
    if needs_claims and not plan.study.settings.subjects:
        raise ClaimloopError(
            f'{plan.study.file} has no claims. Add one: [claims.NAME], and below it text = "...".'
        )
    unread = not plan.is_current("sources") and not plan.study.is_busy()
    needed = steps_for(step, plan.study) - {"sources"}
    if not plan.months or unread or any(plan.stale(name) for name in needed):
        update(study, until=step)
        plan = Plan(Study(study))
    return plan


def ready_to_ask(study: StudyPath, names: Iterable[str]) -> Plan:
    """A plan with the units that questions under these names are about. Nothing is scored for it."""
    return ready_for(study, Study(study).units_step(names))


def _bring_up_to_date(
    path: StudyPath, choose_scope: Callable[[Plan], Scope], until: str | None, *, fill_gaps: bool = False
) -> None:
    study = Study(path)
    if study.is_busy():
        print("Waiting for another run of this study to end.", file=sys.stderr)
    with study.lock():
        study = Study(path)
        _check_inputs(study, until)
        tidy(study)
        if fill_gaps:
            Gaps(study).reopen(steps_until(until, study))
        if not Plan(study).is_current("sources"):
            from claimloop.pipelines.instance import run_ingest  # an empty plan never pays for Dagster

            run_ingest(study)
        plan = Plan(study)
        scope = choose_scope(plan)
        scope.save(study, plan.days, scored=False)
        plan = Plan(study)
        if todo := plan.todo(until):
            _take_steps(plan, todo)
        if not Plan(study).stale("scores"):
            scope.save(study, plan.days)


def _take_steps(plan: Plan, todo: list[str]) -> None:
    from claimloop.pipelines.instance import run_update
    from claimloop.state.forecast import expected_seconds

    if "scores" in todo:
        # The forecast needs to know which units the model will read.
        before = steps_for(
            "sentence_types" if plan.study.settings.corpus.sentence_types else "units", plan.study
        )
        if first := [name for name in todo if name in before]:
            run_update(plan, first)
            plan, todo = Plan(plan.study), [name for name in todo if name not in first]
        if seconds := expected_seconds(plan):
            wait = (
                f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(round(seconds / 60), 2)} minutes"
            )
            print(
                f"Expect about {wait}. Meanwhile you can answer questions, with "
                f"`claimloop open {shlex.quote(str(plan.study.root))}`. Stopping loses nothing.",
                file=sys.stderr,
            )
    run_update(plan, todo)


def _check_inputs(study: Study, until: str | None) -> None:
    """Find a wrong path or model name before the slow work, not after it."""
    study.files  # noqa: B018
    if until and not STEPS[until].wanted(study):
        raise ClaimloopError(
            f"The step '{until}' is optional, and this study does not use it. Turn it on in {study.file}."
        )
    steps = steps_until(until, study)
    for name in STEPS:
        if name in steps:
            STEPS[name].pin_models(study)


def _day(value: date | str | None, rest: str) -> str | None:
    """An ISO day to compare with. `rest` completes a year or a month."""
    if value is None:
        return None
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if found := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", value.strip()):
        parts = [int(part) for part in found.groups() if part]
        try:
            text = date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]
            return text + rest[len(text) - 4 :]
        except ValueError:
            pass
    raise ClaimloopError(f"'{value}' is not a date. Write it as 2020-10-01, 2020-10 or 2020.")


def _days_between(plan: Plan, first: str | None, last: str | None) -> list[str]:
    dated = [day for day in plan.days if day != UNDATED]
    if not dated:
        raise ClaimloopError(
            "A range needs dates, and the corpus has none. Set 'time' under [corpus] in study.toml."
        )
    if not (days := [day for day in dated if (first or day) <= day <= (last or day)]):
        raise ClaimloopError(
            f"No rows lie between {first or 'the start'} and {last or 'the end'}. "
            f"Choose a range within {dated[0]} to {dated[-1]}."
        )
    return days
