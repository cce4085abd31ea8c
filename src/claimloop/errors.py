"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class ClaimloopError(Exception):
    """Bad input or set-up. The message names what came, and the way out."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to a wrong one, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in valid}
    if near := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[near[0]]}'?"
    return f"Choose from: {', '.join(by_folded.values())}." if by_folded else "There is none to choose from."


def too_new(path: Path) -> ClaimloopError:
    return ClaimloopError(f"{path} was written by a newer claimloop. Upgrade claimloop to open it.")
