import numpy as np
import pytest

from claimloop.calibration.fitting import next_question
from claimloop.calibration.pool import Pool, Units


def _synthetic(size=600, prevalence=0.3, seed=0, units_per_item=1, languages=("en",), width=32):
    """A pool and its true labels. The score is biased low, and the embedding knows part of what it misses."""
    random = np.random.default_rng(seed)
    truth = random.random(size) < prevalence
    item = np.repeat(np.arange(size), units_per_item)
    says = truth[item] & (np.arange(len(item)) % units_per_item == 0)
    embedding = random.normal(size=(len(item), width))
    embedding[:, 0] += 2 * says
    embedding /= np.linalg.norm(embedding, axis=1, keepdims=True)
    logit = random.normal(-7, 0.8, len(item)) + says * random.gamma(4, 1.5, len(item))
    embedding = embedding.astype(np.float32)
    units = Units(logit.astype(np.float32), embedding[:, 0], embedding, item)
    level = "passage" if units_per_item == 1 else "document"
    return Pool(units, level, np.ones(size), random.random(size) * 1e7, random.choice(languages, size)), truth


def _interview(method, pool, coder, budget=20, askable=None):
    askable = np.ones(len(pool.weight), dtype=bool) if askable is None else askable
    answers = {}
    while len(answers) < budget and (item := next_question(method, pool, answers, askable)) is not None:
        answer = coder(item)
        answers[item] = None if answer is None else bool(answer)
    return answers


@pytest.fixture
def synthetic():
    return _synthetic


@pytest.fixture
def interview():
    return _interview


@pytest.fixture(params=["learned", "bisection"])
def method(request):
    return request.param
