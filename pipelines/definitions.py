"""A study's Dagster definitions."""

import os
import warnings
from functools import cache

import dagster as dg

from claimloop.assets import (
    actors,
    auditing,
    balance,
    calibration,
    classification,
    corpus,
    counting,
    normalization,
    results,
    scoring,
    sentence_types,
    series,
    sources,
    statements,
)
from claimloop.assets.step import StepAsset
from claimloop.pipelines.automation import ingest_sensor, refresh_schedule, threshold_sensor
from claimloop.pipelines.housekeeping import housekeeping_sensor
from claimloop.pipelines.jobs import ingest, update
from claimloop.pipelines.storage import STUDY_VARIABLE
from claimloop.process import tune
from claimloop.resources.study import StudyResource
from claimloop.state.steps import STEPS, steps_until
from claimloop.state.study import Study

_MODULES = [
    sources,
    corpus,
    sentence_types,
    statements,
    actors,
    scoring,
    calibration,
    classification,
    counting,
    series,
    auditing,
    balance,
    normalization,
    results,
]


def build(study: Study) -> dg.Definitions:
    return dg.Definitions(
        assets=_assets(study),
        jobs=[ingest, update],
        schedules=[refresh_schedule(study)],
        sensors=[ingest_sensor(study), threshold_sensor(study), housekeeping_sensor(study)],
        resources={"study": StudyResource(path=str(study.root))},
        executor=dg.in_process_executor,  # so that a backfill loads the model once
    )


def from_environment() -> dg.Definitions:
    """For the processes of `claimloop dagster`."""
    tune()
    return build(Study(os.environ[STUDY_VARIABLE]))


def _assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """The steps that the study uses. An edge that a longer path implies is left out."""
    used = steps_until(None, study)
    found = (value for module in _MODULES for value in vars(module).values())
    steps = {step.name: step for step in found if isinstance(step, StepAsset) and step.name in used}
    inputs = {name: step.inputs & {*steps, "answers"} for name, step in steps.items()}
    # A backfill's months are handed on only from one monthly asset to the next.
    monthly = {name for name in steps if STEPS[name].monthly}
    needed = _direct(inputs) | _direct({name: inputs[name] & monthly for name in monthly})
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # of `backfill_policy`
        assets = [step.after(a for a, b in needed if b == name) for name, step in steps.items()]
    return [*assets, *([calibration.answers] if any("answers" in own for own in inputs.values()) else [])]


def _direct(inputs: dict[str, set[str]]) -> set[tuple[str, str]]:
    """The transitive reduction, as pairs of an input and its user."""

    @cache
    def above(name: str) -> set[str]:
        return {other for source in inputs.get(name, ()) for other in (source, *above(source))}

    return {(source, name) for name, own in inputs.items() for source in own.difference(*map(above, own))}
