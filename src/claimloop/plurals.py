"""Counts in sentences."""


def counted(count: int, one: str, many: str | None = None) -> str:
    """'1 row' or '2,000 rows'; with `many`, '1 row is' or '2,000 rows are'."""
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
