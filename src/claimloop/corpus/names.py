"""Column names, as a study spells them and as a file does."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from claimloop.errors import ClaimloopError


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The form in which `User ID ` and `user_id` are equal."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip())


def pick(path: Path, columns: Sequence[str], names: Sequence[str], others: bool) -> dict[str, int]:
    """The place among `columns` of each name that is there, and with `others` of every other named column."""
    chosen: dict[str, int] = {}
    for name in names:
        alike = [index for index, column in enumerate(columns) if fold(column) == fold(name)]
        places = [index for index in alike if columns[index] == name] or alike
        if len(places) > 1:
            raise ClaimloopError(f"{path} has {len(places)} columns called '{name}'. Rename all but one.")
        if places:
            chosen[name] = places[0]
    for index, column in enumerate(columns if others else ()):
        if column and index not in chosen.values():
            chosen.setdefault(column, index)
    return chosen


def free_names(names: Iterable[str], taken: Iterable[str], prefix: str) -> dict[str, str]:
    """Each name, with a prefix if it is taken. Like DuckDB, this ignores letter case."""
    used = {name.casefold() for name in taken}
    free = {}
    for name in dict.fromkeys(names):
        free[name] = name
        while free[name].casefold() in used:
            free[name] = prefix + free[name]
        used.add(free[name].casefold())
    return free
