"""Factiva: RTF, HTML or text, in its article layout or with its two-letter field codes."""

import re
from collections.abc import Iterator, Sequence

from claimloop.corpus import prose
from claimloop.corpus.articles import article, date_in, filled_lines, is_notice
from claimloop.corpus.records import MALFORMED, Post, Records, from_posts_in_order
from claimloop.corpus.source import Source

_END = re.compile(r"(?m)^[ \t|]*(?:AN[ \t|]+)?Do[ck]umento? ((?=\w*\d{8})\w{20,30})[ \t|]*$")
_LENGTH = re.compile(r"(?m)^[ \t|]*(?:WC[ \t|]+)?[\d,. ]+ (?:words|Wörter|mots|palabras|parole)[ \t|]*$")
_CODE = re.compile(
    r"(?m)^[ \t|]*(SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD|ART|CT|RF|CO|IN|NS|RE|IPC|IPD|PUB|AN)"
    r"(?: *[\t|]| *$| {2,})"
)
_BYLINE = re.compile(r"(?i:by|von|par|por) [A-ZÀ-Þ]|(?:[A-ZÀ-Þ][\w.'’-]*(?:,? (?:and |& )?|$)){1,4}$")
_LANGUAGE = re.compile("English|German|French|Spanish|Italian|Deutsch|Englisch|Français|Anglais|Español")
_INDEXING = re.compile(r"\w+ ?: [^|]+(?: \| \w+ ?: [^|]+)+$")


def recognises(source: Source, names: Sequence[str]) -> bool:
    text = prose.opening(source)
    return bool(_END.search(text) and _LENGTH.search(text))


def read(source: Source, names: Sequence[str], others: bool) -> Iterator[Records]:
    *parts, rest = _END.split(prose.text_of(source))
    posts = [_article(text, accession) for text, accession in zip(parts[::2], parts[1::2], strict=True)]
    cut_off = [Post(text=rest.strip(), reason=MALFORMED)] if _LENGTH.search(rest) else []
    return from_posts_in_order("Factiva", posts + cut_off, names)


def _article(text: str, accession: str) -> Post:
    _, *parts = _CODE.split(text)
    coded = {code: value.strip("| \t\n") for code, value in zip(parts[::2], parts[1::2], strict=True)}
    if {"HD", "PD"} <= coded.keys():
        body = filled_lines(f"{coded.get('LP', '')}\n{coded.get('TD', '')}")
        return article(coded["HD"], body, coded["PD"], coded.get("SN"), coded.get("BY"), accession)
    above, *rest = map(filled_lines, _LENGTH.split(text, 1))
    below = [line for lines in rest for line in lines if not re.fullmatch(r"\d\d?:\d\d(?: [AP]M)?", line)]
    # The source's details end with the language, and as a rule with a copyright notice after that.
    ends = [n for n, line in enumerate(below[:10]) if _LANGUAGE.fullmatch(line) or is_notice(line)]
    if not above or not ends or not date_in(below[0]):
        return Post(text=text.strip(), id=accession, reason=MALFORMED)
    start = ends[0] + (2 if ends[0] + 1 in ends else 1)
    byline = above.pop() if len(above) > 1 and _BYLINE.match(above[-1]) else None
    body = [line for line in below[start:] if not _INDEXING.match(line)]
    return article(max(above[-3:], key=len), body, date_in(below[0]), below[1], byline, accession)
