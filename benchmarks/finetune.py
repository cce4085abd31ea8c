"""Does fine-tuning rank unseen texts better?

    python benchmarks/finetune.py STUDY

STUDY holds study.toml, corpus.csv (id, text) and gold.csv (id, claim, answer).
"""

import argparse
import csv
import random
import time
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import snapshot_download
from sklearn.metrics import average_precision_score, roc_auc_score

from claimloop.scoring.engine import Scorer
from claimloop.scoring.finetune import finetune
from claimloop.settings import ENGLISH_MODEL

Example = tuple[str, str, bool]


def read_rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def read_examples(study: Path) -> list[Example]:
    claims = tomllib.loads((study / "study.toml").read_text(encoding="utf-8"))["claims"]
    texts = {row["id"]: row["text"] for row in read_rows(study / "corpus.csv")}
    return [
        (texts[row["id"]], claims[row["claim"]]["text"], row["answer"] == "yes")
        for row in read_rows(study / "gold.csv")
    ]


def ranking(model: Path, examples: list[Example]) -> str:
    scores = Scorer(model).score([(text, claim) for text, claim, _ in examples])
    truth = [yes for _, _, yes in examples]
    auc, precision = roc_auc_score(truth, scores), average_precision_score(truth, scores)
    return f"AUC {auc:.3f}, average precision {precision:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("--labels", type=int, default=300, help="how many to train on")
    parser.add_argument("--held-out", type=int, default=600, help="how many to test on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    examples = read_examples(options.study)
    random.Random(options.seed).shuffle(examples)
    train = examples[: options.labels]
    seen = {text for text, _, _ in train}
    held_out = [example for example in examples if example[0] not in seen][: options.held_out]
    for name, part in (("training", train), ("held out", held_out)):
        print(f"{name}: {len(part)} labels, {sum(yes for _, _, yes in part)} yes")

    base = Path(snapshot_download(ENGLISH_MODEL, allow_patterns=["*.json", "*.safetensors"]))
    print("before:", ranking(base, held_out), flush=True)
    with TemporaryDirectory() as scratch:
        started = time.perf_counter()
        finetune(base, train, Path(scratch), seed=options.seed)
        print(f"fine-tuning took {time.perf_counter() - started:.0f} s")
        print("after: ", ranking(Path(scratch), held_out))


if __name__ == "__main__":
    main()
