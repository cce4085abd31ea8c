"""The fields of nested records, named with dots: `user.screen_name`."""

from collections.abc import Iterator
from typing import Any

from claimloop.corpus.names import fold

MAX_FIELD_DEPTH = 8


def dig(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(record: Any, *paths: str) -> str | None:
    """The first of these fields that holds text or a number."""
    for path in paths:
        if (value := dig(record, path)) and isinstance(value, str):
            return value
    return None


def objects(record: Any, path: str) -> list[dict[str, Any]]:
    found = dig(record, path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def leaves(value: Any, steps: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, item in value.items() if isinstance(value, dict) and len(steps) < MAX_FIELD_DEPTH else ():
        if isinstance(item, dict):
            yield from leaves(item, (*steps, key))
        else:
            yield (*steps, key), item


def field_names(value: Any) -> list[str]:
    return [".".join(steps) for steps, _ in leaves(value)]


def column(values: list[Any], name: str) -> list[Any] | None:
    """A field's value in each object, or None if no object has it. A dot is part of a key or a step down."""
    records = [value if isinstance(value, dict) else {} for value in values]
    found = None
    # The key that is spelled like the name comes first, and the others fill its gaps.
    for key in sorted(set().union(*records), key=lambda key: (key != name, key)):
        if fold(key) == fold(name):
            cells = [item.get(key) for item in records]
            if any(isinstance(value, dict) and value for value in cells):
                continue
        elif "." in name and fold(name).startswith(step := fold(key) + "."):
            rest = name.split(".", step.count("."))[-1]
            cells = column([item.get(key) for item in records], rest) or []
        else:
            continue
        if cells:
            found = [a if a is not None else b for a, b in zip(found, cells, strict=True)] if found else cells
    return found
