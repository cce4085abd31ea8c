"""What the newspaper databases' exports have in common."""

import re

from claimloop.corpus.records import Post, paragraphs
from claimloop.hashing import fingerprint

_MONTH = r"[^\W\d]{3,10}\.?"
_DATE = re.compile(
    rf"(?:[^\W\d]+(?:-feira)?,? )??(\d\d?(?:\.|er)? (?:de )?{_MONTH} (?:de )?\d{{4}}|{_MONTH} \d\d?, ?\d{{4}}"
    rf"|\d{{4}}-\d\d-\d\d|{_MONTH},? \d{{4}}$)"
)
_NOTICE = re.compile(r"(?i)copyright\b|©|\(c\)")


def filled_lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line]


def date_in(line: str) -> str | None:
    """The date that opens a line. Weekdays, hours and editions follow it."""
    return found[1] if (found := _DATE.match(line)) else None


def is_notice(line: str) -> bool:
    return bool(_NOTICE.match(line))


def article(
    headline: str | None,
    body: list[str],
    date: str | None,
    outlet: str | None,
    byline: str | None,
    accession: str | None = None,
) -> Post:
    """Without an accession number the id is made from the article, so overlapping downloads agree."""
    text = paragraphs(headline, *body)
    return Post(
        text=text,
        id=accession or fingerprint(outlet, date, text)[:16],
        time=date,
        author=byline and re.sub(r"(?i)^(?:by|von|par|por)\s+", "", byline),
        reason=None if body else "no full text",
        extras={"headline": headline, "outlet": outlet},
    )
