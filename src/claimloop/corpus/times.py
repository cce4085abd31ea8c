"""Instants from the many ways to write them."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from claimloop.errors import ClaimloopError

_MONTHS = [
    "january jan januar janvier janv enero ene gennaio janeiro januari jänner",
    "february feb februar février févr febrero febbraio fevereiro februari",
    "march mar märz mär mrz mars marzo março maart",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug août agosto ago augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
]
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_ZONE_HOURS = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1},
    **{"mesz": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12},
    **{"nzdt": 13, "edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
    **{"akdt": -8, "akst": -9, "hst": -10},
}
_FILLER = r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|at|de|um|uhr|à)\b"
_CLOCK = (
    r"t?(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9]|60)(?:[.,](?<fraction>[0-9]+))?)?"
    r"\s*(?:(?<half>[ap])\.?m\b\.?)?\s*(?:(?<zone>ZONES)\b)?"
    r"\s*(?:(?<sign>[+-])(?<hours>[01]?[0-9])(?::?(?<minutes>[0-5][0-9]))?\b(?:\s*[(\[].*[)\]]|\s[a-z]{3,4}$)?)?"
)
# `one` and `two` are the day and the month, in an order that only the whole column can tell.
_DATES = [
    r"(?<year>\d{4})(?: (?<month>\d\d?|[^\d ]+)(?: (?<day>\d\d?))?)?",
    r"(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)?",
    r"(?<day>\d\d?) (?<month>[^\d ]+) (?<year>\d{4}|\d\d)",
    r"(?<month>[^\d ]+) (?<day>\d\d?) (?<year>\d{4}|\d\d)",
    r"(?<month>[^\d ]+|\d\d?) (?<year>\d{4})",
    r"(?<one>\d\d?) (?<two>\d\d?) (?<year>\d{4}|\d\d)",
]
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def read_times(cells: pl.Series, timezone: str, date_order: str | None) -> pl.Series:
    """UTC instants, null where a cell is none. A time that states no zone is in `timezone`."""
    zones = {name: hours * 60 for name, hours in _ZONE_HOURS.items()} | _own_abbreviations(timezone)
    parts = _parts(cells.drop_nulls().unique(maintain_order=True), zones)
    day, month = ("one", "two") if date_order == "day-first" else ("two", "one")
    date = pl.format("{}-{}-{}", "year", pl.coalesce("month", month, 1), pl.coalesce("day", day, 1))
    hour = (
        pl.when(pl.col("half").is_null())
        .then(pl.when(pl.col("hour").fill_null(0) <= 24).then(pl.col("hour").fill_null(0)))
        .when(pl.col("hour") <= 12)
        .then(pl.col("hour") % 12 + 12 * (pl.col("half") == "p"))
    )
    seconds = hour * 3600 + pl.col("minute").fill_null(0) * 60 + pl.col("second").fill_null(0)
    serial = pl.col("spelled").str.extract(r"^([1-7]\d{4}(?:[.,]\d+)?)$").str.replace(",", ".")
    written = pl.coalesce(
        date.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
        + pl.duration(seconds=seconds, microseconds=_microseconds(pl.col("fraction"))),
        _SPREADSHEET_EPOCH + pl.duration(seconds=(serial.cast(pl.Float64, strict=False) * 86400).round()),
    )
    offset = pl.coalesce(
        (pl.col("hours") * 60 + pl.col("minutes").fill_null(0)) * pl.when(sign="-").then(-1).otherwise(1),
        pl.col("zone").replace_strict(zones, default=None, return_dtype=pl.Int64),
    )
    naive, one_day = pl.col("written"), pl.duration(days=1)
    instant = pl.coalesce(
        (naive - pl.duration(minutes=offset)).dt.replace_time_zone("UTC"),
        _localized(naive, timezone),
        # An hour that the clocks skipped is read with the offset of the day before.
        _localized(naive - one_day, timezone) + one_day,
        _epoch(pl.col("spelled")),
    )
    instants = parts.with_columns(written=written).select("cell", instant=instant)
    return cells.to_frame("cell").join(instants, on="cell", how="left", maintain_order="left")["instant"]


def _own_abbreviations(timezone: str) -> dict[str, int]:
    """What the study's zone calls its times. CST, for one, is not the same in Chicago and in Shanghai."""
    seasons = (datetime(2024, month, 15, tzinfo=ZoneInfo(timezone)) for month in (1, 7))
    return {
        name.lower(): int(offset.total_seconds()) // 60
        for moment in seasons
        if (name := moment.tzname()) and name.isalpha() and (offset := moment.utcoffset()) is not None
    }


