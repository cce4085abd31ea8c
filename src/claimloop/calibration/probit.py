"""Bayesian probit regression for answers of which a few are slips.

P(yes) = SLIP + (1 - 2 SLIP) Φ(row · weights), with a normal belief about the weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from claimloop.calibration.pool import Floats, Mask

SLIP = 0.03
DAMPING = 0.7
MAX_SWEEPS = 60


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Floats
    covariance: Floats

    def variance(self, rows: Floats) -> Floats:
        return np.einsum("ij,ij->i", rows @ self.covariance, rows)

    def margin(self, rows: Floats) -> Floats:
        """How sure a yes is, in probits, given the doubt about the weights."""
        return rows @ self.mean / np.sqrt(1 + self.variance(rows))


def chance(margin: Floats) -> Floats:
    return SLIP + (1 - 2 * SLIP) * ndtr(margin)


def _pull(mean: Floats, variance: Floats, sign: Floats) -> tuple[Floats, Floats]:
    """The slope and the curvature, in `mean`, of the log-probability of an answer."""
    scale = np.sqrt(1 + variance)
    margin = sign * mean / scale
    ratio = (1 - 2 * SLIP) * np.exp(-margin * margin / 2) / np.sqrt(2 * np.pi) / chance(margin)
    # A likely slip would widen the belief, which can make it improper: it only moves the mean.
    return sign * ratio / scale, np.maximum(ratio * (margin + ratio), 0) / scale**2


def posterior(prior: Gaussian, rows: Floats, yes: Mask) -> Gaussian:
    """By expectation propagation (Minka 2001), so the order of the answers does not matter."""
    sign, prior_precision = np.where(yes, 1.0, -1.0), np.linalg.inv(prior.covariance)
    precision, shift = np.zeros((2, len(yes)))
    for _ in range(MAX_SWEEPS):
        covariance = np.linalg.inv(prior_precision + (rows.T * precision) @ rows).astype(np.float64)
        belief = Gaussian(covariance @ (prior_precision @ prior.mean + rows.T @ shift), covariance)
        variance = belief.variance(rows)
        cavity_variance = variance / (1 - precision * variance)
        cavity_mean = cavity_variance * (rows @ belief.mean / variance - shift)
        slope, curvature = _pull(cavity_mean, cavity_variance, sign)
        shrink = 1 - cavity_variance * curvature
        step = np.array([curvature / shrink - precision, (slope + cavity_mean * curvature) / shrink - shift])
        if np.abs(step).max(initial=0) < 3e-3:
            break
        precision, shift = precision + DAMPING * step[0], shift + DAMPING * step[1]
    return belief


def forecasts(prior: Gaussian, rows: Floats, yes: Mask) -> tuple[Floats, Gaussian]:
    """The chance that each answer was given from the earlier ones alone, and the belief after the last."""
    mean, covariance, margins = prior.mean, prior.covariance, []
    for row, sign in zip(rows, np.where(yes, 1.0, -1.0), strict=True):
        direction = covariance @ row
        expected, variance = row @ mean, row @ direction
        margins.append(sign * expected / np.sqrt(1 + variance))
        slope, curvature = _pull(expected, variance, sign)
        mean, covariance = mean + slope * direction, covariance - curvature * np.outer(direction, direction)
    return chance(np.array(margins)), Gaussian(mean, covariance)
