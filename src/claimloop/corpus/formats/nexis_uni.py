"""Nexis Uni and Lexis Advance: Word, RTF or text, with any number of articles to a file."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from claimloop.corpus import prose
from claimloop.corpus.articles import article, date_in, filled_lines, is_notice
from claimloop.corpus.records import MALFORMED, Post, Records, from_posts_in_order
from claimloop.corpus.source import Source

_END = re.compile(r"(?im)^[ \t]*(?:End of Document|Ende des Dokuments|Fin du document)[ \t]*$")
_BODY = re.compile(r"(?m)^[ \t]*Body[ \t]*$")
_LABEL = re.compile(r"(?i)(section|length|byline|dateline|highlight):\s*(.*)")
_AFTER_BODY = re.compile(r"(?:Graphic|Classification|Notes)$|(?i:load-date):")


def recognises(source: Source, names: Sequence[str]) -> bool:
    text = prose.opening(source)
    return bool(_END.search(text) and _BODY.search(text))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    *whole, rest = _END.split(prose.text_of(source))
    cut_off = [Post(text=rest.strip(), reason=MALFORMED)] if len(filled_lines(rest)) > 2 else []
    return from_posts_in_order("Nexis Uni", [*map(_article, whole), *cut_off], names)


def _article(text: str) -> Post:
    head, *body = map(filled_lines, _BODY.split(text, 1))
    labels = {found[1].lower(): found[2] for found in map(_LABEL.match, head) if found}
    # Counted back from the date, since a cover page may come before the first headline.
    dates = [n for n in range(1, len(head)) if date_in(head[n]) and not is_notice(head[n])]
    first_label = next((n for n, line in enumerate(head) if n > 1 and _LABEL.match(line)), len(head))
    if not (dates := [n for n in dates if n < first_label]):
        return Post(text=text.strip(), reason=MALFORMED)
    at = dates[-1]
    lines = list(takewhile(lambda line: not _AFTER_BODY.match(line), body[0])) if body else []
    headline = head[at - 2] if at > 1 else None
    return article(headline, lines, date_in(head[at]), head[at - 1], labels.get("byline"))
