"""The running text of Word, RTF, HTML and plain files."""

import re
import zipfile
import zlib
from functools import lru_cache
from html.parser import HTMLParser
from xml.etree import ElementTree

from striprtf.striprtf import rtf_to_text

from claimloop.corpus.source import MAX_WHOLE_BYTES, Source, damaged, too_large

SUFFIXES = (".txt", ".md", ".docx", ".rtf", ".html", ".htm")

_WORD_PART = "word/document.xml"
_WORD_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_BLOCKS = re.compile("p|div|li|h[1-6]|blockquote|pre|t[rdh]")


def opening(source: Source) -> str:
    """Enough of a file's text to tell whose export it is. Empty for a file that is no running text."""
    if _WORD_PART in source.parts or source.has_suffix(".rtf", ".html", ".htm"):
        return text_of(source)
    return _tidy(source.start) if source.has_suffix(*SUFFIXES) else ""


@lru_cache(maxsize=1)
def text_of(source: Source) -> str:
    if _WORD_PART in source.parts:
        return _tidy(_from_word(source))
    if source.head.startswith(b"PK\x03\x04") or source.has_suffix(".docx"):
        raise damaged(source.path, "it is no Word document")
    text = source.whole().decode(source.encoding, "replace")
    if text.startswith("{\\rtf"):
        text = rtf_to_text(text, errors="replace")
    elif source.has_suffix(".html", ".htm"):
        text = from_html(text)
    return _tidy(text)


def from_html(markup: str) -> str:
    reader = _HtmlText()
    reader.feed(markup)
    reader.close()
    return re.sub(r" ?\n ?", "\n", re.sub(r" ?\n[ \n]*\n", "\n\n", "".join(reader.parts))).strip()


def _tidy(text: str) -> str:
    return re.sub(r"\r\n?|\f", "\n", text).replace("\xa0", " ").lstrip("\ufeff")


def _from_word(source: Source) -> str:
    try:
        with zipfile.ZipFile(source.path) as archive:
            if archive.getinfo(_WORD_PART).file_size > MAX_WHOLE_BYTES:
                raise too_large(source.path, MAX_WHOLE_BYTES)
            parts = []
            for _, element in ElementTree.iterparse(archive.open(_WORD_PART)):
                tag = element.tag.rpartition("}")[2]
                parts.append({"t": element.text or "", "p": "\n\n"}.get(tag) or _WORD_SPACES.get(tag, ""))
                element.clear()
    except (ElementTree.ParseError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(source.path, str(error)) from None
    return "".join(parts)


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_until: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Mastodon puts a link to the quoted post into the post that quotes it.
        if tag in ("script", "style", "title") or "quote-inline" in (dict(attrs).get("class") or ""):
            self._hidden_until = self._hidden_until or tag
        self.parts.append("\n" if tag == "br" else "\n\n" if _BLOCKS.fullmatch(tag) else "")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_until:
            self._hidden_until = None
        self.parts.append("\n\n" if _BLOCKS.fullmatch(tag) else "")

    def handle_data(self, data: str) -> None:
        if not self._hidden_until:
            self.parts.append(re.sub(r"\s+", " ", data))
