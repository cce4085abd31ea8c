"""Cleaning, filters, languages and sentences."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from claimloop.corpus.careful_languages import CarefulDetector, profiles
from claimloop.corpus.filters import filter_rows
from claimloop.corpus.languages import check_languages, detect_languages
from claimloop.corpus.passages import split_documents
from claimloop.corpus.quick_languages import QuickClassifier
from claimloop.corpus.sentences import MAX_SENTENCE_CHARS
from claimloop.errors import ClaimloopError
from claimloop.settings import CorpusSettings

ENGLISH = "The council has voted to close the old bridge for the whole of the winter."
GERMAN = "Der Stadtrat hat beschlossen, die alte Brücke den ganzen Winter über zu sperren."
SPANISH = "El ayuntamiento ha decidido cerrar el puente viejo durante todo el invierno."
CHINESE = "市议会决定在整个冬天关闭这座旧桥，居民对此表示担忧。"


def reasons(*texts, **corpus):
    rows = pl.DataFrame({"text": texts}).with_columns(
        reason=pl.lit(None, pl.String), retweet=pl.col("text").str.starts_with("RT @")
    )
    return filter_rows(rows, CorpusSettings(files=["a"], **corpus))["reason"].to_list()


def passages(text, split="sentences"):
    return split_documents(pl.DataFrame({"doc_id": ["1"], "text": [text], "language": ["en"]}), split)


@pytest.mark.parametrize(
    ("posted", "cleaned"),
    [
        ("Fish &amp; chips<br>at https://example.org/a?b=1 today", "Fish & chips at today"),
        ("Twice &amp;amp; <b>bold</b>\n\nspaced", "Twice & bold spaced"),
        ("A literal </s> and [SEP], and 1 < 2", "A literal </s> and [SEP], and 1 < 2"),
    ],
)
def test_the_model_reads_clean_text_and_the_coder_what_was_posted(posted, cleaned):
    assert passages(posted, "auto").select("text", "model_text").rows() == [(posted, cleaned)]


def test_a_quoted_tweet_is_not_the_authors_words():
    assert passages("Not so. QT @other The bridge is safe.", "auto")["text"].to_list() == ["Not so."]
    assert reasons("Not so. QT @other The bridge is safe.", keywords=["bridge"]) == ["no keyword"]


def test_each_filter_gives_its_reason():
    found = reasons(ENGLISH, f"RT @a: {ENGLISH}", "https://example.org", "🎉", GERMAN)
    assert found == [None, "retweet", "no words", "no words", "other language"]
    assert reasons(f"RT @a: {ENGLISH}", GERMAN, retweets="keep", languages=[]) == [None, None]


def test_keywords_are_whole_words_in_any_case():
    texts = ["The ACA, again", "A vacation", "#Vaccines work", "Health-care now", "旧桥关闭"]
    found = reasons(*texts, keywords=["aca", "vaccin*", "health care", "桥"], languages=[])
    assert found == [None, "no keyword", None, None, None]


def test_short_loud_or_letterless_english_is_not_foreign():
    texts = ["Vote!", "No deal", "Die hard fan", ENGLISH.upper(), "2020 100%", "@maria_lopez #viva gracias"]
    assert reasons(*texts) == [None] * len(texts)


@pytest.mark.parametrize("text", [GERMAN, CHINESE, "bravo maria, grande fiesta in santa barbara tonight"])
def test_the_careful_pass_gives_the_probabilities_of_langdetect(text):
    ours, theirs = CarefulDetector(text), profiles().create()
    theirs.append(text)
    assert (ours.label(), ours.langprob) == (theirs.detect(), theirs.langprob)


def test_a_verdict_depends_on_its_text_alone():
    texts = [ENGLISH, GERMAN, SPANISH, CHINESE, "ok", "Bravo Maria, grande fiesta in Santa Barbara tonight"]
    together = detect_languages(pl.Series(texts)).to_list()
    assert together[:5] == ["en", "de", "es", "zh", "und"]
    assert together == [detect_languages(pl.Series([text]))[0] for text in texts]


def test_the_quick_pass_gives_py3langids_probabilities():
    texts = [ENGLISH, ENGLISH.upper(), "", GERMAN * 9, SPANISH, CHINESE, "x"]
    library, quick = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True), QuickClassifier()
    for text, found in zip(texts, quick.probabilities(texts), strict=True):
        labels, expected = zip(*library.rank(text), strict=True)
        assert [found[np.equal(quick.labels, label)].sum() for label in labels] == pytest.approx(
            expected, abs=1e-3
        )


def test_an_unknown_language_is_named():
    with pytest.raises(ClaimloopError, match="'xx' under 'languages'"):
        check_languages(["en", "xx"])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Tom Hill Sr. spoke to the U.S. Senate.", "It listened."],
        ["The mayor left.", "“We are done,” she said.", "(Nobody clapped.)"],
        ["See No. 5 at https://example.org/a.B for more.", "Then vote."],
        ["A headline", "🎉 The text starts here.", "It ends."],
    ],
)
def test_sentences_break_where_a_reader_would(sentences):
    text = "".join(s + (" " if s[-1] in ".)" else "\n\n") for s in sentences)
    assert passages(text)["text"].to_list() == sentences


def test_only_long_documents_are_split_by_themselves():
    short, long = "One. Two. " + "@name " * 200, f"{ENGLISH} " * 10
    assert [passages(text, "auto").height for text in (short, long)] == [1, 10]
    assert passages(long, "never").height == 1


def test_a_text_without_an_end_is_cut_into_pieces_and_loses_nothing():
    text = "word " * 2000 + "x" * 5000
    found = passages(text)["text"]
    assert found.str.len_chars().max() <= MAX_SENTENCE_CHARS
    assert "".join(found).replace(" ", "") == text.replace(" ", "")


@given(
    st.lists(st.sampled_from(["Yes", "no", " ", ". ", "\n\n", "“", "?” ", "😀", "&amp;", "<p>", "é", "U.S."]))
)
def test_offsets_point_into_the_original_and_leave_out_no_word(pieces):
    text = "".join(pieces)
    found = passages(text)
    end = 0
    for start, stop, passage in found.select("start_char", "end_char", "text").rows():
        assert start >= end
        assert text[start:stop] == passage
        end = stop
    assert "".join(found["model_text"]).count("Yes") == text.count("Yes")
