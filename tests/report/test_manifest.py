"""Which settings a bundle holds."""

import json
from typing import get_args

from claimloop.settings import Section, Settings, parse_settings
from claimloop.state.manifest import SHARED, STAND_INS, shared_settings
from claimloop.state.masking import Mask
from claimloop.state.plan import Plan
from claimloop.state.study import Study

WITHHELD = {
    "corpus": "files feeds columns file_names sheet",
    "language_model": "endpoint key_variable",
    "cluster": "scheduler",
    "dagster": "postgres",
    "actors": "endpoint",
}
PRIVATE = r"""
corpus = {files = "/adaq/*", feeds = "https://adaq.example", sheet = "adaq.csv", file_names = "adaq{day}"}
authors = {file = "adaq.csv", key = "author"}
totals = {file = "adaq.csv", per = "day"}
cluster = {scheduler = "adaq.example:8786"}
dagster = {postgres = "postgresql://adaq@adaq.example/adaq"}
scoring = {model = "/adaq/scorer", embedding = "~/adaq/embedder"}
language_model = {model = 'C:\adaq\chat.gguf', endpoint = "https://adaq.example", key_variable = "ADAQ"}
sentence_types = {model = "../adaq/types"}
statements = {model = "/adaq/tagger/"}
classification = {model = "/adaq/tuned"}
normalization = {model = "/adaq/writer", examples = "adaq.csv"}
actors = {file = "adaq.csv", wikidata = true, contact = "adaq@example.org", endpoint = "https://adaq.example"}
figures = [{split = "channel", values = ["adaq"]}]
"""


def test_every_setting_is_either_shared_or_withheld_on_purpose():
    for name, field in Settings.model_fields.items():
        (section,) = (
            kind
            for kind in (field.annotation, *get_args(field.annotation))
            if isinstance(kind, type) and issubclass(kind, Section)
        )
        decided = [*SHARED.get(name, "").split(), *STAND_INS.get(name, ()), *WITHHELD.get(name, "").split()]
        assert sorted(decided) == sorted(section.model_fields), name


def test_no_path_or_address_is_shared_and_the_rest_is_a_valid_study(rich):
    mask = Mask(Plan(Study(rich)), ["channel"], [])
    shared = shared_settings(parse_settings(PRIVATE, ""), mask)
    assert "adaq" not in json.dumps(shared).lower()
    again = Settings.model_validate(shared)
    assert (again.statements.model, again.language_model.name) == ("tagger", "chat.gguf")
    assert mask.model("some/model") == "some/model"


def test_authors_who_serve_as_outlets_are_hidden(rich):
    assert Mask(Plan(Study(rich)), ["author", "language", "channel"], ["channel"]).hidden == ["author"]
