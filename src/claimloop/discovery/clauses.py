"""The parts of a sentence that could be a claim's wording: short, and clear without their post.

English sentences are cut into clauses. In other languages only whole sentences are offered.
"""

from collections.abc import Iterator
from itertools import islice

import regex

from claimloop.normalization.tidying import words

MIN_WORDS = 3
MAX_WORDS = 15
_MOST_BORDERS = 12


def _cue(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern.replace("'", "['’]"), regex.IGNORECASE)


_PREPOSITION = (
    "about|across|after|against|amid|among|as|at|before|between|by|despite|during|for|from|in|into|like|of|on"
    "|over|since|through|throughout|to|under|until|with|within|without"
)
_JOINING = "and|but|or|nor|so|yet|because|while|whereas|although|though|if|unless|when|whether|than"
_ASKING = "what|which|who|whose|whom|why|how|where"
_DETERMINER = "the|an?|our|their|its|his|her|every"
_AUXILIARY = (
    r"(?:is|are|was|were|has|have|had|does|do|did|would|should|could|must|might)(?:n't)?"
    r"|will|won't|can|can't|cannot|shall|ought|\w+'(?:re|ve|ll)|there's"
)
_BARE = (
    "affect|allow|attack|become|believe|belong|benefit|block|break|bring|cause|come|continue|control|cost"
    "|create|cure|damage|decline|demand|deny|depend|deserve|destroy|die|drive|end|endanger|ensure|exist|face"
    "|fail|fall|favor|favour|feel|get|give|go|grow|harm|hate|help|hurt|improve|increase|keep|kill|know|lack"
    "|lead|leave|lie|live|lose|lower|make|matter|mean|need|oppose|owe|pay|pose|prevent|produce|promote"
    "|protect|prove|provide|put|raise|reduce|refuse|reject|rely|remain|represent|require|rise|run|save|seek"
    "|seem|show|spread|steal|stop|strengthen|suffer|support|take|threaten|undermine|use|violate|want|waste"
    "|weaken|win|work"
)
_PAST = r"\w{2,}[^e\W]ed(?= )|died|lied|became|broke|came|fell|gave|got|grew|led|lost|made|rose|took|won"
_VERB = _cue(
    rf"(?<!\b(?:{_PREPOSITION}|{_DETERMINER}|{_JOINING}) )\b(?:{_AUXILIARY}|(?<=\w )(?:(?:{_BARE})e?s"
    rf"|(?<=(?:[^s]s|\bwe|people|women|men|children|police) )(?:{_BARE})|(?:{_PAST})(?! (?:by|on)\b)"
    rf"|denies|relies|\w{{3,}}s(?= (?:{_DETERMINER}) )))\b"
)
_DEPENDENT = _cue(rf"\b(?:{_ASKING}|that|if|when|because|while)\b")
_SAYS = r"said|says|(?<=[^s]s )say|argue[ds]|insist(?:s|ed)|contend(?:s|ed)"
# These are verbs of speech only before "that", or after what was said.
_MAY_SAY = (
    "argue|insist|claim(?:s|ed)?|warn(?:s|ed)?|add(?:s|ed)|stated|note[ds]|suggested|admit(?:s|ted)"
    "|acknowledge[ds]|stressed|explain(?:s|ed)|confirmed|announce[ds]|reported|wrote|den(?:y|ies|ied)"
)
_SAYING = rf"\b(?:{_SAYS}|told|according to|(?:added|claimed|warned|wrote|explained)$)\b"
_ATTRIBUTED = _cue(rf"{_SAYING}|\b(?:{_MAY_SAY}) that\b")
_SPEAKER = _cue(rf"(?:[^ ,]+ ){{0,5}}{_SAYING}")
_BORDER = _cue(
    r"(?:[,;:] | ?[—–] ?| --? |\.\.\. ?|… ?)(?:(?:and|but|so|yet|because|while|that|&) )?"
    r"| (?:and|but|because|while|&)(?: that)? "
    r"| (?=(?:instead of|rather than|in order to|so that|at a time|in the mid\w+|during|despite|amid) )"
    r"|(?<=\b(?:clear|know[sn]?|knew|believe|think|agree|fact|truth|say|show(?:s|ed|n)?|found"
    rf"|proves?|doubt|reminder|is|suggests?|confirms?|means|concluded?|evidence|{_SAYS}|{_MAY_SAY})) that "
    rf"|(?<=\b(?:{_SAYS})) "
)
_PURPOSE = _cue(
    rf"(?<=\b(?:{_AUXILIARY}) (?:\w+ )+\w{{3,}}[^su\W]s)(?<!\b(?:{_BARE}|effort|plan|tri|attempt)e?s)"
    rf"(?= to [a-z]+ (?:{_DETERMINER}) )"
)
_LISTING = _cue(r",? (?:(?:and|&) )?")
_OPEN_PHRASE = _cue(r"\b(?:an?|in) \w+$")
_ASIDE = _cue(
    rf"(?:{_PREPOSITION}|{_AUXILIARY}|which|including|especially|not|even|\w{{3,}}ing (?:{_DETERMINER}))\b"
)
_NO_SUBJECT = _cue(
    rf"^(?:{_PREPOSITION}|{_JOINING}|{_ASKING}|{_AUXILIARY}|instead|rather|not|just|even|including|then|also"
    rf"|here|don't|never|please|let|hope|(?:{_BARE})(?! (?:{_AUXILIARY}|of))"
    rf"|\w{{3,}}(?:ing|ed) (?:{_DETERMINER}|{_PREPOSITION}|that)|\w+(?<!s) (?:{_DETERMINER}|sure))\b"
    r"(?<!^(?:we|there)'\w+)"
)
_CUT_SHORT = _cue(
    rf"\b(?:{_PREPOSITION}|{_JOINING}|{_DETERMINER}|{_AUXILIARY}|that|be|not|clear|especially)$"
)
_POINTING = _cue(
    r"\b(?:i|me|my|mine|myself|you|your|yours|yourself|u|he|him|she|they|them|these|those|such"
    r"|here|below|above|today|tonight|tomorrow|yesterday|(?:last|next) (?:night|week|month)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|this(?! (?:country|nation|pandemic|virus|president|administration|government|election|planet)\b))\b"
    r"|^(?:that|its|their|his|her|both|others?|it(?!(?:'s| is) (?:\w+ ){1,3}(?:to|for|that)\b))\b"
    rf"|\b(?:it|that|her)$|\bher (?:{_PREPOSITION})\b"
    r"|^we\b(?! (?:must|need|should|cannot|can't|can not|have to|ought|owe|face|are facing|are in|live)\b)"
)
_NOTICE = _cue(
    r"\d ?[ap]\.?m\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d\d?(?!\d)|\bdeadline\b"
    r"|\b(?:days?|weeks?|hours) (?:left|until|till|away|out|from)\b|\bin (?:\w+ ){1,2}(?:days|weeks?)$"
    r"|\b(?:is|are) (?:\w+ ){0,2}(?:underway|open|available|on (?:its|their) way|around the corner)\b"
    r"|\bha(?:s|ve) (?:\w+ )?(?:started|begun|opened)(?:$| in )"
    r"|\b(?:prayers|condolences|wishing|happy|proud|grateful|an honou?r)\b|(?-i: (?:Day|Week|Month)\b)"
)
_POINTING_IN_GERMAN = _cue(
    r"\b(?:ich|mi(?:ch|r)|mein\w*|du|di(?:ch|r)|dein\w*|euch|heute|morgen|gestern|hier|dies\w*)\b"
    r"|^(?:das|es|er|sie) (?:ist|war|sind|hat|haben|wird|muss|kann)\b"
)
_NOISE = regex.compile(r"[?？؟:\"“”„«»()\[\]/|<>=@\p{So}\ufe0f\u2066-\u2069]| ['‘]\p{L}")
_TAG = regex.compile(r"(?<!\w)(?:#(?=\w*\p{L})|@(?=(?:\p{Lu}\p{L}+){2,}\b))(\w+)")


