"""Bayesian probit regression for answers of which a few are slips, by expectation propagation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from claimloop.calibration.pool import Floats, Mask

SLIP = 0.03
DAMPING = 0.6
MAX_SWEEPS = 60


@dataclass(frozen=True, eq=False)
class Posterior:
    mean: Floats
    covariance: Floats


def fit_probit(features: Floats, yes: Mask, prior_mean: Floats, prior_variance: Floats) -> Posterior:
    """P(yes) = SLIP + (1 - 2 SLIP) Φ(features · weights), with independent normal priors on the weights."""
    sign = np.where(yes, 1.0, -1.0)
    precision, shift = np.zeros((2, len(yes)))
    for _ in range(MAX_SWEEPS):
        covariance = np.linalg.inv(np.diag(1 / prior_variance) + (features.T * precision) @ features)
        mean = covariance @ (prior_mean / prior_variance + features.T @ shift)
        variance = ((features @ covariance) * features).sum(axis=1)
        cavity_variance = variance / (1 - precision * variance)
        cavity_mean = cavity_variance * (features @ mean / variance - shift)
        scale = np.sqrt(1 + cavity_variance)
        z = sign * cavity_mean / scale
        ratio = (1 - 2 * SLIP) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / (SLIP + (1 - 2 * SLIP) * ndtr(z))
        slope = sign * ratio / scale
        # A likely slip would widen the posterior, which can make it improper: it only moves the mean.
        curvature = np.maximum(ratio * (z + ratio), 0) / scale**2
        shrink = 1 - cavity_variance * curvature
        step = np.array([curvature / shrink - precision, (slope + cavity_mean * curvature) / shrink - shift])
        if np.abs(step).max(initial=0) < 1e-3:
            break
        precision, shift = precision + DAMPING * step[0], shift + DAMPING * step[1]
    return Posterior(mean, np.asarray(covariance, dtype=np.float64))
