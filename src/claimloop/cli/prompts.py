"""Questions in the terminal."""

from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.text import Text

from claimloop.cli.display import console, printable, say, show_table

if TYPE_CHECKING:
    from claimloop.api.asking import Prompt
    from claimloop.api.auditing import Offer

_KEYS = {"y": "yes", "n": "no", "u": "unsure", "z": "undo", "s": "skip", "q": "quit"}
_CONTEXT_CHARS = 240


def choose_size_in_terminal(offer: "Offer") -> int | None:
    what = "top-up for the documents that came later" if offer.stage == "top-up" else "audit"
    say(
        f"{offer.claim}: choose the size of its {what}. Estimates appear when that many are answered.", "cyan"
    )
    if offer.partial:
        say(
            "The last run was of a range or a sample, so these intervals are for those documents alone. "
            "For an estimate of the whole corpus, skip, and run that first.",
            "yellow",
        )
    show_table(
        ["answers", "expected width of the 95% interval"],
        ((size.answers, f"{100 * abs(size.width):.1f} points") for size in offer.sizes),
    )
    suggested = next(size.answers for size in offer.sizes if size.suggested)
    while True:
        try:
            reply = input(f"a number, Enter for {suggested}, s skip claim > ").strip().lower() or str(
                suggested
            )
        except EOFError:
            return None
        if reply in ("s", "skip"):
            return None
        if reply.isdecimal() and int(reply):
            return int(reply)


def ask_in_terminal(prompt: "Prompt") -> str:
    question = prompt.question
    start, end = question.start_char or 0, question.end_char or len(question.document)
    console.print()
    console.rule(Text(f"{prompt.claim}: question {prompt.number} of at most {prompt.budget}"))
    before, after = question.document[:start], question.document[end:]
    if len(before) > _CONTEXT_CHARS:
        before = "… " + before[-_CONTEXT_CHARS:].split(" ", 1)[-1]
    if len(after) > _CONTEXT_CHARS:
        after = after[:_CONTEXT_CHARS].rsplit(" ", 1)[0] + " …"
    passage = f">> {question.text} <<" if before.strip() or after.strip() else question.text
    text = Text.assemble((printable(before), "dim"), (printable(passage), "bold"), (printable(after), "dim"))
    console.print(Padding(text, (1, 2)))
    subject = "the text" if passage == question.text else "the marked passage"
    asked = f"Does {subject} make this claim?"
    if prompt.item == "statement":
        asked = "Does the marked statement express this viewpoint?"
    say(f"{asked}  {prompt.wording}", "cyan")
    if prompt.codebook:
        say(f"Codebook: {prompt.codebook}")
    while True:
        try:
            reply = input("y yes, n no, u unsure, z undo, s skip claim, q quit > ").strip().lower()
        except EOFError:
            return "quit"
        if (reply := _KEYS.get(reply, reply)) in _KEYS.values():
            return reply
