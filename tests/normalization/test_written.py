"""Claims that a model writes: its prompts, the gate, the commands and the asset."""

import shutil
from typing import get_args

import polars as pl
import pytest
import town
from town import edit, query
from typer.testing import CliRunner

import claimloop
from claimloop import ClaimloopError
from claimloop.cli.main import app
from claimloop.normalization.examples import BUILT_IN, Example, nearest
from claimloop.normalization.gate import faults
from claimloop.normalization.normalizer import Writer, normalize
from claimloop.normalization.prompting import METHODS, prompt
from claimloop.prompts import Reply
from claimloop.settings import NormalizationMethod
from claimloop.state.normalizing import normalized
from claimloop.state.plan import Plan
from claimloop.state.steps import STEPS
from claimloop.state.study import Study

T5 = "google/flan-t5-small"
POST = "Shame! @MayorOkafor closed three libraries in the U.S. town of Marlow and saved $1,500,000."
PAIRS = [Example(f"Wow!! {text} Pass it on.", text) for text in town.posts(16)["text"].unique().sort()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = town.write_study(tmp_path_factory.mktemp("town"), town.posts(12, days=12))
    pl.DataFrame(PAIRS, orient="row").rename({"post": "text", "claim": "normalized"}).write_csv(
        folder / "pairs.csv"
    )
    return folder


@pytest.fixture(scope="module")
def entails(folder):
    return Study(folder).scorer.of_pairs


@pytest.fixture(autouse=True)
def _own_cache(folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))


def test_the_gate_lets_through_only_what_the_post_says(entails):
    verdicts = {
        "Mayor Okafor closed 3 libraries in the US town of Marlow.": None,
        "Okafor closed 4 libraries.": "a number is not in the post",
        "Okafor saved $1.5 billion.": "a number is not in the post",
        "Lindgren closed three libraries.": "a name is not in the post",
        "Okafor closed libraries in Marlow for the WHO.": "a name is not in the post",
        "Okafor cerró tres bibliotecas.": "most words are not in the post",
        "Okafor closed no libraries.": "a negation is not in the post",
        "Did Okafor close libraries?": "not one short statement",
        "Okafor opened three libraries in Marlow.": "not entailed by the post",
    }
    assert faults([(POST, claim) for claim in verdicts], entails) == list(verdicts.values())
    assert faults([(POST, "Okafor saved $1500000.")], lambda pairs: [1.0]) == [None]


def test_the_extracted_claim_takes_the_place_of_an_unfaithful_or_failed_one(entails):
    replies = {
        "Sadly the pool in Marlow is closed.": "The pool is closed. Stay home.",
        "The bus is late.": "The bus is 20 minutes late.",
        "Taxes rose again.": None,
        "Lovely weather today.": "No claim.",
        "Fares rose by 9%.": "no claim",
    }

    class Scripted:
        def ask(self, prompts, schema, advance):
            advance(len(prompts))
            said = [replies[prompt.data] for prompt in prompts]
            return [Reply(schema(claim=claim)) if claim else Reply(None, "timed out") for claim in said]

    done = []
    writer = Writer("direct", Scripted(), entails, embed=None)
    assert normalize([*replies, "🙂", "The bus is late."], writer, done.append).rows() == [
        ("The pool is closed.", "direct", None),
        ("The bus is late.", "extractive", "a number is not in the post"),
        ("Taxes rose again.", "extractive", "timed out"),
        (None, "direct", None),
        ("Fares rose by 9%.", "extractive", "the model saw no claim in a statement with a name or a number"),
        (None, "extractive", None),
        ("The bus is late.", "extractive", "a number is not in the post"),
    ]
    assert sum(done) == 7


def test_examples_are_the_users_most_similar_ones(folder):
    own = [Example(text, text) for text in ("The bus came late.", "Taxes are high.", "A heron ate a frog.")]
    embed = Study(folder).embedder.vectors
    assert nearest(["We pay too much tax.", "Birds hunt."], own, 1, embed) == [[own[1]], [own[2]]]
    first, _, last = nearest(["We pay too much tax."], own, 3, embed)[0]
    assert (first.claim, last) == (None, own[1])


def test_every_method_keeps_the_post_out_of_its_instructions_and_shows_valid_replies():
    assert {*METHODS, "extractive"} == set(get_args(NormalizationMethod))
    for name, method in METHODS.items():
        asked = prompt(name, POST, BUILT_IN if method.shows_examples else ())
        assert "Okafor" not in asked.instructions
        assert asked.data.startswith(POST)
        for _, reply in asked.examples:
            assert method.form.model_validate(reply.model_dump()) == reply


