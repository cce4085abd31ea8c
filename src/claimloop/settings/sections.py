"""Each table of study.toml by itself."""

import re
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from claimloop.errors import suggest
from claimloop.settings.values import (
    LANGUAGE_MODEL,
    MAX_SHOTS,
    NAMES_MODEL,
    Context,
    Level,
    Method,
    NormalizationMethod,
    Period,
    Quantity,
    Section,
    SentenceTypes,
    Text,
    Texts,
    Wording,
    web_address,
)


class StudySettings(Section):
    timezone: str = "UTC"
    period: Period | None = None
    refresh: Annotated[str, StringConstraints(pattern=r"^(@[a-z]+|[\d*/,-]+( +[\w*/,-]+){4})$")] = "0 * * * *"

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in (zones := available_timezones()):
            hint = suggest(zone, sorted(zones))
            hint = hint if hint.startswith("Did") else "Use a name such as 'Europe/Berlin'."
            raise ValueError(f"unknown time zone '{zone}'. {hint}")
        return zone


class Columns(Section):
    text: Text = "text"
    id: Text | None = None
    time: Text | None = None
    author: Text | None = None
    date_order: Literal["day-first", "month-first"] | None = None


class CorpusSettings(Columns):
    files: Texts = []
    feeds: Texts = []
    columns: dict[str, Columns] = {}  # for the files that match a pattern, in place of the names above
    file_names: Text | None = None
    sheet: Text | None = None
    keep: Texts = []
    languages: Texts = ["en"]
    keywords: Texts = []
    retweets: Literal["drop", "keep"] = "drop"
    near_copies: Literal["drop", "keep"] = "keep"
    split: Literal["auto", "sentences", "never"] = "auto"
    sentence_types: SentenceTypes = []

    def pattern_for(self, file: str) -> str | None:
        """The first key of `columns` that a file's name matches."""
        patterns = {key: Path(key).expanduser().as_posix() for key in self.columns}
        matching = (
            key
            for key, pattern in patterns.items()
            if file == pattern or fnmatchcase(file, pattern.replace("**/", "*"))
        )
        return next(matching, None)

    def columns_for(self, file: str) -> Columns:
        pattern = self.pattern_for(file)
        if pattern is not None:
            return self.columns[pattern]
        return Columns(**self.model_dump(include={*Columns.model_fields}))

    @model_validator(mode="after")
    def _has_sources(self) -> Self:
        if not (self.files or self.feeds):
            raise ValueError("'files' is missing or empty. List the files to read, or 'feeds' to poll.")
        for url in self.feeds:
            if not re.fullmatch(r"https?://[^\s/]+\S*", url):
                raise ValueError(f"the feed '{url}' is no web address. Start it with https:// or http://.")
        fields = re.findall(r"\{(\w+)\}", self.file_names or "")
        if len(set(fields)) < len(fields):
            raise ValueError("'file_names' has the same field twice. Write * for one of them.")
        return self

    @field_validator("languages")
    @classmethod
    def _language_codes(cls, codes: list[str]) -> list[str]:
        for code in codes:
            if not re.fullmatch(r"[A-Za-z]{2}([-_]\w+)?", code):
                raise ValueError(f"'{code}' is not a language code. Use two letters, such as 'en' or 'de'.")
        return sorted({code[:2].lower() for code in codes})


class AuthorSettings(Section):
    file: Text
    key: Text


class ScoringSettings(Section):
    model: Text | None = None
    revision: Text | None = None
    embedding: Text | None = None
    screen: Literal["auto", "always", "never"] = "auto"


class LanguageModelSettings(Section):
    model: Text | None = None
    revision: Text | None = None
    endpoint: Text | None = None
    key_variable: Text | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 300
    max_tokens: Annotated[int, Field(ge=1)] = 1024

    @property
    def name(self) -> str:
        return self.model or LANGUAGE_MODEL

    @field_validator("endpoint")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        url = web_address(url, "http://localhost:11434/v1").removesuffix("/chat/completions")
        return url if url.count("/") > 2 else f"{url}/v1"

    @field_validator("key_variable")
    @classmethod
    def _no_key(cls, name: str | None) -> str | None:
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError(
                "give the name of an environment variable, such as 'OPENAI_API_KEY', never the key itself."
            )
        return name

    @model_validator(mode="after")
    def _names_the_servers_model(self) -> Self:
        if self.endpoint and not self.model:
            raise ValueError("an endpoint needs a model too. Give the name that the server knows it by.")
        return self


class SentenceTypeSettings(Section):
    model: Text | None = None


