import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer, XLNetConfig

from claimloop.errors import ClaimloopError
from claimloop.scoring import forward, linear
from claimloop.scoring.engine import Scorer

CLAIM = "Taxes are too high."
needs_onednn = pytest.mark.skipif(not linear.has_onednn(), reason="equal bits are promised on x86 only")


@pytest.fixture
def pairs(texts):
    return [(text, claim) for text in texts for claim in (CLAIM, "Books, old and new, matter.")]


@torch.no_grad()
def plain_scores(folder, pairs, yes=1, no=2):
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    types = model.config.model_type in ("bert", "electra", "xlm-roberta", "xlnet")
    inputs = [
        tokenizer([text], [claim], return_token_type_ids=types, return_tensors="pt") for text, claim in pairs
    ]
    logits = torch.cat([model(**one).logits for one in inputs])
    return (logits[:, yes] - logits[:, no]).numpy()


def test_each_architecture_scores_as_transformers_does(tiny_model, architecture, pairs, pad_like_a_gpu):
    folder = tiny_model(architecture)
    expected = plain_scores(folder, pairs)
    assert expected.std() > 0.01
    assert Scorer(folder, "cpu").score(pairs) == pytest.approx(expected, abs=1e-4)
    pad_like_a_gpu()
    assert Scorer(folder, "cpu").score(pairs) == pytest.approx(expected, abs=1e-4)


def test_the_default_model_scores_as_transformers_does(default_nli_folder, texts):
    # The last pair is long enough for distances that share a bucket.
    pairs = [(text, CLAIM) for text in (*texts[:2], " ".join(texts * 2))]
    scorer = Scorer(default_nli_folder, "cpu")
    assert scorer.score(pairs) == pytest.approx(plain_scores(default_nli_folder, pairs, 0, 1), abs=1e-3)


def test_scores_are_the_same_without_onednn(tiny_model, pairs, monkeypatch):
    monkeypatch.setattr(linear, "has_onednn", lambda: False)
    folder = tiny_model()
    assert Scorer(folder, "cpu").score(pairs) == pytest.approx(plain_scores(folder, pairs), abs=1e-4)


def test_half_precision_stays_near_full_precision(tiny_model, pairs, monkeypatch, pad_like_a_gpu):
    monkeypatch.setattr(forward, "numeric_mode", lambda device: "fp16")
    pad_like_a_gpu()
    folder = tiny_model()
    scores = Scorer(folder, "cpu").score(pairs)
    assert scores.dtype == np.float32
    assert 1e-5 < np.abs(scores - plain_scores(folder, pairs)).max() < 0.05


def test_a_text_that_makes_the_claim_scores_highest(small_scorer):
    texts = ["Our taxes are far too high.", "The library opens on Monday.", "Taxes are much too low."]
    makes, unrelated, denies = small_scorer.score([(text, CLAIM) for text in texts])
    assert makes > 0 > denies
    assert makes > unrelated


@needs_onednn
def test_a_score_does_not_depend_on_its_batch(small_scorer, pairs):
    assert small_scorer.score(pairs).tolist() == [small_scorer.score([pair])[0] for pair in pairs]


@needs_onednn
@pytest.mark.parametrize("name", ["deberta-v3", "bart"])
def test_scoring_in_pieces_equals_scoring_at_once(tiny_model, name, pairs, texts):
    scorer = Scorer(tiny_model(name), "cpu")
    pairs = [*pairs, (" ".join(texts * 30), CLAIM)]
    assert scorer.score(pairs * 3).tolist() == [scorer.score([pair])[0] for pair in pairs] * 3


def test_a_long_text_gets_the_score_of_its_best_window(tiny_model):
    folder = tiny_model()
    room = 64 - 8  # The claim and the special tokens.
    words = ["rain"] * 20 + [str(number) for number in range(room)]
    texts = [way[cut:] + way[:cut] for way in (words, words[::-1]) for cut in range(0, 70, 10)]
    first = plain_scores(folder, [(" ".join(words[:room]), CLAIM) for words in texts])
    last = plain_scores(folder, [(" ".join(words[-room:]), CLAIM) for words in texts])
    scores = Scorer(folder, "cpu").score([(" ".join(words), CLAIM) for words in texts])
    assert set(first > last) == {True, False}
    assert scores == pytest.approx(np.maximum(first, last), abs=1e-4)


def test_a_model_that_reads_its_last_token_is_not_padded(tiny_model, pairs, pad_like_a_gpu):
    folder = tiny_model()
    AutoTokenizer.from_pretrained(folder, padding_side="left").save_pretrained(folder)
    config = XLNetConfig(vocab_size=30522, d_model=32, n_layer=1, n_head=2, d_inner=32, initializer_range=0.2)
    config.id2label = {0: "neutral", 1: "entailment", 2: "contradiction"}
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    pad_like_a_gpu()
    assert Scorer(folder, "cpu").score(pairs) == pytest.approx(plain_scores(folder, pairs), abs=1e-4)


def test_no_pairs_give_no_scores(small_scorer):
    assert small_scorer.score([]).shape == (0,)
    assert list(small_scorer.stream([])) == []


@pytest.mark.parametrize(
    ("classes", "yes", "no"),
    [(("not_entailment", "entailment"), 1, 0), (("ENTAILMENT", "NEUTRAL", "CONTRADICTION"), 0, 2)],
)
def test_classes_are_found_by_name(tiny_model, pairs, classes, yes, no):
    folder = tiny_model(classes=classes)
    assert Scorer(folder, "cpu").score(pairs) == pytest.approx(plain_scores(folder, pairs, yes, no), abs=1e-4)


def test_a_classifier_for_something_else_is_refused(tiny_model):
    with pytest.raises(ClaimloopError, match=r"negative, positive.*Set 'model'"):
        Scorer(tiny_model(classes=("negative", "positive")), "cpu")


def test_a_model_without_a_head_is_refused(embedding_folder):
    with pytest.raises(ClaimloopError, match="not a trained classifier"):
        Scorer(embedding_folder, "cpu")


@pytest.mark.parametrize(
    ("lost", "message"),
    [("config.json", "no config.json"), ("model.safetensors", "cannot be read"), ("tokenizer*", "tokenizer")],
)
def test_an_incomplete_folder_is_named(tiny_model, lost, message):
    folder = tiny_model()
    for file in folder.glob(lost):
        file.unlink()
    with pytest.raises(ClaimloopError, match=message) as error:
        Scorer(folder, "cpu")
    assert str(folder) in str(error.value)


def test_code_in_a_model_folder_is_not_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ClaimloopError, match="cannot be read"):
        Scorer(tmp_path, "cpu")
    assert not (tmp_path / "ran").exists()


def test_a_result_that_is_not_finite_is_never_returned(tiny_model, pairs):
    file = tiny_model() / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(file).items()}
    weights["classifier.bias"][1] = torch.nan
    save_file(weights, file, {"format": "pt"})
    with pytest.raises(ClaimloopError, match="not finite"):
        Scorer(file.parent, "cpu").score(pairs)


def test_scoring_prints_nothing_and_imports_none_of_the_pipeline(tiny_model):
    script = """
import sys, pathlib
import claimloop.scoring.devices
assert "transformers" not in sys.modules
from claimloop.scoring.engine import Scorer
Scorer(pathlib.Path(sys.argv[1]), "cpu").score([("word " * 600, "A claim.")])
assert not {"dagster", "duckdb", "polars", "spacy"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script, tiny_model()], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
