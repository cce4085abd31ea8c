"""From a classifier's logits to the score."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from claimloop.errors import ClaimloopError
from claimloop.scoring.loading import NLI_ADVICE


@dataclass(frozen=True)
class Entailment:
    """The class of entailment, and the class that it is weighed against."""

    yes: int
    no: int

    @classmethod
    def find(cls, config: Any, folder: Path) -> Self:
        names = {int(index): str(name).casefold() for index, name in config.id2label.items()}
        yes = [index for index, name in names.items() if name.startswith("entail")]
        no = [index for index in names if index not in yes]
        if len(no) > 1:
            no = [index for index in no if names[index].startswith("contradict")]
        if len(yes) != 1 or len(no) != 1:
            raise ClaimloopError(
                f"The model in {folder} has the classes {', '.join(names.values()):.120}, not 'entailment' "
                f"and its opposite. {NLI_ADVICE} If it is one, name them under id2label in config.json."
            )
        return cls(yes[0], no[0])

    def log_odds(self, logits: Tensor) -> Tensor:
        return logits[:, self.yes].float() - logits[:, self.no].float()