def _parts(cells: pl.Series, zones: dict[str, int]) -> pl.DataFrame:
    clock = _CLOCK.replace("ZONES", "|".join(zones))
    spelled = (
        pl.col("cell")
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all("−", "-", literal=True)
        .str.replace(r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(\d\d)(z|[+-]\d+)?$", "${1} ${2}:${3}:${4}${5}")
        .str.replace(r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(z)?$", "${1} ${2}:${3}${4}")
        .str.replace(r"(\s\d\d?)\s?([ap]\.?m\b)", "${1}:00 ${2}")
        .str.replace(r"^(\d+)\.0+$", "${1}")
    )
    date = (
        pl.col("spelled")
        .str.replace(clock, " ")
        .str.replace_all(_FILLER, " ")
        .str.replace(r"(\d)(?:st|nd|rd|th|er)\b", "${1}")
        # 20-10-01 may start with its year as well as end with it.
        .str.replace(r"^\d\d-\d\d-\d\d\b", "?")
        .str.replace_all(r"[\s,./·年月日-]+", " ")
        .str.strip_chars()
    )
    frame = cells.to_frame("cell").with_columns(spelled=spelled)
    frame = frame.with_columns(date=date, clock=pl.col("spelled").str.extract_groups(clock)).unnest("clock")
    dates = _dates(frame["date"].unique())
    numbers = pl.col("hour", "minute", "second", "hours", "minutes").cast(pl.Int64)
    return frame.with_columns(numbers).join(dates, on="date", how="left", maintain_order="left")


def _dates(dates: pl.Series) -> pl.DataFrame:
    found = [dates.str.extract_groups(f"^{pattern}$").struct.unnest() for pattern in _DATES]
    year, month, day, one, two = (
        pl.coalesce(groups[name] for groups in found if name in groups.columns)
        for name in ("year", "month", "day", "one", "two")
    )
    number = year.cast(pl.Int64, strict=False)
    century = pl.when(year.str.len_chars() > 2).then(0).when(number < 69).then(2000).otherwise(1900)
    # A word that names no month becomes month 0, which no date has.
    named = pl.when(month.is_not_null()).then(month.replace_strict(_MONTH_NUMBERS, default=0))
    return dates.to_frame("date").with_columns(
        year=pl.when((number + century).is_between(1000, 2999)).then(number + century),
        month=pl.coalesce(month.cast(pl.Int64, strict=False), named),
        day=day.cast(pl.Int64, strict=False),
        one=one.cast(pl.Int64, strict=False),
        two=two.cast(pl.Int64, strict=False),
    )


def order_evidence(cells: pl.Series) -> pl.Series:
    """A few cells that show all there is to learn about the order of day and month, if it is open."""
    numeric = cells.filter(~cells.str.contains(r"^(?:[0-9]{4}|[A-Za-z]{3} [A-Za-z]{3} )"))
    if not len(numeric):
        return numeric
    return pl.concat(found.head(1) for found in _by_order(numeric).values()).alias(cells.name)


def _by_order(cells: pl.Series) -> dict[str, pl.Series]:
    parts = _parts(cells.unique(maintain_order=True), _ZONE_HOURS)
    one, two = pl.col("one"), pl.col("two")
    return {
        "day-first": parts.filter(one.is_between(13, 31), two.is_between(1, 12))["cell"],
        "month-first": parts.filter(two.is_between(13, 31), one.is_between(1, 12))["cell"],
        "either": parts.filter(one != two, one.is_between(1, 12), two.is_between(1, 12))["cell"],
    }


def settle_order(evidence: pl.Series, date_order: str | None, path: Path) -> str:
    """Whether a column is day-first or month-first, from its `order_evidence` and what the study says."""
    proofs = _by_order(evidence)
    unsettled = proofs.pop("either")
    shown = {order: cells[0] for order, cells in proofs.items() if len(cells)}
    if len(shown) == 1 and date_order not in (None, *shown):
        [(order, cell)] = shown.items()
        problem = f"'{cell}', which is {order}, but the study says {date_order}"
    elif date_order or len(shown) == 1:
        return date_order or next(iter(shown))
    elif shown:
        problem = "both '{}' and '{}', so its days and months are in mixed order".format(*shown.values())
    else:
        problem = f"dates such as '{unsettled[0]}', where the day or the month may come first"
    raise ClaimloopError(
        f"{path}: column '{evidence.name}' has {problem}. "
        'Under [corpus], set date_order = "day-first" or date_order = "month-first".'
    )


def _localized(naive: pl.Expr, timezone: str) -> pl.Expr:
    local = naive.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
    return local.dt.convert_time_zone("UTC")


def _microseconds(fraction: pl.Expr) -> pl.Expr:
    return fraction.str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)


def _epoch(spelled: pl.Expr) -> pl.Expr:
    """Seconds since 1970 have nine or ten digits. Each finer unit adds three."""
    groups = spelled.str.extract_groups(r"^(0$|[0-9]{9,10}?)((?:[0-9]{3}){0,3})(?:\.([0-9]+))?$")
    fraction = groups.struct[1] + groups.struct[2].fill_null("")
    microseconds = groups.struct[0].cast(pl.Int64) * 10**6 + _microseconds(fraction)
    return microseconds.cast(pl.Datetime("us", "UTC"))