class ClusterSettings(Section):
    scheduler: Text

    @field_validator("scheduler")
    @classmethod
    def _address(cls, address: str) -> str:
        if not re.fullmatch(r"((tcp|tls)://)?[^\s/]+:\d{1,5}", address):
            raise ValueError(f"'{address}' is no scheduler's address. Write it as tcp://HOST:PORT.")
        return address


class DagsterSettings(Section):
    postgres: Text | None = None

    @field_validator("postgres")
    @classmethod
    def _without_a_password(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"postgres(ql)?://([\w.-]+@)?([\w.-]+(:\d{1,5})?)?/[\w.-]+", url):
            raise ValueError(
                "write the address like 'postgresql://USER@HOST:5432/DATABASE', without a password or a "
                "query. The password belongs in ~/.pgpass or in the variable PGPASSWORD."
            )
        return url


class StatementSettings(Section):
    topic: Text | None = None
    similarity: Annotated[float, Field(ge=-1, le=1)] = 0.175  # the least, to the topic
    outlet: Text | None = None
    extractor: Literal["auto", "rules"] = "auto"  # "auto" is the language model, where the study has one
    model: Text = NAMES_MODEL
    revision: Text | None = None


class ActorSettings(Section):
    file: Text | None = None
    wikidata: bool = False
    contact: Text | None = None
    endpoint: Text = "https://www.wikidata.org/w/api.php"
    language: Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}(-[a-z]+)*$")] | None = None
    religion: bool = False
    ideology: bool = False

    @field_validator("endpoint")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        return web_address(url, cls.model_fields["endpoint"].default)

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.wikidata and not re.fullmatch(
            r"[ -~]*(\w@\w|https?://\w)[ -~]*", self.contact or "", re.ASCII
        ):
            raise ValueError(
                "Wikidata requires a way to reach whoever queries it. "
                "Set 'contact' to your email address or web page, in ASCII."
            )
        return self


class CalibrationSettings(Section):
    method: Method = "learned"
    budget: Annotated[int, Field(ge=1)] = 20
    level: Level = "passage"


class TeamSettings(Section):
    overlap: Annotated[float, Field(ge=0, le=1)] = 0.25
    practice: Annotated[int, Field(ge=0, le=100)] = 5


class AuditSettings(Section):
    breaks: list[date] = []


class Claim(Section):
    text: Wording
    codebook: str = ""
    sentence_types: SentenceTypes = []

    @property
    def hypotheses(self) -> list[str]:
        return [self.text]


class Viewpoint(Section):
    """Coders are asked about the definition. The model looks for any of the claims."""

    definition: Wording
    claims: list[Wording] = []
    codebook: str = ""
    side: Annotated[str, StringConstraints(strip_whitespace=True, max_length=80)] = ""

    @property
    def text(self) -> str:
        return self.definition

    @property
    def hypotheses(self) -> list[str]:
        return list(dict.fromkeys(self.claims)) or [self.definition]


class ClassificationSettings(Section):
    """How statements are classified for viewpoints."""

    classifier: Literal["scoring", "language_model"] = "scoring"
    model: Text | None = None  # in place of the one under [scoring], such as a fine-tuned one
    context: Context = "text"

    @property
    def knows_actor(self) -> bool:
        """Whether the classifier is told who speaks. The neighbouring sentences mostly say so too."""
        return self.context != "text"

    @model_validator(mode="after")
    def _one_classifier(self) -> Self:
        if self.model and self.classifier != "scoring":
            raise ValueError("'model' is for the classifier \"scoring\". Remove one of the two keys.")
        return self


class Measure(Section):
    any: Texts = []
    all: Texts = []
    none: Texts = []

    @property
    def parts(self) -> list[str]:
        return [*self.any, *self.all, *self.none]

    @model_validator(mode="after")
    def _has_parts(self) -> Self:
        if not self.parts:
            raise ValueError("a measure needs claims under 'any', 'all' or 'none'.")
        return self


class NormalizationSettings(Section):
    over: Literal["matches", "sample"] = "matches"
    size: Annotated[int, Field(ge=1)] | None = None
    method: NormalizationMethod | None = None
    model: Text | None = None
    examples: Text | None = None
    shots: Annotated[int, Field(ge=0, le=MAX_SHOTS)] = 3


class TotalsSettings(Section):
    file: Text
    per: Period
    name: Text = "the supplied totals"


class FigureSettings(Section):
    claims: Texts = []
    show: Quantity | None = None
    period: Period | None = None
    split: Text | None = None
    values: Texts = []
