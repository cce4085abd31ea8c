"""The language of a text, or doubt. A verdict depends on that text alone."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import polars as pl
from langdetect import DetectorFactory, LangDetectException
from langdetect.detector_factory import PROFILES_DIRECTORY
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from claimloop.corpus.cleaning import MENTION
from claimloop.errors import ClaimloopError

UNDETERMINED = "und"

_SAMPLE_CHARS = 1500
# In UTF-8, so about five English words or eight Chinese characters.
_MIN_LETTER_BYTES = 24
_CLEAR = 0.9
_PLAUSIBLE = 0.2
_VARIETIES = {"ary": "ar", "arz": "ar", "nn": "no", "wuu": "zh", "yue": "zh", "zh-cn": "zh", "zh-tw": "zh"}


def check_languages(codes: Sequence[str]) -> None:
    known = sorted(code for code in _quick().labels if len(code) == 2 and code not in _VARIETIES)
    if unknown := [code for code in codes if code not in known]:
        raise ClaimloopError(
            f"'{unknown[0]}' under 'languages' is no language that can be detected. "
            f"Set languages = [] to keep all, or choose from: {', '.join(known)}."
        )


def detect_languages(texts: pl.Series) -> pl.Series:
    """A two-letter code or "und" for each cleaned text."""
    samples = texts.str.replace_all(rf"{MENTION}|\B#\w+|^RT\b", " ").str.head(_SAMPLE_CHARS)
    samples = samples.str.normalize("NFKC").str.replace_all(r"[^\p{L}\p{M}'’.,?!¿¡-]+", " ")
    judged = samples.filter(
        samples.str.replace_all(r"[^\p{L}\p{M}]", "").str.len_bytes() >= _MIN_LETTER_BYTES
    )
    verdicts = {sample: _verdict(sample) for sample in judged.unique()}
    return pl.Series([verdicts.get(sample, UNDETERMINED) for sample in samples], dtype=pl.String)


def _verdict(text: str) -> str:
    label, confidence = _quick().classify(text)
    code = _VARIETIES.get(label, label)
    if confidence >= _CLEAR and len(code) == 2:
        return code
    detector = _careful().create()
    detector.append(text.lower())
    try:
        second = detector.detect()
    except LangDetectException:
        return UNDETERMINED
    second = _VARIETIES.get(second, second)
    support = sum(p for label, p in _quick().rank(text.lower()) if _VARIETIES.get(label, label) == second)
    return second if support >= _PLAUSIBLE else UNDETERMINED


@cache
def _quick() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _careful() -> DetectorFactory:
    factory = DetectorFactory()
    factory.load_json_profile(
        [path.read_text("utf-8") for path in sorted(Path(PROFILES_DIRECTORY).iterdir())]
    )
    factory.set_seed(0)
    return factory
