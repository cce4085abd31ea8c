"""Small things that were worked out from shards, kept until the contents of those change."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from claimloop.adapters.files import write_text
from claimloop.adapters.stamps import WHOLE
from claimloop.hashing import fingerprint
from claimloop.state.plan import Plan
from claimloop.state.steps import code_version


def kept(
    plan: Plan, name: str, shards: Iterable[tuple[str, str]], make: Callable[[], Any], *basis: Any
) -> Any:
    """What `make` gives, as JSON gives it back. It may depend on nothing but `shards` and `basis`."""
    stamps = {shard: plan.stamp(*shard) for shard in shards}
    made_from = fingerprint(code_version(), [stamp and stamp.digest for stamp in stamps.values()], basis)
    path = plan.study.work / f"kept/{name}.json"
    with suppress(OSError, ValueError):
        old, value = json.loads(path.read_bytes())
        if old == made_from:
            return value
    text = json.dumps([made_from, make()], default=str)
    # A run may have replaced a shard since the plan saw it.
    if all(plan.study.stamps.stamp(*shard) == stamp for shard, stamp in stamps.items()):
        with suppress(OSError):
            write_text(path, text)
    return json.loads(text)[1]


def kept_rows(plan: Plan, step: str, *columns: str, **where: Any) -> list[dict[str, Any]]:
    """A few rows of a step that has no months. Dates come as text."""

    def rows() -> list[dict[str, Any]]:
        return plan.study.shards.scan(step).filter(True, **where).select(columns or "*").collect().to_dicts()

    found: list[dict[str, Any]] = kept(plan, step, [(step, WHOLE)], rows, columns, where)
    return found
