import json

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from claimloop.errors import ClaimloopError
from claimloop.scoring.embedder import Embedder
from claimloop.scoring.linear import has_onednn


@pytest.fixture(scope="module")
def embedder(embedding_folder):
    return Embedder(embedding_folder, "cpu")


@torch.no_grad()
def plain_vectors(folder, texts, pool=lambda states: states.mean(0)):
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    pooled = [
        pool(model(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state[0]) for text in texts
    ]
    return torch.nn.functional.normalize(torch.stack(pooled)).numpy()


def write_json(file, contents):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(contents))


def test_the_default_model_embeds_as_transformers_does(embedder, embedding_folder, texts):
    assert embedder.embed(texts) == pytest.approx(plain_vectors(embedding_folder, texts), abs=1e-5)
    assert embedder.embed([]).shape == (0, 384)


@pytest.mark.skipif(not has_onednn(), reason="equal bits are promised on x86 only")
def test_a_vector_does_not_depend_on_its_batch(embedder, texts):
    assert embedder.embed(texts * 2).tolist() == [embedder.embed([text])[0].tolist() for text in texts] * 2


def test_the_end_of_a_long_text_counts(embedder):
    river, taxes = "The river flows past the old mill. " * 40, "Our taxes are far too high. " * 40
    start, whole, end = embedder.embed([river, river + taxes, taxes])
    assert np.linalg.norm(whole) == pytest.approx(1)
    assert min(whole @ start, whole @ end) > start @ end + 0.3


@pytest.mark.parametrize(
    ("name", "config", "pool"),
    [
        ("distilbert", {}, lambda states: states.mean(0)),
        (
            "bert",
            {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
            lambda states: states[0],
        ),
        ("bert", {"pooling_mode": "lasttoken"}, lambda states: states[-1]),
        (
            "deberta-v3",
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_max_tokens": True},
            lambda states: torch.cat([states.amax(0), states.sum(0) / len(states) ** 0.5]),
        ),
    ],
)
def test_the_folder_says_how_to_pool(tiny_model, texts, pad_like_a_gpu, name, config, pool):
    folder = tiny_model(name)
    write_json(folder / "1_Pooling/config.json", config)
    pad_like_a_gpu()
    assert Embedder(folder, "cpu").embed(texts) == pytest.approx(plain_vectors(folder, texts, pool), abs=1e-5)


def test_a_step_that_would_be_skipped_is_refused(tiny_model):
    folder = tiny_model("bert")
    write_json(folder / "modules.json", [{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}])
    with pytest.raises(ClaimloopError, match=r"Dense.*Set 'embedding'"):
        Embedder(folder, "cpu")
