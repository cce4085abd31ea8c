"""A rule, as the logit that each text would need."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from claimloop.calibration.pool import Floats, Units
from claimloop.calibration.rule import Rule

_STEP = 1 / 128
_GRID = np.arange(-16 + _STEP, 16, _STEP, dtype=np.float32)


def bars(rule: Rule, thresholds: Sequence[float], vectors: np.ndarray, claim: np.ndarray) -> list[Floats]:
    """For each threshold, the logit at which each text, standing alone, has that value."""
    # A text's embedding adds the same to its log-odds at any logit, so one curve serves all texts.
    curve, lift = _GRID.astype(np.float64), np.zeros(len(vectors))
    if model := rule.model:
        bare = Units(
            _GRID, np.zeros_like(_GRID), np.zeros((len(_GRID), 0), np.float32), np.arange(len(_GRID))
        )
        curve = replace(model, embedding_slopes=(), floor=-np.inf).log_odds(bare)
        curve[model.floor > _GRID] = -np.inf
        lift += vectors @ (model.cosine_slope * claim + model.embedding_slopes).astype(np.float32)
    return [_GRID[0] + _STEP * (np.searchsorted(curve, logit(cut) - lift) - 0.5) for cut in thresholds]
