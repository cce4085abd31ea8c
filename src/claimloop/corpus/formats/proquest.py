"""ProQuest's "text only" export."""

import re
from collections.abc import Iterator, Sequence

from claimloop.corpus import prose
from claimloop.corpus.articles import article, date_in, filled_lines
from claimloop.corpus.records import MALFORMED, Post, Records, from_posts_in_order
from claimloop.corpus.source import Source

_RULE = re.compile(r"(?m)^_{40,}[ \t]*$")
_LABEL = re.compile(
    r"(?im)^(Full text|Title|Authors?|Abstract|Links|Subject|Business indexing term|Location|People"
    r"|Company / organization|Classification|Identifier / keyword|Credit|Copyright|Section|Publisher|Database"
    r"|Publication (?:title|date|year|info|subject)|Pages|First page|Source type|Document (?:type|URL)|ISSN"
    r"|Volume|Issue|ProQuest document ID|Last updated|(?:Place|Country|Language) of publication) ?:(?= |$)"
)


def recognises(source: Source, names: Sequence[str]) -> bool:
    text = prose.opening(source)
    return "\nProQuest document ID:" in text and bool(_RULE.search(text))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    posts = filter(None, map(_article, _RULE.split(prose.text_of(source))))
    return from_posts_in_order("ProQuest", posts, names)


def _article(text: str) -> Post | None:
    """None for the cover page and the closing notice."""
    fields, label = {"": ""}, ""
    for block in re.split(r"\n[ \t]*\n", text):
        # Inside the full text, a line such as "Location: Town Hall" is part of it.
        if found := _LABEL.match(block.lstrip("\n")):
            label = found[1].lower()
            fields[label] = found.string[found.end() :].strip()
        else:
            fields[label] += f"\n{block}"
    if "proquest document id" not in fields:
        return Post(text=text.strip(), reason=MALFORMED) if "full text" in fields else None
    lines = filled_lines(fields.get("full text", ""))
    body = [line for line in lines if not re.match(r"Not available\.?$|Credit: |Word count: \d+$", line)]
    date = fields.get("publication date") or fields.get("publication year")
    heading = [line for line in filled_lines(fields[""]) if not re.fullmatch(r"Document \d+ of \d+", line)]
    return article(
        fields.get("title") or next(iter(heading), None),
        body,
        date and (date_in(date) or date),
        fields.get("publication title", "").partition(";")[0].strip() or None,
        fields.get("author") or fields.get("authors"),
        fields["proquest document id"],
    )