def clauses(sentence: str, language: str) -> Iterator[str]:
    """Runs of a sentence's clauses that stand alone, without their final stop."""
    sentence = _TAG.sub(_spaced, regex.sub(r"(?<=[.!]\W*)(?: [#@]\w+)+\W*$", "", sentence))
    sentence = regex.sub(r"^[^\p{L}\p{N}@$€£]+|[^\p{L}\p{N}\p{Mc}%]+$", "", sentence)
    if language != "en":
        if _is_short_and_plain(sentence) and not (language == "de" and _POINTING_IN_GERMAN.search(sentence)):
            yield sentence
        return
    starts, ends = [0], [len(sentence)]
    for border in islice(_BORDER.finditer(sentence), _MOST_BORDERS):
        before, after = sentence[: border.start()], sentence[border.end() :]
        # A bare comma or "and" may only part the items of a list.
        firm = not _LISTING.fullmatch(border[0]) or border[0] == " "
        if firm or "," in border[0] or _has_verb(before):
            starts.append(border.end())
        aside = _ASIDE.match(after) or ("," in border[0] and _SPEAKER.match(after))
        whole = firm or aside or (_has_verb(after) and not _OPEN_PHRASE.search(before))
        if whole and border[0] != " that ":
            ends.append(border.start())
    ends += [found.start() for found in _PURPOSE.finditer(sentence)]
    for clause in (sentence[start:end] for start in starts for end in ends):
        if _is_short_and_plain(clause) and _stands_alone(clause):
            yield clause


def _spaced(tag: regex.Match[str]) -> str:
    return regex.sub(r"(?<=\p{Ll})(?<!Ma?c)(?=\p{Lu})|_", " ", tag[1])


def _is_short_and_plain(clause: str) -> bool:
    return MIN_WORDS <= len(words(clause)) <= MAX_WORDS and not _NOISE.search(clause)


def _stands_alone(clause: str) -> bool:
    faults = (_NO_SUBJECT, _CUT_SHORT, _POINTING, _NOTICE, _ATTRIBUTED)
    return not any(fault.search(clause) for fault in faults) and _has_verb(clause)


def _has_verb(text: str) -> bool:
    """Whether its first clause has a finite verb. The cues know the common ones."""
    return bool(_VERB.search(regex.split(r"[,;—–]", _DEPENDENT.split(text)[0])[0]))
