"""From the log's entries to one verdict for each question."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import ceil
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
    """The answers in force: not undone, and each coder's last word on a question for one purpose.

    An adjudication speaks for the team, so only the last one stands, whoever gave it.
    """
    superseded = {entry.supersedes for entry in entries}
    latest = {}
    for entry in entries:
        if entry.value is not None and entry.request_id not in superseded:
            voice = None if entry.purpose == "adjudication" else entry.coder
            latest[voice, entry.purpose, entry.doc_id, entry.start_char, entry.text_hash] = entry
    return list(latest.values())


def votes(
    answers: Iterable[Entry], question: Callable[[Entry], Key | None], purpose: str
) -> dict[Key, dict[str, bool | None]]:
    """Each coder's answer to each question, in the order first answered.

    Answers for which `question` gives None are left out.
    """
    found: dict[Key, dict[str, bool | None]] = defaultdict(dict)
    for answer in answers:
        if answer.purpose == purpose and answer.value is not None and (key := question(answer)) is not None:
            found[key][answer.coder] = VALUES[answer.value]
    return dict(found)


def majority(values: Iterable[bool | None]) -> bool | None:
    """A tie between yes and no counts as unsure."""
    tally = Counter(values)
    return None if tally[True] == tally[False] else tally[True] > tally[False]


def verdicts(answers: Iterable[Entry], question: Callable[[Entry], Key | None]) -> dict[Key, bool | None]:
    """The team's answer to each question, in the order first answered: as settled, or else the majority's."""
    answers = list(answers)
    cast = votes(answers, question, "calibration") | votes(answers, question, "adjudication")
    return {key: majority(by_coder.values()) for key, by_coder in cast.items()}


def shared(questions: Iterable[Key], share: float) -> list[Key]:
    """The questions that every coder is asked: the first, and from there on evenly spaced."""
    return [key for n, key in enumerate(questions) if ceil((n + 1) * share) > ceil(n * share)]
