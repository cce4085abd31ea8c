"""The steps of the pipeline, and all that each one's result depends on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from platform import machine
from typing import TYPE_CHECKING, Any

from claimloop.adapters.hub import ModelSource
from claimloop.adapters.snapshot import snapshot_files
from claimloop.settings import Columns
from claimloop.state.materials import PASSAGES, STATEMENTS, Material
from claimloop.state.study import Study, file_stat

if TYPE_CHECKING:
    from claimloop.state.plan import Plan


@dataclass(frozen=True)
class Step:
    """A step is stale when its inputs' contents, or what `settings` gives, differ from last time.

    A step that is not `wanted` has no parts, and the steps built from it do without it. `models` are
    pinned before its fingerprint is taken.
    """

    inputs: tuple[str, ...]
    settings: Callable[["Plan", str], Any]
    monthly: bool = False
    wanted: Callable[[Study], bool] = lambda study: True
    models: Callable[[Study], Iterable[ModelSource]] = lambda study: ()

    def pin_models(self, study: Study) -> None:
        for model in self.models(study):
            model.pin()


def reading_settings(study: Study) -> Any:
    corpus = study.settings.corpus
    names = corpus.model_dump(include={*Columns.model_fields, "columns", "keep", "file_names"})
    sheet = study.sheet and (corpus.sheet, file_stat(study.sheet))
    return names, sheet, study.settings.study.timezone, code_version()


def _sources(plan: "Plan", month: str) -> Any:
    grouping = plan.study.settings.corpus.model_dump(include={"files", "keywords", "retweets", "near_copies"})
    return reading_settings(plan.study), plan.study.file_stats, grouping


def _filters(plan: "Plan", month: str) -> Any:
    study = plan.study
    corpus = study.settings.corpus.model_dump(include={"languages", "keywords", "retweets"})
    authors = study.authors_file and (study.settings.authors, file_stat(study.authors_file))
    return plan.months[month]["digest"], corpus, authors


def _selection(plan: "Plan", month: str) -> Any:
    sample = plan.scope.sample and (plan.scope, plan.digests("documents"))
    return plan.scope.within(plan.months[month]["days"]), sample


def _extracting_models(study: Study) -> list[ModelSource]:
    reading = study.extracting_model.sources if study.extracting_model else [study.tagger.source]
    has_topic = study.settings.statements and study.settings.statements.topic
    return [*reading, study.embedding_model] if has_topic else reading


def _extraction(plan: "Plan", month: str) -> Any:
    study, asked = plan.study, plan.study.extracting_model
    revisions = [model.revision for model in _extracting_models(study)]
    return _selection(plan, month), study.settings.statements, revisions, asked and asked.revision


def _scoring_models(study: Study) -> list[ModelSource]:
    return [study.scoring_model, study.embedding_model]


def _classifying_models(study: Study) -> list[ModelSource]:
    sources = (study.classifier(name).model.source for name in study.settings.viewpoints)
    return [*_scoring_models(study), *filter(None, sources)]


def _classifiers(plan: "Plan", month: str) -> Any:
    study, wordings = plan.study, plan.study.settings.wordings
    viewpoints = {name: study.classifier(name).identity for name in study.settings.viewpoints}
    return wordings and (study.scoring_model.revision, wordings), viewpoints


def _classifies_statements(study: Study) -> bool:
    return bool(study.settings.statements and study.settings.subjects)


def _corpus_types(plan: "Plan") -> Any:
    wanted = plan.study.settings.corpus.sentence_types
    return wanted and (wanted, plan.study.typer.revision)


def _type_filters(plan: "Plan") -> Any:
    filters = plan.study.settings.type_filters
    return _corpus_types(plan), filters and (filters, plan.study.typer.revision)


def _models(plan: "Plan", month: str) -> Any:
    return (
        plan.study.scoring_model.revision,
        plan.study.embedding_model.revision,
        plan.study.settings.wordings,
    )


def _pilots(plan: "Plan", month: str) -> Any:
    study = plan.study
    claims = [(study.level(claim), study.pilot_ids(claim)) for claim in study.settings.subjects]
    return _classifiers(plan, month), study.embedding_model.revision, claims, _corpus_types(plan)


def _answers(plan: "Plan", month: str) -> Any:
    study = plan.study
    answers = [[answer.request_id for answer in study.answers(claim)] for claim in study.settings.subjects]
    return _pilots(plan, month), answers, study.settings.calibration.method


def _periods(plan: "Plan", month: str) -> Any:
    study = plan.study
    totals = study.totals_file and (study.settings.totals, file_stat(study.totals_file))
    return study.settings.study.period, plan.scope, totals


def _audits(material: Material, plan: "Plan", month: str) -> Any:
    study = plan.study
    entries = [entry.request_id for entry in study.entries if entry.task == material.audit_task]
    return entries, study.settings.definitions, study.settings.audit, plan.scope


def _normalizes(study: Study) -> bool:
    own = study.settings.normalization
    return own is not None and (own.over == "sample" or bool(study.settings.claims))


def _normalizing(plan: "Plan", month: str) -> Any:
    """The matches are no input of the step, so that a study without claims can normalize a sample."""
    from claimloop.state.normalizing import set_up

    wanted = plan.study.settings.normalization
    return set_up(plan.study), wanted and wanted.over == "matches" and plan.digests("matches")


def _normalizing_models(study: Study) -> list[ModelSource]:
    from claimloop.state.normalizing import models_in_use

    return models_in_use(study)


def _actors(plan: "Plan", month: str) -> Any:
    study = plan.study
    files = [*filter(None, [study.actors_file]), *snapshot_files(study.snapshot_folder)]
    picks = [entry.request_id for entry in study.picks.values()]
    settings = study.settings.actors, study.settings.corpus.languages
    return settings, [file_stat(path) for path in files], picks


def _balancing(plan: "Plan", month: str) -> Any:
    settings = plan.study.settings
    return settings.study.period, settings.sides, settings.classification.knows_actor, plan.scope


def _published(plan: "Plan", month: str) -> Any:
    return plan.study.settings.model_dump(), len(plan.study.entries), plan.scope


_COUNTED = ("sources", "documents", "units", "matches", "claims")
STEPS = {
    "sources": Step((), _sources),
    "documents": Step(("sources",), _filters, monthly=True),
    "passages": Step(("documents",), lambda plan, _: plan.study.settings.corpus.split, monthly=True),
    "statements": Step(
        ("documents",),
        _extraction,
        monthly=True,
        wanted=lambda study: study.settings.statements is not None,
        models=_extracting_models,
    ),
    "actors": Step(("statements",), _actors, wanted=lambda study: study.settings.statements is not None),
    "units": Step(("documents", "passages"), _selection, monthly=True),
    "statement_units": Step(
        ("units", "statements", "actors"),
        lambda plan, _: plan.study.settings.classification.context,
        monthly=True,
        wanted=_classifies_statements,
    ),
    "pilot": Step(("documents", "passages", "units", "statement_units"), _pilots, models=_classifying_models),
    "calibrations": Step(("documents", "passages", "statement_units", "pilot"), _answers),
    "sentence_types": Step(
        ("documents", "passages", "units"),
        lambda plan, _: (plan.study.typer.revision, plan.study.settings.corpus.languages),
        monthly=True,
        wanted=lambda study: study.settings.needs_sentence_types,
    ),
    "embeddings": Step(
        ("documents", "units", "sentence_types"),
        lambda plan, _: (plan.study.embedding_model.revision, _corpus_types(plan)),
        monthly=True,
        wanted=lambda study: bool(study.settings.claims or not study.settings.viewpoints),
        models=_scoring_models,
    ),
    "scores": Step(
        ("units", "embeddings", "calibrations"),
        lambda plan, month: (_models(plan, month), plan.is_screened),
        monthly=True,
    ),
    "matches": Step(
        ("units", "sentence_types", "scores", "calibrations"),
        lambda plan, _: (plan.study.settings.measures, _type_filters(plan)),
        monthly=True,
    ),
    "claims": Step(
        ("calibrations", "scores"),
        lambda plan, _: (plan.study.settings.subjects, plan.study.settings.measures),
    ),
    "breakdowns": Step(
        (*_COUNTED, "calibrations", "sentence_types"),
        lambda plan, month: (_periods(plan, month), plan.study.settings.corpus.languages),
    ),
    "series": Step(("sources", "breakdowns"), _periods),
    "peaks": Step(("documents", "units", "matches", "breakdowns"), lambda plan, _: None),
    "prevalence": Step(
        (*_COUNTED, "calibrations", "scores", "breakdowns", "series"), partial(_audits, PASSAGES)
    ),
    "normalized": Step(
        ("documents", "passages", "units"),
        _normalizing,
        wanted=_normalizes,
        models=_normalizing_models,
    ),
    "statement_scores": Step(
        ("statement_units",),
        _classifiers,
        monthly=True,
        wanted=_classifies_statements,
        models=_classifying_models,
    ),
    "statement_matches": Step(
        ("statement_units", "statement_scores", "calibrations"),
        lambda plan, _: (plan.study.embedding_model.revision, _type_filters(plan)),
        monthly=True,
        wanted=_classifies_statements,
    ),
    "viewpoint_prevalence": Step(
        (*_COUNTED, "calibrations", "statement_units", "statement_scores", "statement_matches"),
        lambda plan, month: (_audits(STATEMENTS, plan, month), _periods(plan, month)),
        wanted=lambda study: bool(study.settings.viewpoints),
    ),
    "voices": Step(
        ("documents", "statements", "actors"),
        lambda plan, _: plan.scope,
        wanted=lambda study: study.settings.statements is not None,
    ),
    "statement_shares": Step(
        ("sources", "documents", "statements", "actors", "statement_matches", "claims"),
        _balancing,
        wanted=_classifies_statements,
    ),
    "results": Step(
        (
            "documents",
            "passages",
            "sentence_types",
            "statements",
            "actors",
            "scores",
            "matches",
            "claims",
            "series",
            "breakdowns",
            "peaks",
            "prevalence",
            "normalized",
            "statement_scores",
            "statement_matches",
            "viewpoint_prevalence",
            "voices",
            "statement_shares",
        ),
        _published,
    ),
}


_SHAPE_NO_SHARD = {"api", "cli", "demo_study", "pipelines", "workbench"}


@cache
def code_version() -> str:
    """Shards from other code are stale. Scores are not lost with them: they come back from the cache.

    Shards hold Polars' hashes of ids and authors, which may differ between its versions and between chips.
    """
    package = Path(__file__).parents[1]
    code = blake2b(f"{version('polars')} {machine()}".encode())
    for folder in sorted({path.parent.name for path in package.glob("*/__init__.py")} - _SHAPE_NO_SHARD):
        for path in sorted((package / folder).rglob("*.py")):
            code.update(path.read_bytes())
    return code.hexdigest()


def steps_for(goal: str, study: Study) -> set[str]:
    """A step and all that it is built from, as far as the study wants them."""
    found, waiting = set(), [goal]
    while waiting:
        if (name := waiting.pop()) not in found and STEPS[name].wanted(study):
            found.add(name)
            waiting += STEPS[name].inputs
    return found


def steps_until(until: str | None, study: Study) -> set[str]:
    """The steps of a run. Without claims or viewpoints nothing is scored, nor built from scores."""
    steps = steps_for(until or "results", study)
    if not study.settings.subjects:
        steps = {name for name in steps if not steps_for(name, study) & {"pilot", "embeddings"}}
    return steps | {"results"}