def test_the_command_adds_one_column_and_keeps_the_rest(tmp_path):
    (tmp_path / "in.csv").write_text("id;Text\n007;Wow! Taxes rose by 5%. #tax\n008;Hello all!\n009;\n")
    done = CliRunner().invoke(app, ["normalize", str(tmp_path / "in.csv"), str(tmp_path / "out.csv")])
    assert "3 rows, 2 of them without a claim" in done.output
    assert pl.read_csv(tmp_path / "out.csv", infer_schema=False).rows() == [
        ("007", "Wow! Taxes rose by 5%. #tax", "Taxes rose by 5%."),
        ("008", "Hello all!", "no claim"),
        ("009", None, "no claim"),
    ]


def test_mistakes_are_refused_before_any_model_loads(folder, tmp_path):
    posts, pairs, out = folder / "posts" / "first.csv", folder / "pairs.csv", tmp_path / "out.csv"
    for arguments, options, message in [
        ((posts, out), {"method": "chekworthy"}, "Did you mean 'checkworthy'"),
        ((posts, out), {"examples": pairs}, "uses no model and no examples"),
        ((posts, out), {"model": T5, "examples": posts}, "normalized"),
        ((posts, pairs), {"model": T5, "examples": pairs}, "holds the examples"),
        ((pairs, out), {}, "already has a column 'normalized'"),
    ]:
        with pytest.raises(ClaimloopError, match=message):
            claimloop.normalize(*arguments, **options)
    pl.read_csv(pairs).head(3).write_csv(tmp_path / "few.csv")
    with pytest.raises(ClaimloopError, match="at least 10 pairs"):
        claimloop.finetune_normalizer(tmp_path / "few.csv", tmp_path / "model")
    (tmp_path / "study.toml").write_text(f'{town.SETTINGS}[normalization]\nmethod = "direct"')
    with pytest.raises(ClaimloopError, match="need a language model"):
        Study(tmp_path)
    assert not out.exists()


def test_a_model_trained_on_pairs_writes_the_claims(folder, tmp_path):
    assert claimloop.finetune_normalizer(folder / "pairs.csv", tmp_path / "mine", base=T5, epochs=1) == len(
        PAIRS
    )
    pl.DataFrame({"text": ["Wow!! The pool in Marlow is closed. Pass it on."]}).write_csv(tmp_path / "in.csv")
    done = claimloop.normalize(tmp_path / "in.csv", tmp_path / "out.csv", model=str(tmp_path / "mine"))
    assert done.table.drop("text").rows() == [("The pool in Marlow is closed.", "trained", None)]


def test_a_study_uses_its_language_model_and_examples(folder, tmp_path, monkeypatch):
    shutil.copy(folder / "pairs.csv", tmp_path)
    more = f'[language_model]\nmodel = "{T5}"\n[normalization]\nexamples = "pairs.csv"\nshots = 1'
    (tmp_path / "study.toml").write_text(town.SETTINGS + more)
    study, asked = Study(tmp_path), []
    ask = study.language_model.ask
    monkeypatch.setattr(study.language_model, "ask", lambda *given: asked.extend(given[0]) or ask(*given))
    found = normalized(study, ["Wow!! The buses in Marlow are always late. Pass it on."])
    ((shown, reply),) = asked[0].examples
    assert "bus" in shown
    assert reply.worth_checking == "yes"
    overruled = "the model saw no claim in a statement with a name or a number"
    assert found.select("normalized", "method", "note").rows() == [
        ("The buses in Marlow are always late.", "extractive", overruled)
    ]


def test_the_asset_covers_the_matches_or_a_sample_and_nothing_is_counted_on_it(folder):
    assert [name for name, step in STEPS.items() if "normalized" in step.inputs] == ["results"]
    assert "normalized" not in Plan(Study(folder)).todo()
    edit(folder, "[scoring]", "[normalization]\n[scoring]")
    claimloop.run(folder)
    matching = set(query(folder, "FROM matches")["doc_id"])
    assert set(query(folder, "FROM normalized")["doc_id"]) == matching != set()
    assert not Plan(Study(folder)).todo()
    edit(folder, 'text = "The buses are late."', 'text = "The buses are slow."')
    assert Plan(Study(folder)).stale("normalized")

    settings = (folder / "study.toml").read_text().partition("# The claims")[0]
    (folder / "study.toml").write_text(settings)
    assert "no matches to normalize" in claimloop.run(folder).notes[-1]
    assert "normalized" not in town.tables(folder)
    (folder / "study.toml").write_text(settings.replace("[scoring]", 'over = "sample"\nsize = 5\n[scoring]'))
    claimloop.run(folder)
    sample = query(folder, "FROM normalized JOIN documents USING (doc_id, text)")
    assert len(sample) == 5
    assert sample["normalized"].equals(sample["text"])
