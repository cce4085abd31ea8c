"""The docs' links, examples and command reference hold. `python tests/test_docs.py` rewrites the last."""

import re
from itertools import pairwise, product
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from claimloop.cli.main import app
from claimloop.settings import parse_settings
from claimloop.state.steps import STEPS

ROOT = Path(__file__).parents[1]
COMMANDS = ROOT / "docs" / "commands.md"


def command_reference():
    page = "# Commands\n\nBad input ends a command with one message and a non-zero exit status.\n"
    for name, command in get_command(app).commands.items():
        for words in [[name, part] for part in getattr(command, "commands", ())] or [[name]]:
            shown = CliRunner().invoke(app, [*words, "--help"], prog_name="claimloop", terminal_width=110)
            page += f"\n## {' '.join(words)}\n\n```\n{shown.output.strip()}\n```\n"
    return page


def test_the_command_reference_is_current():
    assert COMMANDS.read_text(encoding="utf-8") == command_reference()


def test_the_example_study_is_valid():
    page = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")
    example = re.search(r"```toml\n(.*?)```", page, re.S)[1]
    assert parse_settings(example, "the example").claims_in("housing") == {"rents_high", "build_homes"}


def test_the_chart_shows_what_each_step_is_built_from():
    def above(name, inputs):
        return {other for source in inputs[name] for other in (source, *above(source, inputs))}

    page = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
    drawn = {name: set() for name in STEPS}
    for line in re.findall(r".*-->.*", page):
        for sources, targets in pairwise(re.findall(r"(?<=\s)\w+", part) for part in line.split("-->")):
            for source, target in product(set(sources) - {"answers"}, targets):
                drawn[target].add(source)
    real = {name: step.inputs for name, step in STEPS.items()}
    real["normalized"] += ("matches",)  # among its settings, since a study without claims has none
    assert {name: above(name, drawn) for name in STEPS} == {name: above(name, real) for name in STEPS}
    assert set(re.findall(r"(\w+)\(\1\)", page)) == {name for name, step in STEPS.items() if step.monthly}


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


if __name__ == "__main__":
    COMMANDS.write_text(command_reference(), encoding="utf-8")
