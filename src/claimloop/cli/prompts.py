"""Calibration questions in the terminal."""

from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.text import Text

from claimloop.cli.display import console, printable, say

if TYPE_CHECKING:
    from claimloop.api.calibrating import Prompt

_KEYS = {"y": "yes", "n": "no", "u": "unsure", "z": "undo", "s": "skip", "q": "quit"}
_CONTEXT_CHARS = 240


def ask_in_terminal(prompt: "Prompt") -> str:
    question = prompt.question
    start, end = question.start_char or 0, question.end_char or len(question.document)
    console.print()
    console.rule(Text(f"{prompt.claim}: question {prompt.number} of at most {prompt.budget}"))
    before, after = question.document[:start][-_CONTEXT_CHARS:], question.document[end:][:_CONTEXT_CHARS]
    passage = f">> {question.text} <<" if before.strip() or after.strip() else question.text
    text = Text.assemble((printable(before), "dim"), (printable(passage), "bold"), (printable(after), "dim"))
    console.print(Padding(text, (1, 2)))
    say(
        f"Does {'the text' if passage == question.text else 'the marked passage'} make this claim?  {prompt.wording}",
        "cyan",
    )
    if prompt.codebook:
        say(f"Codebook: {prompt.codebook}")
    while True:
        try:
            reply = input("y yes, n no, u unsure, z undo, s skip claim, q quit > ").strip().lower()
        except EOFError:
            return "quit"
        if (reply := _KEYS.get(reply, reply)) in _KEYS.values():
            return reply
