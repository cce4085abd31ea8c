import numpy as np
import pytest

from claimloop.adapters import progress


@pytest.mark.parametrize("seed", range(10))
def test_progress_counts_every_read_however_wrong_the_guesses(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "_NOTE_SECONDS", -1)
    luck, note, done = np.random.default_rng(seed), tmp_path / "progress.json", 0
    guesses = luck.choice([0, 5, 40, 1000], 4).tolist()
    with progress.progress("Screening", sum(guesses), note) as meter:
        for guess in guesses:
            with meter.guessed(guess) as advance:
                for amount in luck.integers(1, 17, luck.integers(8)).tolist():
                    advance(amount)
                    done += amount
                    shown = progress.read_progress(note)
                    assert shown["done"] == done < shown["total"]
        meter(0)
        assert progress.read_progress(note)["total"] == done
