"""The text files of LexisNexis Academic, which came before Nexis Uni."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from claimloop.corpus import prose
from claimloop.corpus.articles import article, date_in
from claimloop.corpus.records import MALFORMED, Post, Records, from_posts_in_order
from claimloop.corpus.source import Source

_START = re.compile(r"(?m)^[ \t]*(?:\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+)[ \t]*$")
_LABEL = re.compile(r"(BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT|AUTOR|RUBRIK|LÄNGE): (.*)")
_AFTER_BODY = re.compile(r"(?:LOAD-DATE|LANGUAGE|GRAPHIC|URL|PUBLICATION-TYPE|UPDATE|SPRACHE|GRAFIK): ")


def recognises(source: Source, names: Sequence[str]) -> bool:
    return bool(_START.search(prose.opening(source)))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    return from_posts_in_order("LexisNexis", map(_article, _START.split(prose.text_of(source))[1:]), names)


def _article(text: str) -> Post:
    blocks = [" ".join(block.split()) for block in re.split(r"\n\s*\n", text) if block.strip()]
    blocks = list(takewhile(lambda block: not _AFTER_BODY.match(block), blocks))
    labelled = {n: found for n, found in enumerate(map(_LABEL.match, blocks)) if found}
    at = next((n for n in range(1, min(labelled, default=0)) if date_in(blocks[n])), None)
    if at is None:
        return Post(text=text.strip(), reason=MALFORMED)
    labels = {found[1]: found[2] for found in labelled.values()}
    return article(
        " ".join(blocks[at + 1 : min(labelled)]) or None,
        [block for n, block in enumerate(blocks) if n > min(labelled) and n not in labelled],
        date_in(blocks[at]),
        blocks[0],
        labels.get("BYLINE") or labels.get("AUTOR"),
    )
