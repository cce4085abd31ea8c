"""Estimates and 95% intervals from a stratified simple random sample of documents.

Nothing here assumes that the model is any good: it only chose the strata. Arrays broadcast, so one call
serves one audit or a thousand simulated ones. An estimate that the sample cannot give is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaincinv

from claimloop.calibration.pool import Floats, Indices, Mask

_LEVEL = 0.975  # of each one-sided limit
_Z = 1.959964
_TINY = 1e-12

Numbers = np.ndarray | float


@dataclass(frozen=True)
class Domain:
    """What the sample says of all documents, a period, a group or the matches. Strata are the last axis."""

    frame: Indices  # the stratum's documents, in the domain or not
    sample: Indices  # those of them that were drawn
    documents: Indices  # the stratum's documents in the domain
    yes: Indices  # and the answers on those
    no: Indices
    unsure: Indices

    @classmethod
    def of(
        cls, stratum: Indices, inside: Mask, drawn: Indices, answers: Floats, size: Indices | None = None
    ) -> Self:
        """`drawn` indexes the frame, which `stratum` and `inside` describe. An unsure answer is NaN.

        A row of the frame that is not drawn may stand for `size` documents.
        """
        frame = np.bincount(stratum, size).astype(np.int64)
        documents = np.bincount(stratum[inside], size if size is None else size[inside], len(frame))
        member = (stratum[drawn][..., None] == np.arange(len(frame))).astype(np.float32)
        kinds = [np.ones(drawn.shape, bool)]
        kinds += [inside[drawn] & kind for kind in (answers == 1, answers == 0, np.isnan(answers))]
        counts = np.stack(kinds, axis=-2).astype(np.float32) @ member
        sample, yes, no, unsure = np.moveaxis(counts.astype(np.int64), -2, 0)
        return cls(frame, sample, documents.astype(np.int64), yes, no, unsure)

    def on_its_own(self) -> "Domain":
        """Post-stratified: the domain's part of each stratum becomes a stratum, whose size is known.

        That needs answers in every part, and not far fewer than expected. Otherwise the draw's weights stay.
        """
        answered = self.yes + self.no + self.unsure
        expected = self.sample * _over(self.documents, self.frame)
        enough = (answered >= np.minimum(self.documents, np.maximum(2, expected / 2))).all(
            axis=-1, keepdims=True
        )
        frame, sample = np.where(enough, self.documents, self.frame), np.where(enough, answered, self.sample)
        return replace(self, frame=frame, sample=sample)


@dataclass(frozen=True)
class Interval:
    """`least` and `most` are the estimate with all that is unknown counted against it, and for it."""

    low: Floats
    least: Floats
    estimate: Floats
    most: Floats
    high: Floats

    def times(self, total: Numbers) -> "Interval":
        """A share as a count. A share of no documents is a count of none, whatever is known of it."""
        return Interval(*(np.where(np.equal(total, 0), 0, part * total) for part in vars(self).values()))

    def complement(self) -> "Interval":
        return Interval(*(1 - part for part in reversed(vars(self).values())))

    def with_unknown(self, part: Numbers) -> "Interval":
        """For a domain of which `part` is beyond the sample's reach, and may be all yes or all no."""
        known = np.subtract(1, part)
        return Interval(
            known * self.low,
            known * self.least,
            self.estimate,
            known * self.most + part,
            known * self.high + part,
        )


def share(domain: Domain) -> Interval:
    """The share of a domain's documents that make the claim, kept within what the answers have proved."""
    documents = domain.documents.sum(axis=-1)
    seen_yes, seen_no = (_over(count.sum(axis=-1), documents) for count in (domain.yes, domain.no))
    return Interval(*(np.clip(part, seen_yes, 1 - seen_no) for part in vars(_share(domain)).values()))


def _share(domain: Domain) -> Interval:
    """The estimate is the answers' weighted mean, an unsure one counting as its stratum's others do.

    For the limits each unsure answer counts as no, and then as yes.
    """
    domain = domain.on_its_own()
    decided = domain.yes + domain.no
    imputed = domain.yes + domain.unsure * _over(domain.yes, decided, 0.5)
    most, high = _upper(domain, domain.yes + domain.unsure)
    most_no, high_no = _upper(domain, domain.no + domain.unsure)
    out_of_reach = np.where(domain.sample == 0, domain.documents, 0).sum(axis=-1)
    unknown, mean = _over(out_of_reach, domain.documents.sum(axis=-1)), _mean(domain, imputed)
    # Strata that have lost their whole sample must be too small to move the estimate by over a tenth.
    estimate = np.where((decided.sum(axis=-1) > 0) & (unknown <= mean / 10), mean, np.nan)
    return Interval(1 - high_no, 1 - most_no, estimate, most, high).with_unknown(unknown)


