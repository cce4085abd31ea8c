"""What the learned rule knows about an item, scaled on the pilot, and what it believes before any answer."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from claimloop.calibration.pool import Floats, Pool
from claimloop.calibration.rule import describe

COMPONENTS = 24


@dataclass(frozen=True, eq=False)
class Features:
    logits: Floats
    spread: Floats
    centre: Floats
    projection: Floats
    rows: Floats  # 1, then (described - centre) @ projection
    prior_mean: Floats
    prior_variance: Floats


@lru_cache(maxsize=16)
def features(pool: Pool) -> Features:
    logits = np.array([-20.0, 20.0])
    spread = logits / 3
    described = describe(pool.units, np.interp(pool.units.logit, logits, spread))
    drawn = pool.weight > 0
    share = pool.weight[drawn] / pool.weight.sum()
    centre = share @ described[drawn]
    centre[:2] = -1
    scaled = (described[drawn] - centre) * np.sqrt(share)[:, None]
    variances, axes = np.linalg.eigh(scaled[:, 3:].T @ scaled[:, 3:])
    axes = axes[:, ::-1][:, :COMPONENTS]
    projection = np.zeros((len(centre), 3 + axes.shape[1]))
    projection[:3, :3] = np.diag([0.5, 0.5, 1 / max(float(np.linalg.norm(scaled[:, 2])), 0.05)])
    projection[3:, 3:] = axes / np.sqrt(max(variances[-COMPONENTS:].sum(), 0.01))
    rows = np.column_stack([np.ones(len(described)), (described - centre) @ projection])
    prior_mean = np.concatenate([[0, 1, 1, 0.2], np.zeros(axes.shape[1])])
    prior_variance = np.concatenate([[1, 0.2, 0.2, 0.05], np.full(axes.shape[1], 0.4)])
    return Features(logits, spread, centre, projection, rows, prior_mean, prior_variance)
