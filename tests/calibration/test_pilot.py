import numpy as np
import pytest

from claimloop.calibration.pilot import PILOT_UNITS, RANDOM_UNITS, draw_pilot


@pytest.mark.parametrize("size", [0, 1, 1500])
def test_a_small_corpus_is_taken_whole(size):
    lottery, cosine = np.random.default_rng(0).random((2, size))
    assert draw_pilot(lottery, cosine).tolist() == [1] * size


@pytest.mark.parametrize("size", [1501, 3000, 200_000])
def test_the_pilot_keeps_its_size_and_stands_for_the_corpus(size):
    lottery, cosine = np.random.default_rng(0).random((2, size))
    weight = draw_pilot(lottery, cosine)
    assert (weight > 0).sum() == pytest.approx(PILOT_UNITS, rel=0.08)
    assert weight.sum() == pytest.approx(size, rel=0.12)
    assert weight[cosine > 0.99].sum() == pytest.approx((cosine > 0.99).sum(), rel=0.25)
    assert (weight[np.argsort(-cosine)[:100]] == 1).all()


def test_every_claim_gets_the_same_random_part():
    lottery, *cosines = np.random.default_rng(0).random((3, 50_000))
    for cosine in cosines:
        assert draw_pilot(lottery, cosine)[lottery < RANDOM_UNITS / len(lottery)].all()


def test_long_documents_make_a_pilot_of_fewer_items():
    lottery, cosine = np.random.default_rng(0).random((2, 5000))
    assert (draw_pilot(lottery, cosine, 4) > 0).sum() == pytest.approx(PILOT_UNITS / 4, rel=0.15)
