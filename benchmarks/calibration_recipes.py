"""The ways from a coder to matches that the benchmark compares. Each gives an outcome for each budget."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from calibration_data import Trial
from sklearn.linear_model import LogisticRegression

from claimloop.calibration.fitting import fit, next_question
from claimloop.calibration.pool import Answers, Mask
from claimloop.settings import Method

BUDGETS = (20, 50)


@dataclass(frozen=True, eq=False)
class Outcome:
    asked: list[int]
    matches: Mask
    band: tuple[int, int] | None = None
    state: str | None = None


def ours(method: Method, trial: Trial, coder: Mask) -> Iterator[Outcome]:
    """As `claimloop calibrate` asks: up to the budget, unless the claim is calibrated and settled before."""
    pool, askable = trial.pool, np.ones(len(coder), dtype=bool)
    answers: Answers = {}
    found = fit(method, pool, answers)
    for budget in BUDGETS:
        while len(answers) < budget and not (found.settled and found.state == "calibrated"):
            item = next_question(method, pool, answers, askable)
            assert item is not None
            answers[item] = bool(coder[item])
            found = fit(method, pool, answers)
        rule = found.rule
        values = pool.units.item_max(rule.values(pool.units))
        band = int((values >= rule.threshold_high).sum()), int((values >= rule.threshold_low).sum())
        yield Outcome(list(answers), values >= rule.threshold, band, found.state)


def cut_at_half(trial: Trial, coder: Mask) -> Iterator[Outcome]:
    for _ in BUDGETS:
        yield Outcome([], trial.pool.units.item_max(trial.pool.units.logit) >= 0)


def embeddings_alone(trial: Trial, coder: Mask) -> Iterator[Outcome]:
    """SetFit without its fine-tuning: a balanced logistic regression on the labels of random documents."""
    embedding = trial.pool.units.item_mean(trial.pool.units.embedding)
    for budget in BUDGETS:
        asked = trial.shuffled[:budget]
        if len(set(coder[asked])) == 1:
            matches = np.full(len(coder), coder[asked[0]])
        else:
            model = LogisticRegression(class_weight="balanced").fit(embedding[asked], coder[asked])
            matches = model.predict(embedding)
        yield Outcome(asked.tolist(), matches)


def paper(trial: Trial, coder: Mask) -> Iterator[Outcome]:
    """BART's scores, searched as the authors' code does it: on a grid of 0.01, with its early stops."""
    scores, grid, belief = trial.bart, np.arange(100) / 100, np.full(100, 0.01)
    asked: list[int] = []
    for budget in BUDGETS:
        while True:
            low, median, high = grid[np.searchsorted(np.cumsum(belief), [0.025, 0.5, 0.975])]
            distance = np.abs(scores - median)
            distance[asked] = np.inf
            item = int(np.argmin(distance))
            below = grid < scores[item]
            mass = belief[below].sum()
            if len(asked) == budget or median in grid[[0, -1]] or not 0.3 <= mass <= 0.7:
                break
            wanted = 0.7 if coder[item] else 0.3
            belief = belief * np.where(below, wanted / mass, (1 - wanted) / (1 - mass))
            asked.append(item)
        yield Outcome(
            list(asked), scores >= median, (int((scores >= high).sum()), int((scores >= low).sum()))
        )


RECIPES: dict[str, Callable[[Trial, Mask], Iterator[Outcome]]] = {
    "cut at 0.5": cut_at_half,
    "embeddings alone": embeddings_alone,
    "paper's recipe": paper,
    "bisection": partial(ours, "bisection"),
    "learned": partial(ours, "learned"),
}
