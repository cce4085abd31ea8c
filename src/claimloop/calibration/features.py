"""What the learned rule knows about an item, scaled on the pilot, and what it believes before any answer.

The pilot counts unweighted here. It leans towards the claim, and so the features describe the texts that
are hard to tell apart instead of the many that are off the topic.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from claimloop.calibration.pool import Floats, Pool
from claimloop.calibration.probit import Gaussian
from claimloop.calibration.rule import height, item_height

RANGE = (0.01, 0.998)  # the quantiles of the logit at heights 0 and 1, whatever the model's own scale
MIN_SPAN = 4.0
COMPONENTS = 48
FOCUS = 1.2
ECHO_FROM = 0.7
ECHO_RIDGE = 0.03
# The mean and standard deviation of each weight, in probits: intercept, height, cosine, echo.
PRIOR = ((0.0, 1.1), (4.0, 1.2), (0.12, 0.2), (0.55, 0.25))
COMPONENTS_DEVIATION = 0.9  # of all the components together


@dataclass(frozen=True, eq=False)
class Features:
    bottom: float
    span: float
    projection: Floats  # from height, cosine and embedding to the columns of `rows` after the first
    offset: Floats  # taken off those columns
    rows: Floats  # for each item: 1, height, cosine, echo, the embedding's principal components
    prior: Gaussian


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / max(float(values.std()), 1e-6)


def _echo(centred: Floats, logit: Floats) -> Floats:
    """The direction in which the embedding foretells a high logit, by ridge regression.

    It lifts a text that the model underrates among others like it, and needs no answer to do so.
    """
    excess = np.maximum(logit - np.quantile(logit, ECHO_FROM), 0)
    scatter = centred.T @ centred / len(centred)
    ridge = ECHO_RIDGE * max(np.trace(scatter), 0.01) * np.eye(len(scatter))
    direction = np.linalg.solve(scatter + ridge, excess @ centred / len(centred))
    return direction / max(float((centred @ direction).std()), 0.01)


def _components(centred: Floats, promise: Floats) -> tuple[Floats, Floats]:
    """The middle and the principal axes of the embeddings, with more weight on the promising texts."""
    share = softmax(FOCUS * np.minimum(_standard(promise), 2.5))
    middle = share @ centred
    scaled = (centred - middle) * np.sqrt(share)[:, None]
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    return middle, axes[:, -COMPONENTS:] / np.sqrt(max(variances[-COMPONENTS:].sum(), 0.01))


@lru_cache(maxsize=16)
def features(pool: Pool) -> Features:
    units, drawn = pool.units, pool.weight > 0
    logit = units.item_max(units.logit)[drawn]
    bottom, top = np.quantile(units.logit[drawn[units.item]], RANGE).tolist()
    span = max(top - bottom, MIN_SPAN)
    heights = item_height(units, height(units.logit, bottom, span))
    described = np.column_stack([heights, units.item_mean(units.cosine), units.item_mean(units.embedding)])
    centre = np.concatenate([[0.5], described[drawn, 1:].mean(axis=0)])

    embedding = described[drawn, 2:] - centre[2:]
    echo = _echo(embedding, logit)
    middle, components = _components(embedding, _standard(logit) + embedding @ echo)
    projection = np.zeros((len(centre), 3 + components.shape[1]))
    projection[0, 0], projection[1, 1] = 1, 1 / max(float(described[drawn, 1].std()), 0.05)
    projection[2:, 2:] = np.column_stack([echo, components])
    offset = centre @ projection + np.concatenate([np.zeros(3), middle @ components])
    rows = np.column_stack([np.ones(len(described)), described @ projection - offset])
    mean, deviation = np.array([*PRIOR, *[(0, COMPONENTS_DEVIATION)] * components.shape[1]]).T
    return Features(bottom, span, projection, offset, rows, Gaussian(mean, np.diag(deviation**2)))
