"""A rule, as the logit that each text would need."""

from dataclasses import replace

import numpy as np

from claimloop.calibration.pool import Floats, Units
from claimloop.calibration.rule import Rule

_REACH = 16.0
_HALVINGS = 12


def bars(rule: Rule, threshold: float, texts: Units) -> Floats:
    """The logit at which each text, standing alone, has the value `threshold`. Its own logit is not used."""
    bar, step = np.zeros(len(texts.item), np.float32), _REACH
    for _ in range(_HALVINGS):
        step /= 2
        bar += np.where(rule.values(replace(texts, logit=bar)) >= threshold, -step, step)
    return bar.astype(np.float64)
