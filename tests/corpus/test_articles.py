"""Newspaper databases and feeds. The samples are made up, in the layouts that docs/formats.md describes."""

import io
import zipfile
from datetime import UTC, datetime
from html import escape

import pytest

from claimloop.errors import ClaimloopError

NEXIS = """\
Date and Time: Friday, October 9, 2020 9:12:00 AM CEST
Job Number: 12345
Documents (2)
1. Bridge to close
Client/Matter: -None-
Search Terms: bridge
{0}"""
NEXIS_ARTICLE = """\
{headline}
The Town Crier
October {day}, 2020 Thursday 5:00 PM GMT
Late Edition
Copyright 2020 Crier Ltd All Rights Reserved
Section: NEWS; Pg. 4
Length: 12 words
Byline: By Ann Hill
Body
The café shuts too.
Traders are worried.
Graphic
A photo of the bridge.
Load-Date: October 9, 2020
End of Document
"""
CLASSIC_ARTICLE = """
                {day} of 2 DOCUMENTS

                The Town Crier

        October {day}, 2020 Thursday
                Late Edition

{headline}

BYLINE: Ann Hill

LENGTH: 12 words

The café
shuts too.

Traders are worried.

LOAD-DATE: October 9, 2020

        Copyright 2020 Crier Ltd
"""
FACTIVA_ARTICLE = """\
News
{headline}
Ann Hill
1,012 words
{day} October 2020
14:03
The Town Crier
TCRI
4
English
© 2020 Crier Ltd
The café shuts too.
Traders are worried.
Document TCRI00002020100{day}ega100001
"""
CODED_ARTICLE = """\
SE\tNews
HD\t{headline}
BY\tBy Ann Hill
WC\t12 words
PD\t{day} October 2020
SN\tThe Town Crier
LA\tEnglish
LP\tThe café shuts too.
TD\tTraders are worried.
NS\tgcat : General News
AN\tDocument TCRI00002020100{day}ega100001
"""
RULE = "_" * 60
PROQUEST_ARTICLE = f"""\
{RULE}

{{headline}}

Author: Ann Hill

Abstract: None available.

Full text: The café shuts too.
Traders are worried.
Credit: By Ann Hill

Subject: Bridges

Title: {{headline}}

Publication title: The Town Crier; Leeds

Publication date: Oct {{day}}, 2020

ProQuest document ID: 24000{{day}}

"""
HEADLINES = ["Bridge to close", "May 2020 was wetter"]


def two(article):
    return "".join(article.format(headline=headline, day=day) for day, headline in enumerate(HEADLINES, 1))


def as_word(text):
    body = "".join(f"<w:p><w:r><w:t>{escape(line)}</w:t></w:r></w:p>" for line in text.splitlines())
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", f'<w:document xmlns:w="urn:word">{body}</w:document>')
    return data.getvalue()


def as_rtf(text):
    body = "".join(c if c.isascii() else f"\\'{ord(c):x}" for c in text)
    return "{\\rtf1\\ansi " + body.replace("\n", "\\par\n").replace("\t", "\\tab ") + "}"


def as_html(text):
    rows = (line.replace("\t", "</td><td>") for line in escape(text).splitlines())
    table = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f"<html><title>Factiva</title><table>{table}</table></html>"


EXPORTS = {
    "nexis.DOCX": as_word(NEXIS.format(two(NEXIS_ARTICLE))),
    "nexis.rtf": as_rtf(NEXIS.format(two(NEXIS_ARTICLE))),
    "nexis.txt": two(NEXIS_ARTICLE).replace("\n", "\r\n"),
    "lexisnexis.TXT": "Download Request: Selected Items\n" + two(CLASSIC_ARTICLE),
    "factiva.rtf": as_rtf(two(FACTIVA_ARTICLE) + "Search Summary\nText bridge\n"),
    "coded.rtf": as_rtf(two(CODED_ARTICLE)),
    "coded.html": as_html(two(CODED_ARTICLE)),
    "proquest.txt": f"{two(PROQUEST_ARTICLE)}{RULE}\nContact ProQuest\nCopyright © 2020\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_articles_come_with_headline_and_outlet_and_without_boilerplate(save, read, name):
    rows = read(save(name, EXPORTS[name]), keep=["headline", "outlet"])
    assert rows["doc_id"].drop_nulls().n_unique() == 2
    assert rows.select("headline", "outlet", "author", "time", "text", "reason").rows() == [
        (
            headline,
            "The Town Crier",
            "Ann Hill",
            datetime(2020, 10, day, tzinfo=UTC),
            f"{headline}\n\nThe café shuts too.\n\nTraders are worried.",
            None,
        )
        for day, headline in enumerate(HEADLINES, 1)
    ]


def test_an_article_has_one_id_in_every_download(save, read):
    assert read(save("a.docx", EXPORTS["nexis.DOCX"]))["doc_id"].equals(
        read(save("a.rtf", EXPORTS["nexis.rtf"]))["doc_id"]
    )


@pytest.mark.parametrize("article", [NEXIS_ARTICLE, FACTIVA_ARTICLE, PROQUEST_ARTICLE], ids=["n", "f", "p"])
def test_an_article_that_is_cut_off_is_an_exclusion(save, read, article):
    text = two(article)
    assert read(save("a.txt", text[: text.rindex("Traders")]))["reason"].to_list() == [None, "malformed row"]


def test_a_record_without_its_text_is_an_exclusion(save, read):
    text = two(PROQUEST_ARTICLE).replace("The café shuts too.\nTraders are worried.", "Not available.", 1)
    assert read(save("a.txt", text))["reason"].to_list() == ["no full text", None]


RSS = """<?xml version="1.0"?><!-- a comment --><rss version="2.0"><channel><title>Crier</title>
<link>https://crier.example/</link><item><title>Bridge to close</title><guid isPermaLink="false">17</guid>
<description>&lt;p&gt;Fish &amp;amp; chips&lt;/p&gt;</description>
<pubDate>{}</pubDate></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Crier</title><entry><id>urn:17</id>
<title>Bridge to close</title><summary>Fish</summary><content type="text">Fish &amp; chips</content>
<published>{}</published><updated>2021-01-01T00:00:00Z</updated></entry></feed>"""


@pytest.mark.parametrize(
    ("feed", "key"),
    [
        (RSS.format("Thu, 01 Oct 2020 10:03:00 -0400"), "crier.example/17"),
        (RSS.format("Thu, 01 Oct 2020 16:03:00 CEST"), "crier.example/17"),
        (ATOM.format("2020-10-01T14:03:00Z"), "urn:17"),
    ],
    ids=["rss", "rss with a named zone", "atom"],
)
def test_a_feed_gives_its_entries(save, read, feed, key):
    rows = read(save("feed", feed), keep=["outlet"])
    assert rows.select("doc_id", "time", "text", "outlet").rows() == [
        (key, datetime(2020, 10, 1, 14, 3, tzinfo=UTC), "Bridge to close\n\nFish & chips", "Crier")
    ]


def test_half_a_feed_is_refused(save, read):
    with pytest.raises(ClaimloopError, match="damaged or cut off"):
        read(save("a.xml", RSS[:-30]))
