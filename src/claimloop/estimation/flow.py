"""From the rows read to the documents analysed."""

import polars as pl

# In the order that they are applied. Faults in a row come before all of these.
_FILTERS = ["duplicate id", "id reused", "near-copy", "retweet", "no words", "no keyword", "other language"]
_SCOPE = ["not run yet", "outside the range", "not in the sample"]


def flow(reasons: pl.DataFrame) -> pl.DataFrame:
    """`reasons` counts the rows, as `len`, for each `reason`; the documents have none."""
    order = pl.col("reason").replace_strict({name: n for n, name in enumerate(_FILTERS + _SCOPE)}, default=-1)
    excluded = reasons.drop_nulls("reason").sort(order, "reason")
    steps = pl.DataFrame({"step": ["rows read", *excluded["reason"]], "excluded": [0, *excluded["len"]]})
    remaining = int(reasons["len"].sum()) - pl.col("excluded").cum_sum()
    return steps.with_row_index("position").with_columns(remaining=remaining)
