"""Month partitions, such as 2020-10, and `undated`. They are known only once the files are read."""

from itertools import takewhile

import dagster as dg

NAME = "months"
MONTHS = dg.DynamicPartitionsDefinition(name=NAME)


def register_months(instance: dg.DagsterInstance, months: list[str]) -> None:
    """Dagster's ranges follow insertion order, so keys out of order are added again. Statuses survive."""
    known = instance.get_dynamic_partitions(NAME)
    in_order = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(known, months, strict=False))))
    for month in known[in_order:]:
        instance.delete_dynamic_partition(NAME, month)
    if months[in_order:]:
        instance.add_dynamic_partitions(NAME, months[in_order:])
