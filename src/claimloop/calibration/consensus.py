"""From the log's entries to one verdict for each question."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Protocol, TypeVar

VALUES: dict[str, bool | None] = {"yes": True, "no": False, "unsure": None}


class Logged(Protocol):
    @property
    def coder(self) -> str: ...
    @property
    def value(self) -> str | None: ...
    @property
    def purpose(self) -> str: ...
    @property
    def doc_id(self) -> str | None: ...
    @property
    def start_char(self) -> int | None: ...
    @property
    def text_hash(self) -> int | None: ...
    @property
    def supersedes(self) -> str | None: ...
    @property
    def request_id(self) -> str: ...


Entry = TypeVar("Entry", bound=Logged)
Key = TypeVar("Key", bound=Hashable)


def standing(entries: Sequence[Entry]) -> list[Entry]:
    """The answers in force: not undone, and each coder's last word on a question for one purpose."""
    superseded = {entry.supersedes for entry in entries}
    latest = {
        (entry.coder, entry.purpose, entry.doc_id, entry.start_char, entry.text_hash): entry
        for entry in entries
        if entry.value is not None and entry.request_id not in superseded
    }
    return list(latest.values())


def verdicts(answers: Iterable[Entry], question: Callable[[Entry], Key | None]) -> dict[Key, bool | None]:
    """The team's answer to each question, in the order first answered.

    An adjudication settles a question. Until there is one the majority of yes and no decides, and a tie
    counts as unsure. Answers for which `question` gives None are left out.
    """
    votes: dict[Key, dict[str, bool | None]] = defaultdict(dict)
    settled: dict[Key, bool | None] = {}
    for answer in answers:
        key = question(answer)
        if key is not None and answer.value is not None:
            if answer.purpose == "calibration":
                votes[key][answer.coder] = VALUES[answer.value]
            elif answer.purpose == "adjudication":
                settled[key] = VALUES[answer.value]
    tallies = {key: Counter(by_coder.values()) for key, by_coder in votes.items()}
    return {key: None if n[True] == n[False] else n[True] > n[False] for key, n in tallies.items()} | settled
