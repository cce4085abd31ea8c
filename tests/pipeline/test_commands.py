"""The commands, as a user types them."""

import io
import sys

import pytest
import town
from town import edit, query

from claimloop.cli.main import main


@pytest.fixture
def command(monkeypatch, capsys):
    """Gives the exit message, or 0, and what was printed."""

    def call(*words, typed=""):
        monkeypatch.setattr(sys, "argv", ["claimloop", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return call


def test_init_then_run_then_status(command, tmp_path):
    town.posts(12).write_csv(tmp_path / "export.csv", separator=";")
    study = tmp_path / "my study"
    code, printed = command("init", study, tmp_path / "export.csv", "--claim", 'Taxes, "too" high.')
    assert (code, "text = text" in printed) == (0, True)
    assert command("run", study)[0] == 0
    assert query(study, "SELECT text FROM claims").item() == 'Taxes, "too" high.'
    assert query(study, "SELECT count(DISTINCT doc_id) FROM scores").item() == 12
    assert "Next: claimloop calibrate" in command("status", study)[1]


def test_the_terminal_saves_each_answer_and_undoes_the_last(command, study):
    code, printed = command(
        "calibrate", study, "--claim", "taxes", "--coder", "Ada", typed="Y\nwhat\nn\nz\nu\n"
    )
    assert (code, "Yes if the writer says so." in printed) == (0, True)
    given = query(study, "SELECT coder, answer FROM answers ORDER BY answer").rows()
    assert given == [("Ada", "unsure"), ("Ada", "yes")]


def test_evaluate_prints_the_figures(command, calibrated_study):
    code, printed = command("evaluate", calibrated_study, "--labels", calibrated_study / "gold.csv")
    assert code == 0
    assert all(word in printed for word in ("precision", "recall", "taxes", "asked about"))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("posts/*.csv", "post/*.csv", ["post/*.csv", "'files'"]),
        ("accounts.csv", "acounts.csv", ["acounts.csv", "[authors]"]),
        ('text = "text"', 'text = "texts"', ["'texts'", "'text'"]),
        ("keep =", "kep =", ["'kep'", "Did you mean 'keep'?"]),
        ('period = "week"', 'period = "weekly"', ["study.period", "'week'"]),
        ('["taxes", "buses"]', '["taxes", "bus"]', ["'bus'", "Did you mean 'buses'?"]),
        ("[claims.buses]", "[claims.buses", ["not valid TOML", "line"]),
        (town.SMALL_MODEL, "cross-encoder/no-such-model", ["cross-encoder/no-such-model", "[scoring]"]),
        (town.SMALL_MODEL, "./models/mine", ["./models/mine", "does not exist"]),
        (town.SMALL_MODEL, "sentence-transformers/all-MiniLM-L6-v2", ["all-MiniLM-L6-v2", "NLI"]),
    ],
)
def test_a_mistake_in_the_study_gets_one_message_with_the_way_out(command, study, old, new, named):
    edit(study, old, new)
    message, _ = command("run", study)
    assert message.startswith("Error: ")
    assert "\n" not in message
    assert all(part in message for part in named), message


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["run", "--from", "yesterday"], "'yesterday' is not a date"),
        (["run", "--from", "2030"], "2021-09-01 to 2021-11-29"),
        (["run", "--until", "score"], "Did you mean 'scores'?"),
        (["calibrate", "--labels", "absent.csv"], "no label file absent.csv"),
        (["calibrate", "--claim", "tax"], "Did you mean 'taxes'?"),
        (["demo"], "holds another study"),
    ],
)
def test_a_mistake_in_a_command_is_named(command, study, words, named):
    assert named in command(words[0], study, *words[1:])[0]


def test_a_folder_without_a_study_is_named(command, tmp_path):
    assert f"no study.toml in {tmp_path}" in command("status", tmp_path)[0]
