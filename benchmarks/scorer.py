"""The scorer beside transformers' zero-shot pipeline, on the same model and pairs.

    python benchmarks/scorer.py DATA                     the default model, on the device that claimloop picks
    python benchmarks/scorer.py DATA --random-weights    its architecture, for a GPU host without the hub

DATA holds congress/*.json.gz (tweets) and labelled/warming/corpus.csv (news sentences).
The claim is the first in studies/congress.toml, beside DATA.
Exits with 1 if a target is missed.
"""

import argparse
import csv
import gzip
import json
import random
import re
import sys
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from claimloop.scoring.devices import numeric_mode, pick_device
from claimloop.scoring.engine import Scorer
from claimloop.scoring.entailment import Entailment

MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
ROUNDS = 2
FP32_TOLERANCE = 0.001
FP16_MATCHES_KEPT = 0.99


@dataclass(frozen=True)
class Trial:
    pairs: int
    batch_sizes: tuple[int, ...]
    target_speed_up: float
    target_rate: float


TRIALS = {
    "cpu": Trial(96, (1, 4, 8, 16, 32), target_speed_up=1.8, target_rate=0),
    "mps": Trial(512, (8, 16, 32, 64), target_speed_up=1.8, target_rate=0),
    "cuda": Trial(8192, (64, 128, 256, 512), target_speed_up=3, target_rate=10_000),
}


class Baseline:
    def __init__(self, folder: Path, device: str, mode: str, claim: str) -> None:
        self.claim = claim
        dtype = torch.float16 if mode == "fp16" else torch.float32
        self.pipeline = transformers.pipeline(
            "zero-shot-classification", str(folder), device=device, dtype=dtype
        )
        self._entailment = Entailment.find(self.pipeline.model.config, folder)
        # The pipeline returns probabilities, which saturate and would hide a difference.
        self._logits: list[torch.Tensor] = []
        self.pipeline.model.register_forward_hook(lambda _, __, output: self._logits.append(output.logits))

    def score(self, texts: list[str], batch_size: int) -> np.ndarray:
        self._logits.clear()
        self.pipeline(texts, [self.claim], hypothesis_template="{}", multi_label=True, batch_size=batch_size)
        return self._entailment.log_odds(torch.cat(self._logits)).cpu().numpy()


def read_texts(data: Path, count: int) -> dict[str, list[str]]:
    """Tweets lose their links and the tweets that they quote, as in a study."""
    tweets = [
        " ".join(re.sub(r"https?://\S+", "", post["text"].partition(" QT @")[0]).split())
        for file in sorted(data.glob("congress/*.json.gz"))
        for post in json.loads(gzip.decompress(file.read_bytes()))
        if not post["text"].startswith("RT @")
    ]
    with (data / "labelled/warming/corpus.csv").open(encoding="utf-8", newline="") as lines:
        news = [row["text"] for row in csv.DictReader(lines)]
    kinds = {
        "short tweets": {text for text in tweets if 0 < len(text) <= 140},
        "long tweets": {text for text in tweets if 140 < len(text) <= 400},
        "news sentences": set(news),
    }
    return {
        kind: random.Random(0).sample(sorted(texts), min(count, len(texts))) for kind, texts in kinds.items()
    }


def write_random_model(folder: Path, texts: list[str]) -> Path:
    """DeBERTa-v3-base untrained, with a vocabulary learned from the texts."""
    special = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    pieces = Tokenizer(models.BPE(unk_token="[UNK]"))
    pieces.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    pieces.train_from_iterator(
        texts, trainers.BpeTrainer(special_tokens=[*special.values()], show_progress=False)
    )
    pieces.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, model_max_length=512, **special)
    tokenizer.save_pretrained(folder)
    config = transformers.DebertaV2Config(
        hidden_size=768,
        num_hidden_layers=12,
        num_attention_heads=12,
        intermediate_size=3072,
        pooler_hidden_size=768,
        relative_attention=True,
        position_buckets=256,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        id2label={0: "entailment", 1: "not_entailment"},
        label2id={"entailment": 0, "not_entailment": 1},
    )
    torch.manual_seed(0)
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return folder


