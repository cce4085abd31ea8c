"""The language of a text, or doubt. A verdict depends on that text alone."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimloop.corpus.careful_languages import CarefulDetector
from claimloop.corpus.cleaning import MENTION
from claimloop.corpus.quick_languages import QuickClassifier
from claimloop.errors import ClaimloopError

UNDETERMINED = "und"

_SAMPLE_CHARS = 1500
# In UTF-8, so about five English words or eight Chinese characters.
_MIN_LETTER_BYTES = 24
_KEPT = r"\p{L}\p{M}'’.,?!¿¡\-"
_CLEAR = 0.9
_LIKELY = 0.5
_PLAUSIBLE = 0.2
_AT_ONCE = 4000
_VARIETIES = {"ary": "ar", "arz": "ar", "nn": "no", "wuu": "zh", "yue": "zh", "zh-cn": "zh", "zh-tw": "zh"}


def check_languages(codes: Sequence[str]) -> None:
    known = _codes()[0]
    if unknown := [code for code in codes if code not in known]:
        raise ClaimloopError(
            f"'{unknown[0]}' under 'languages' is no language that can be detected. "
            f"Set languages = [] to keep all, or choose from: {', '.join(known)}."
        )


def detect_languages(texts: pl.Series) -> pl.Series:
    """A two-letter code or "und" for each cleaned text."""
    samples = texts.str.replace_all(rf"{MENTION}|\B#\w+|^RT\b", " ").str.head(_SAMPLE_CHARS)
    samples = samples.str.normalize("NFKC").str.replace_all(rf"[^{_KEPT} ][^{_KEPT}]*| [^{_KEPT}]+", " ")
    letters = samples.str.head(_MIN_LETTER_BYTES * 8).str.replace_all(r"[^\p{L}\p{M}]", "")
    judged = samples.filter(letters.str.len_bytes() >= _MIN_LETTER_BYTES).unique().to_list()
    verdicts = [
        verdict
        for start in range(0, len(judged), _AT_ONCE)
        for verdict in _verdicts(judged[start : start + _AT_ONCE])
    ]
    by_sample = dict(zip(judged, verdicts, strict=True))
    return pl.Series([by_sample.get(sample, UNDETERMINED) for sample in samples.to_list()], dtype=pl.String)


def _verdicts(texts: list[str]) -> list[str]:
    """The quick pass decides where it is clear. Elsewhere langdetect does, if its verdict is plausible."""
    codes, _ = _codes()
    shares = _shares(texts)
    second, most = np.sort(shares, axis=1)[:, -2:].T
    verdicts = np.array(codes, dtype=object)[shares.argmax(axis=1)]
    # English shares its evidence with creoles, which are never a verdict. It is in doubt only beside a rival.
    is_clear = (most >= _CLEAR) | ((verdicts == "en") & (most >= _LIKELY) & (second < _PLAUSIBLE))
    if len(doubtful := np.flatnonzero(~is_clear)):
        lowered = [texts[index].lower() for index in doubtful]
        for index, text, support in zip(doubtful, lowered, _shares(lowered), strict=True):
            plausible = [codes[place] for place in np.flatnonzero(support >= _PLAUSIBLE)]
            code = _careful_verdict(text) if set(plausible) - {"en"} else None
            verdicts[index] = code if code in plausible else UNDETERMINED
    return list(verdicts)


def _shares(texts: list[str]) -> NDArray[np.float32]:
    return np.asarray(_quick().probabilities(texts) @ _codes()[1])


def _careful_verdict(text: str) -> str | None:
    label = CarefulDetector(text).label()
    return label and _VARIETIES.get(label, label)


@cache
def _codes() -> tuple[list[str], NDArray[np.float32]]:
    """The languages that can be a verdict, and which of the quick pass's labels count towards each."""
    labels = [_VARIETIES.get(label, label) for label in _quick().labels]
    codes = sorted({label for label in labels if len(label) == 2})
    return codes, np.array([[label == code for code in codes] for label in labels], np.float32)


_quick = cache(QuickClassifier)
