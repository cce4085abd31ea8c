"""Numbers in words and tables."""

from collections.abc import Sequence
from math import floor, log10

NONE = "–"


def number(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}"


def decimal(value: float | None) -> str:
    return NONE if value is None else f"{value:.2f}"


def percent(share: float | None) -> str:
    """With enough digits that a rare claim never reads as zero."""
    if share is None:
        return NONE
    digits = max(1, 1 - floor(log10(100 * abs(share)))) if share else 0
    return f"{100 * share:.{min(digits, 5)}f}%"


def roughly(share: float | None) -> str:
    """A percentage with one significant digit."""
    return NONE if share is None else f"{float(f'{100 * share:.1g}'):.6f}".rstrip("0").rstrip(".") + "%"


def points(difference: float | None) -> str:
    return (
        NONE
        if difference is None
        else f"{'+' * (difference > 0)}{percent(difference)[:-1]}".replace("-", "−")
    )


def listed(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
