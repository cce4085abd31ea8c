import numpy as np
import pytest
from safetensors.torch import load_file

from claimloop.errors import ClaimloopError
from claimloop.scoring.engine import Scorer
from claimloop.scoring.finetune import finetune

CLAIM = "It is a blicket."
ANIMALS = ["dog", "cat", "horse", "sheep", "rabbit", "goat", "fox", "cow"]
TOOLS = ["hammer", "drill", "spoon", "ladder", "shovel", "brush", "wrench", "bucket"]


def examples(animals=ANIMALS, tools=TOOLS):
    return [(f"I saw a {word}.", CLAIM, word in animals) for word in (*animals, *tools)]


def scores(folder, labelled):
    return Scorer(folder, "cpu").score([(text, claim) for text, claim, _ in labelled])


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("CLAIMLOOP_DEVICE", "cpu")


def test_the_tuned_model_ranks_unseen_texts_by_the_labels(small_nli_folder, small_scorer, tmp_path):
    steps = []
    out = tmp_path / "models" / "tuned"
    finetune(
        small_nli_folder, examples(ANIMALS[:4]), out, epochs=10, progress=lambda *step: steps.append(step)
    )
    unseen = examples(ANIMALS[4:], ["chisel", "knife", "broom", "rake"])
    before = small_scorer.score([(text, claim) for text, claim, _ in unseen])
    after = scores(out, unseen)
    assert after[:4].mean() - after[4:].mean() > max(0, before[:4].mean() - before[4:].mean()) + 1
    assert steps == [(done, 15) for done in range(16)]
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("name", ["deberta-v3", "bert", "bart"])
def test_only_the_top_of_the_model_changes(tiny_model, name, tmp_path):
    base = tiny_model(name)
    finetune(base, [*examples(), ("A long text. " * 50, CLAIM, False)], tmp_path, epochs=1)
    before, after = (load_file(folder / "model.safetensors") for folder in (base, tmp_path))
    changed = [key for key in before if not before[key].equal(after[key])]
    assert any(".layer" in key for key in changed)
    assert not any("embed" in key or ".0." in key for key in changed)


def test_the_seed_fixes_the_model(tiny_model, tmp_path):
    base = tiny_model()
    for name, seed in (("first", 0), ("again", 0), ("other", 1)):
        finetune(base, examples(), tmp_path / name, epochs=1, seed=seed)
    first, again, other = (scores(tmp_path / name, examples()) for name in ("first", "again", "other"))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_interrupted_run_leaves_nothing(tiny_model, tmp_path):
    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finetune(tiny_model(), examples(), tmp_path / "tuned", epochs=1, progress=interrupt)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("out", "message"), [(".", "already exists"), ("notes.txt/tuned", "Cannot write")])
def test_files_in_the_way_are_left_alone(small_nli_folder, tmp_path, out, message):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ClaimloopError, match=message):
        finetune(small_nli_folder, examples(), tmp_path / out)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_labels_of_one_kind_are_refused(small_nli_folder, tmp_path):
    with pytest.raises(ClaimloopError, match="0 yes and 8 no"):
        finetune(small_nli_folder, examples(animals=[]), tmp_path)
