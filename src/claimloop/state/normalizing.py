"""Normalizing posts the way that a study is set up."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from claimloop.adapters.hub import ModelSource
from claimloop.adapters.language_model import CachedLanguageModel
from claimloop.adapters.models import Advance
from claimloop.adapters.normalizer import usual_method
from claimloop.normalization.examples import read_examples
from claimloop.normalization.normalizer import Writer, normalize
from claimloop.settings import LanguageModelSettings, NormalizationSettings
from claimloop.state.study import Study, file_stat


def normalized(study: Study, posts: Sequence[str], advance: Advance | None = None) -> pl.DataFrame:
    """A row for each post: `normalized` (null for no claim), the `method` that gave it, and a `note`."""
    settings, writer = _settings(study), None
    if model := _model(study):
        writer = Writer(
            settings.method or usual_method(model),
            model,
            study.scorer.of_pairs,
            study.embedder.vectors,
            read_examples(study.examples_file) if study.examples_file else (),
            settings.shots,
        )
    return normalize(posts, writer, advance)


def models_in_use(study: Study) -> list[ModelSource]:
    """Those on this machine."""
    if not (model := _model(study)):
        return []
    found = [model.source, study.scorer.source, study.embedder.source if study.examples_file else None]
    return [source for source in found if source]


def set_up(study: Study) -> Any:
    """All that decides what `normalized` gives."""
    if not (model := _model(study)):
        return _settings(study)
    examples = study.examples_file and file_stat(study.examples_file)
    return _settings(study), model.revision, [source.revision for source in models_in_use(study)], examples


def _settings(study: Study) -> NormalizationSettings:
    return study.settings.normalization or NormalizationSettings()


def _model(study: Study) -> CachedLanguageModel | None:
    settings = _settings(study)
    if settings.method == "extractive":
        return None
    if not settings.model:
        return study.language_model
    model = CachedLanguageModel(LanguageModelSettings(model=settings.model), study.root, study.scorer.cache)
    model.source = ModelSource(settings.model, study.root, section="normalization")
    return model
