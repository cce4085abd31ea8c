"""A language model, set up to write claims."""

from claimloop.adapters.language_model import CachedLanguageModel
from claimloop.normalization.examples import TRAINED_MARK
from claimloop.settings import NormalizationMethod


def usual_method(model: CachedLanguageModel) -> NormalizationMethod:
    """A model that was trained on pairs is asked as it was in training."""
    return "trained" if model.source and (model.source.local / TRAINED_MARK).is_file() else "checkworthy"
