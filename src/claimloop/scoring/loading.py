"""Reading and writing a model folder, without the network and without output on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)
from transformers.utils import logging

from claimloop.errors import ClaimloopError

NLI_ADVICE = (
    "Set 'model' under [scoring] to a model trained for natural language inference (NLI), "
    "or remove that line to use the default."
)
EMBEDDING_ADVICE = (
    "Set 'embedding' under [scoring] to a sentence-transformers model, "
    "or remove that line to use the default."
)
TAGGER_ADVICE = (
    "Set 'model' under [statements] to a named-entity model, or remove that line to use the default."
)
LANGUAGE_ADVICE = "Name a chat model ('Instruct'), or a sequence-to-sequence one, as the language model."

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def quiet() -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_classifier(folder: Path) -> tuple[Any, Any]:
    """A sequence classifier in fp32, and its tokenizer."""
    model, tokenizer, missing = _load(folder, AutoModelForSequenceClassification, NLI_ADVICE)
    if missing:
        raise ClaimloopError(f"The model in {folder} is not a trained classifier. {NLI_ADVICE}")
    return model, tokenizer


def load_encoder(folder: Path) -> tuple[Any, Any]:
    """A model without a head in fp32, and its tokenizer."""
    model, tokenizer, missing = _load(folder, AutoModel, EMBEDDING_ADVICE)
    if model.config.is_encoder_decoder or any(not name.startswith("pooler.") for name in missing):
        raise ClaimloopError(f"The model in {folder} is not a trained text encoder. {EMBEDDING_ADVICE}")
    return model, tokenizer


def load_tagger(folder: Path) -> tuple[Any, Any]:
    """A token classifier in fp32, and its tokenizer."""
    model, tokenizer, missing = _load(folder, AutoModelForTokenClassification, TAGGER_ADVICE)
    if missing:
        raise ClaimloopError(f"The model in {folder} is not trained to find names. {TAGGER_ADVICE}")
    return model, tokenizer


def load_generator(folder: Path, dtype: torch.dtype) -> tuple[Any, Any]:
    """A causal or a sequence-to-sequence language model, and its tokenizer."""
    kind: Any = AutoModelForCausalLM
    with suppress(Exception):  # `_load` explains what is wrong with it
        if AutoConfig.from_pretrained(folder, **_LOCAL).is_encoder_decoder:
            kind = AutoModelForSeq2SeqLM
    model, tokenizer, missing = _load(folder, kind, LANGUAGE_ADVICE, dtype)
    if missing:
        raise ClaimloopError(f"The model in {folder} is not a trained language model. {LANGUAGE_ADVICE}")
    return model, tokenizer


def save(model: Any, tokenizer: Any, folder: Path) -> None:
    with quiet():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def _load(
    folder: Path, kind: Any, advice: str, dtype: torch.dtype = torch.float32
) -> tuple[Any, Any, set[str]]:
    if not (folder / "config.json").is_file():
        raise ClaimloopError(f"{folder} is not a model folder: it has no config.json. {advice}")
    try:
        with quiet():
            model, report = kind.from_pretrained(folder, dtype=dtype, output_loading_info=True, **_LOCAL)
            tokenizer = AutoTokenizer.from_pretrained(folder, **_LOCAL)
    except Exception as error:  # Damaged files raise many types; tokenizers raises a bare Exception.
        reason = str(error).strip().partition("\n")[0][:200]
        raise ClaimloopError(f"The model in {folder} cannot be read ({reason}). {advice}") from error
    # Given no vocabulary, transformers makes up a tokenizer to which every word is unknown.
    if len(tokenizer) <= 2 * len(tokenizer.all_special_ids):
        raise ClaimloopError(f"The model in {folder} has no tokenizer. Add its tokenizer.json to the folder.")
    return model.eval(), tokenizer, set(report["missing_keys"])
