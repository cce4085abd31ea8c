"""What can go wrong around an audit. Each scenario spoils a study whose true labels are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from calibration_data import Case

from claimloop.calibration.fitting import fit, next_question
from claimloop.calibration.pool import Answers, Floats, Mask
from claimloop.calibration.rule import Rule

CALIBRATION_ANSWERS = 20
Random = np.random.Generator


@dataclass(frozen=True)
class World:
    """An entry for each document."""

    gold: Mask
    match: Mask
    value: Floats  # NaN when unread
    score: Floats  # the model's own
    late: Mask  # in the second of two periods
    unsure: Mask
    arrived: Mask  # after the first draw, so in a top-up
    deleted: Mask  # after the draws
    at_draw: tuple[Mask, Floats] | None = None  # the matches and values then, if they have changed since


def learned_world(case: Case, seed: int, random: Random) -> World:
    """The study after a calibration. Its two periods are made up: the claim grows in the second."""
    trial = case.draw(seed)
    answers: Answers = {}
    askable = np.ones(len(trial.pool.weight), bool)
    for _ in range(CALIBRATION_ANSWERS):
        if (item := next_question("learned", trial.pool, answers, askable)) is not None:
            answers[item] = bool(trial.coders["gold"][item])
    rule = fit("learned", trial.pool, answers).rule
    value, score = (case.units.item_max(own.values(case.units)) for own in (rule, Rule("learned")))
    late = random.random(len(value)) < np.where(case.gold, 0.65, 0.45)
    none = np.zeros(len(value), bool)
    return World(case.gold, value >= rule.threshold, value, score, late, none, none, none)


def uncalibrated(world: World, _: Random) -> World:
    return replace(world, match=world.score >= 0.5, value=world.score)


def useless(world: World, random: Random) -> World:
    order = random.permutation(len(world.gold))
    return replace(world, match=world.match[order], value=world.value[order])


def _some(among: Mask, part: float, random: Random) -> Mask:
    picked = random.choice(np.flatnonzero(among), round(part * among.sum()), replace=False)
    return np.isin(np.arange(len(among)), picked)


def _sunk(world: World, hidden: Mask, random: Random) -> World:
    """The hidden documents get values from the lowest fifth."""
    low = np.quantile(world.value, random.random(len(hidden)) / 5)
    return replace(world, match=world.match & ~hidden, value=np.where(hidden, low, world.value))


def lowest(part: float) -> Callable[[World, Random], World]:
    return lambda world, random: _sunk(world, _some(world.gold, part, random), random)


def screened(part: float) -> Callable[[World, Random], World]:
    """The screen reads the matches and the best fifth, but not `part` of the positives."""

    def scenario(world: World, random: Random) -> World:
        read = (world.match | (world.value > np.quantile(world.value, 0.8))) & ~_some(
            world.gold, part, random
        )
        return replace(world, match=world.match & read, value=np.where(read, world.value, np.nan))

    return scenario


def drifting(world: World, random: Random) -> World:
    """In the second period the model misses half of the positives, and more negatives look like the claim."""
    world = _sunk(world, _some(world.gold & world.late, 0.5, random), random)
    false = _some(~world.gold & world.late, world.gold.mean() / 4, random)
    return replace(world, match=world.match | false, value=np.where(false, 1, world.value))


def refreshed(world: World, random: Random) -> World:
    """The second period arrives later and is topped up. Then documents are deleted, positives most."""
    deleted = random.random(len(world.gold)) < np.where(world.gold, 0.3, 0.1)
    return replace(world, arrived=world.late, deleted=deleted)


def recalibrated(world: World, _: Random) -> World:
    return replace(world, at_draw=(world.score >= 0.5, world.score))


def unsure(world: World, random: Random) -> World:
    return replace(world, unsure=random.random(len(world.gold)) < np.where(world.gold, 0.15, 0.005))


SCENARIOS: dict[str, Callable[[World, Random], World]] = {
    "calibrated": lambda world, _: world,
    "uncalibrated": uncalibrated,
    "useless model": useless,
    "1/3 among the lowest": lowest(1 / 3),
    "1/2 among the lowest": lowest(1 / 2),
    "1/3 behind the screen": screened(1 / 3),
    "1/2 behind the screen": screened(1 / 2),
    "drifting errors": drifting,
    "refreshed corpus": refreshed,
    "recalibrated": recalibrated,
    "unsure answers": unsure,
}