def _upper(domain: Domain, yes: Indices) -> tuple[Floats, Floats]:
    """The weighted share of `yes`, and its upper limit.

    Clopper and Pearson's limit is a quantile of a beta distribution fitted to the sample plus one more yes.
    So is this one, with the further yes put in the stratum where it counts most, as in Fay and Feuer's gamma
    interval. A large stratum in which no yes was seen therefore keeps its doubt.
    """
    weight, answered = _over(domain.frame, domain.sample), domain.yes + domain.no + domain.unsure
    total = (weight * answered).sum(axis=-1, keepdims=True)
    mean = _mean(domain, yes)[..., None]

    # The linearised variance of a ratio. A stratum with one answer is measured against the domain's mean.
    residual = yes - mean * answered
    squares = yes * (1 - mean) ** 2 + (answered - yes) * mean**2
    within = _over(domain.sample * squares - residual**2, domain.sample - 1)
    variance = _over(weight * (weight - 1) * np.where(domain.sample > 1, within, squares), total**2).sum(
        axis=-1
    )

    unseen = np.clip(
        weight - 1, 0, domain.documents - answered
    )  # the documents that one more answer speaks for
    step = (1 - np.minimum(mean, _over(yes, answered))) / (total + unseen + 1)
    centre = mean[..., 0] + (unseen * step).max(axis=-1)
    variance = variance + (unseen * (unseen + 1) * step**2).max(axis=-1)

    centre = np.clip(centre, _TINY, 1 - _TINY)
    size = np.maximum(centre * (1 - centre) / np.maximum(variance, _TINY**2) - 1, 1e-3)
    exact = variance < _TINY**2
    size = np.where(exact, 1, size)
    limit = np.maximum(betaincinv(centre * size, (1 - centre) * size, _LEVEL), centre)
    documents = domain.documents.sum(axis=-1)
    limit = _over(
        np.ceil(limit * documents - 1e-6), documents
    )  # whole documents: it matters in a near census
    unasked = total[..., 0] == 0
    return np.where(unasked, 1, mean[..., 0]), np.where(unasked, 1, np.where(exact, mean[..., 0], limit))


def _mean(domain: Domain, yes: Numbers) -> Floats:
    weight = _over(domain.frame, domain.sample)
    return _over(
        (weight * yes).sum(axis=-1), (weight * (domain.yes + domain.no + domain.unsure)).sum(axis=-1)
    )


def difference(first: Interval, second: Interval) -> Interval:
    """Of two domains that share no document. Their margins add in squares, as in Newcombe's interval."""
    least, most = first.least - second.most, first.most - second.least
    return Interval(
        least - np.hypot(first.least - first.low, second.high - second.most),
        least,
        first.estimate - second.estimate,
        most,
        most + np.hypot(first.high - first.most, second.least - second.low),
    )


def accuracy(matches: Domain, others: Domain) -> dict[str, Interval]:
    """How the matches stand to the answers, in the whole frame. Unread documents are among `others`."""
    matched, unmatched = matches.documents.sum(axis=-1), others.documents.sum(axis=-1)
    # Margins that are cut off at a proved bound are too short to be added in squares.
    precision, missed = _share(matches), _share(others)
    found, lost = precision.times(matched), missed.times(unmatched)
    false, rejected = precision.complement().times(matched), missed.complement().times(unmatched)
    return {
        "precision": share(matches),
        "recall": _fraction(found, lost),
        "f1": _fraction(found, lost, times=2, plus=matched),
        "false_match_rate": _fraction(false, rejected),
    }


def _fraction(part: Interval, rest: Interval, times: float = 1, plus: Numbers = 0) -> Interval:
    """times * part / (part + rest + plus): each t where (times - t) * part - t * rest may be t * plus."""

    def excess(t: Floats) -> Interval:
        return difference(part.times(times - t), rest.times(t))

    def at(own: Floats, other: Floats, otherwise: float) -> Floats:
        return _over(times * own, own + other + plus, otherwise)

    least, most = at(part.least, rest.most, 0), at(part.most, rest.least, 1)
    low = _boundary(lambda t: excess(t).low <= t * plus)
    high = _boundary(lambda t: excess(t).high < t * plus - _TINY)
    estimate = at(part.estimate, rest.estimate, np.nan)
    return Interval(np.minimum(low, least), least, estimate, most, np.maximum(high, most))


def corrected(matched: Floats, documents: Floats, recall: Interval, false_rate: Interval) -> Interval:
    """A period's true share from its share of matches, if the error rates are the same in every period.

    This is Rogan and Gladen's correction. The interval holds each true share that could give the share seen,
    allowing for both rates' intervals and for chance among the period's own documents.
    """
    seen = np.clip(matched, false_rate.estimate, recall.estimate)
    spreads = [(rate := np.clip(0.5, r.low, r.high)) * (1 - rate) for r in (recall, false_rate)]

    def expected(true: Floats) -> Interval:
        mean = difference(recall.times(true), false_rate.complement().times(1 - true))
        chance = _Z * np.sqrt((true * spreads[0] + (1 - true) * spreads[1]) / documents)
        low = mean.least - np.hypot(mean.least - mean.low, chance)
        high = mean.most + np.hypot(mean.high - mean.most, chance)
        return replace(mean, low=low + 1 - true, high=high + 1 - true)

    low = _boundary(lambda true: expected(true).high >= seen)
    high = _boundary(lambda true: expected(true).low > seen)
    estimate = _over(seen - false_rate.estimate, recall.estimate - false_rate.estimate)
    # Unless a match is surely likelier where the claim is made, matches say nothing of a period.
    estimate = np.where(recall.low > false_rate.high, estimate, np.nan)
    return Interval(np.fmin(low, estimate), estimate, estimate, estimate, np.fmax(high, estimate))


def _boundary(is_past: Callable[[Floats], Mask]) -> Floats:
    """The point of [0, 1] from which `is_past` holds."""
    before, past = np.zeros(()), np.ones(())
    for _ in range(30):
        middle = (before + past) / 2
        holds = is_past(middle)
        before, past = np.where(holds, before, middle), np.where(holds, middle, past)
    return np.where(before == 0, 0, past)


def _over(top: Numbers, bottom: Numbers, otherwise: float = 0) -> Floats:
    usable = np.greater(bottom, 0)
    return np.where(usable, np.divide(top, np.where(usable, bottom, 1)), otherwise)
