"""What the learned rule knows about an item, scaled on the pilot, and what it believes before any answer.

The pilot counts unweighted here. It leans towards the claim, and so the features describe the texts that
are hard to tell apart instead of the many that are off the topic.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from claimloop.calibration.pool import Floats, Pool
from claimloop.calibration.probit import Gaussian
from claimloop.calibration.rule import height, item_height

RANGE = (0.01, 0.998)  # the quantiles of the logit at heights 0 and 1, whatever the model's own scale
MIN_SPAN = 4.0
COMPONENTS = 24
ECHO_FROM = 0.7
ECHO_RIDGE = 0.03
# The mean and standard deviation of each weight, in probits: intercept, height, cosine, echo.
PRIOR = ((0.0, 1.1), (4.0, 1.2), (0.12, 0.2), (0.55, 0.25))
COMPONENTS_DEVIATION = 0.85  # of all the components together


@dataclass(frozen=True, eq=False)
class Features:
    bottom: float
    span: float
    centre: Floats  # of the height, the cosine and the embedding
    projection: Floats  # from those three, centred, to the columns of `rows` after the first
    rows: Floats  # for each item: 1, height, cosine, echo, the embedding's principal components
    prior: Gaussian


@lru_cache(maxsize=16)
def features(pool: Pool) -> Features:
    units, drawn = pool.units, pool.weight > 0
    logit = units.item_max(units.logit)[drawn]
    bottom, top = np.quantile(units.logit[drawn[units.item]], RANGE).tolist()
    span = max(top - bottom, MIN_SPAN)
    heights = item_height(units, height(units.logit, bottom, span))
    described = np.column_stack([heights, units.item_mean(units.cosine), units.item_mean(units.embedding)])
    centre = np.concatenate([[0.5], described[drawn, 1:].mean(axis=0)])
    described -= centre

    embedding = described[drawn, 2:]
    variances, axes = np.linalg.eigh(embedding.T @ embedding / len(embedding))
    components = axes[:, -COMPONENTS:] / np.sqrt(max(variances[-COMPONENTS:].sum(), 0.01))
    # The echo is the part of a high logit that the embedding foretells, by ridge regression. It lifts a
    # text that the model underrates among others like it, and needs no answer to do so.
    excess = np.maximum(logit - np.quantile(logit, ECHO_FROM), 0)
    ridged = variances + ECHO_RIDGE * max(variances.sum(), 0.01)
    echo = axes @ (excess @ embedding @ axes / (len(embedding) * ridged))
    echo /= max(float((embedding @ echo).std()), 0.01)

    projection = np.zeros((len(centre), 3 + components.shape[1]))
    projection[0, 0], projection[1, 1] = 1, 1 / max(float(described[drawn, 1].std()), 0.05)
    projection[2:, 2:] = np.column_stack([echo, components])
    rows = np.column_stack([np.ones(len(described)), described @ projection])
    mean, deviation = np.array([*PRIOR, *[(0, COMPONENTS_DEVIATION)] * components.shape[1]]).T
    return Features(bottom, span, centre, projection, rows, Gaussian(mean, np.diag(deviation**2)))
