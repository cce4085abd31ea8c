from pathlib import Path

import pytest
import torch
from huggingface_hub import snapshot_download
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from claimloop.scoring import runner
from claimloop.scoring.engine import Scorer
from claimloop.settings import ENGLISH_EMBEDDING, ENGLISH_MODEL

SMALL_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
LAYERS = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
DEBERTA = LAYERS | {
    "model_type": "deberta-v2",
    "pooler_hidden_size": 32,
    "relative_attention": True,
    "position_buckets": 16,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}
ARCHITECTURES = {
    "deberta-v3": DEBERTA,
    "deberta-without-buckets": DEBERTA | {"position_buckets": -1, "max_relative_positions": 12},
    "deberta-with-convolution": DEBERTA | {"conv_kernel_size": 3},
    "bert": LAYERS | {"model_type": "bert"},
    "roberta": LAYERS | {"model_type": "roberta", "type_vocab_size": 1},
    "xlm-roberta": LAYERS | {"model_type": "xlm-roberta"},
    "electra": LAYERS | {"model_type": "electra", "embedding_size": 16},
    "distilbert": {"model_type": "distilbert", "dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "bart": {"model_type": "bart", "d_model": 32, "init_std": 0.2}
    | {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 64))
    },
}


def download(name):
    patterns = ["*.json", "model.safetensors", "merges.txt", "vocab.txt"]
    return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["onnx/*", "openvino/*"]))


@pytest.fixture(scope="session")
def small_nli_folder():
    return download(SMALL_MODEL)


@pytest.fixture(scope="session")
def default_nli_folder():
    return download(ENGLISH_MODEL)


@pytest.fixture(scope="session")
def embedding_folder():
    return download(ENGLISH_EMBEDDING)


@pytest.fixture(scope="session")
def small_scorer(small_nli_folder):
    return Scorer(small_nli_folder, "cpu")


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return request.param


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, embedding_folder):
    """Writes a classifier with random weights and 64 positions, and gives its folder."""
    tokenizer = AutoTokenizer.from_pretrained(embedding_folder)

    def write(architecture="deberta-v3", classes=("neutral", "entailment", "contradiction")):
        config = AutoConfig.for_model(
            **ARCHITECTURES[architecture],
            vocab_size=len(tokenizer),
            max_position_embeddings=64,
            pad_token_id=tokenizer.pad_token_id,
            eos_token_id=tokenizer.sep_token_id,
            id2label=dict(enumerate(classes)),
            initializer_range=0.2,
        )
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(config)
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.normal_(parameter, std=0.1)
        folder = tmp_path_factory.mktemp(architecture)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return write


@pytest.fixture
def pad_like_a_gpu(monkeypatch):
    """Call it to have models loaded from then on read padded batches."""
    return lambda: monkeypatch.setitem(runner.PACES, "cpu", runner.Pace(chunk=5, tokens=160, padded=True))


@pytest.fixture(scope="session")
def texts():
    return [
        "Taxes are far too high.",
        "The council raised taxes again, and families cannot pay them.",
        "",
        "Rain.",
        "Rents are far too low.",
        "Our new library opens on Monday with a reading for children, a tour of the archive and free coffee "
        "for all who bring a book that they would like to give away to a neighbour.",
        "Die Steuern sind zu hoch \N{ANGRY FACE}",
        "Nobody I know thinks that taxes are too high.",
    ]
