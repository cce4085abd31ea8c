"""Matches against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Confusion:
    """A figure whose denominator is zero is None, never 0."""

    true_yes: int
    false_yes: int
    false_no: int
    true_no: int

    @classmethod
    def of(cls, labels: Sequence[bool], matches: Sequence[bool]) -> Self:
        cells = np.bincount(2 * ~np.array(matches, bool) + ~np.array(labels, bool), minlength=4)
        return cls(*cells.tolist())

    @property
    def documents(self) -> int:
        return self.true_yes + self.false_yes + self.false_no + self.true_no

    @property
    def precision(self) -> float | None:
        return _ratio(self.true_yes, self.false_yes)

    @property
    def recall(self) -> float | None:
        return _ratio(self.true_yes, self.false_no)

    @property
    def f1(self) -> float | None:
        return _ratio(2 * self.true_yes, self.false_yes + self.false_no)

    @property
    def macro_f1(self) -> float | None:
        negative = _ratio(2 * self.true_no, self.false_yes + self.false_no)
        return None if self.f1 is None or negative is None else (self.f1 + negative) / 2


def _ratio(right: int, wrong: int) -> float | None:
    return right / (right + wrong) if right + wrong else None
