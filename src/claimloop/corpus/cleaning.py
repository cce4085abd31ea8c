"""From a text as it was posted to the words that its author wrote."""

import html
from html.entities import html5

import polars as pl

# These patterns are read by both Python and Polars, so they keep to the syntax that the two share.
# Only HTML's own tags count as markup: a literal </s> or <name> is ordinary text.
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>"""
BLOCK_TAG = rf"(?i:</?(?:br|hr|p|div|li|ul|ol|h[1-6]|blockquote|pre|table|tbody|tr|td|th|img){_ATTRIBUTES})"
INLINE_TAG = rf"(?i:</?(?:a|b|i|u|em|strong|span|font|small|sub|sup|code|html|body){_ATTRIBUTES})"
LINK = (
    r"(?i:https?://|\bwww\.|\bpic\.(?:twitter|x)\.com/)"
    r"""[^\s<>"“”…\u3000-\u303f\uff00-\uffef]*[\w/=#-]"""
)
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});"
MENTION = r"\B@\w+"


def own_words(texts: pl.Series) -> pl.Series:
    """Each text up to the tweet that it quotes."""
    return texts.str.replace(r"(?s)(?:^|\s)QT @\w.*", "")


def unescape(entity: str) -> str:
    # html.unescape alone would read "&notes;" as "¬es;".
    return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)


def clean(texts: pl.Series) -> pl.Series:
    """Texts without tags, links, entities, invisible characters and surplus whitespace."""
    texts = (
        texts.str.replace_all(BLOCK_TAG, " ")
        .str.replace_all(INLINE_TAG, "")
        .str.replace_all(r"&(?:amp;)+(#?\w+;)", "&${1}")
    )
    if entities := texts.str.extract_all(ENTITY).explode().drop_nulls().unique().to_list():
        texts = texts.str.replace_many(entities, [unescape(entity) for entity in entities])
    return (
        texts.str.replace_all(LINK, "")
        .str.replace_all(r"[\u00ad\u200b\u2060\ufeff]", "")
        .str.replace_all(r"[\s\p{Cc}]{2,}|[\s\p{Cc}--[ ]]", " ")
        .str.strip_chars()
    )