def timed(work: Callable[[], np.ndarray]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(texts: list[str], scorer: Scorer, baseline: Baseline, trial: Trial) -> tuple[int, float, float]:
    """The pipeline's best batch size, then each side's pairs a second in the best of alternating rounds."""
    pairs = [(text, baseline.claim) for text in texts]
    baseline.score(texts[: len(texts) // 8], trial.batch_sizes[0])
    seconds = {size: timed(partial(baseline.score, texts, size)) for size in trial.batch_sizes}
    best = min(seconds, key=seconds.__getitem__)
    rounds = [
        (timed(partial(scorer.score, pairs)), timed(partial(baseline.score, texts, best)))
        for _ in range(ROUNDS)
    ]
    ours, theirs = np.min(rounds, axis=0)
    return best, len(texts) / min(theirs, seconds[best]), len(texts) / ours


def matches_kept(scores: np.ndarray, reference: np.ndarray) -> float:
    """The share of the reference's top tenth that stays above its cut."""
    cut = np.quantile(reference, 0.9)
    return float(np.mean(scores[reference > cut] > cut))


def compare(
    folder: Path, claim: str, kinds: dict[str, list[str]], device: str, trial: Trial, trained: bool
) -> bool:
    mode = numeric_mode(device)
    scorer, baseline = Scorer(folder, device), Baseline(folder, device, mode, claim)
    exact = baseline if mode == "fp32" else Baseline(folder, device, "fp32", claim)
    print("| texts | pairs | tokens a pair | pipeline, pairs/s (batch) | scorer, pairs/s | speed-up ", end="")
    print("| largest difference | matches kept | targets |\n" + "| --- " * 9 + "|")
    all_met = True
    for kind, texts in kinds.items():
        scores = scorer.score([(text, claim) for text in texts])
        batch_size, theirs, ours = race(texts, scorer, baseline, trial)
        reference = exact.score(texts, batch_size)
        difference, kept = np.abs(scores - reference).max(), matches_kept(scores, reference)
        # Random weights give all pairs nearly one score, so their matches say nothing.
        agrees = difference <= FP32_TOLERANCE if mode == "fp32" else kept >= FP16_MATCHES_KEPT or not trained
        met = bool(agrees and ours >= max(trial.target_rate, trial.target_speed_up * theirs))
        all_met &= met
        tokens = np.mean([len(baseline.pipeline.tokenizer(text, claim).input_ids) for text in texts])
        print(
            f"| {kind} | {len(texts)} | {tokens:.0f} | {theirs:.1f} ({batch_size}) | {ours:.1f} "
            f"| {ours / theirs:.2f} | {difference:.6f} | {kept:.1%} | {'met' if met else 'missed'} |",
            flush=True,
        )
    return all_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--random-weights", action="store_true")
    parser.add_argument("--pairs", type=int, help="of each kind; the default depends on the device")
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    device = pick_device()
    trial = TRIALS[torch.device(device).type]
    kinds = read_texts(options.data, options.pairs or trial.pairs)
    study = tomllib.loads((options.data.parent / "studies" / "congress.toml").read_text(encoding="utf-8"))
    claim = next(iter(study["claims"].values()))["text"]
    hardware = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(
        f"{hardware}, {numeric_mode(device)}, {torch.get_num_threads()} threads, "
        f"torch {torch.__version__}, transformers {transformers.__version__}\n"
    )
    with TemporaryDirectory() as scratch:
        if options.random_weights:
            folder = write_random_model(Path(scratch), [text for texts in kinds.values() for text in texts])
        else:
            folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"]))
        sys.exit(0 if compare(folder, claim, kinds, device, trial, not options.random_weights) else 1)


if __name__ == "__main__":
    main()
