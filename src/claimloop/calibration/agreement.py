"""How far coders agree on yes and no. An unsure answer counts as missing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Agreement:
    """Each figure is None where the answers leave it undefined."""

    questions: int  # with a yes or no from at least two coders
    disagreements: int
    alpha: float | None  # Krippendorff's, nominal
    raw: float | None  # the chance that another coder repeats an answer
    positive: float | None  # the chance that another coder repeats a yes


def agreement(questions: Iterable[Iterable[bool | None]]) -> Agreement:
    """All three figures come from Krippendorff's coincidences, so any coder may skip any question."""
    tallies = [(n[True], n[False]) for n in map(Counter, questions) if n[True] + n[False] > 1]
    if not tallies:
        return Agreement(0, 0, None, None, None)
    yes, no = np.array(tallies).T
    mixed = float((yes * no / (yes + no - 1)).sum())
    all_yes, all_no = int(yes.sum()), int(no.sum())
    return Agreement(
        questions=len(tallies),
        disagreements=int(np.count_nonzero(yes * no)),
        alpha=1 - (all_yes + all_no - 1) * mixed / (all_yes * all_no) if all_yes and all_no else None,
        raw=1 - 2 * mixed / (all_yes + all_no),
        positive=1 - mixed / all_yes if all_yes else None,
    )
