"""What the results can be split by."""

from claimloop.corpus.reading import RESERVED
from claimloop.state.plan import Plan


def groups(plan: Plan) -> list[str]:
    """Columns of the `documents` shard: kept columns, author attributes and, if it can vary, `language`.

    All are text and may be null. One may have as many values as there are documents.
    """
    own = [name for name in plan.scan("documents").collect_schema() if name not in RESERVED]
    return own if len(plan.study.settings.corpus.languages) == 1 else [*own, "language"]
