"""The tables of study.toml together, and how they must fit each other."""

import re
import tomllib
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Self

from pydantic import (
    ValidationError,
    model_validator,
)

from claimloop.errors import ClaimloopError, suggest
from claimloop.settings.sections import (
    ActorSettings,
    AuditSettings,
    AuthorSettings,
    CalibrationSettings,
    Claim,
    ClassificationSettings,
    ClusterSettings,
    CorpusSettings,
    DagsterSettings,
    FigureSettings,
    LanguageModelSettings,
    Measure,
    NormalizationSettings,
    ScoringSettings,
    SentenceTypeSettings,
    StatementSettings,
    StudySettings,
    TeamSettings,
    TotalsSettings,
    Viewpoint,
)
from claimloop.settings.values import (
    ENGLISH_EMBEDDING,
    ENGLISH_MODEL,
    MULTILINGUAL_EMBEDDING,
    MULTILINGUAL_MODEL,
    Section,
    SentenceType,
)

_FILLERS = {"a", "an", "are", "be", "being", "has", "have", "in", "is", "of", "the", "to", "was", "were"}
_FILLERS |= {"can", "must", "should", "will"}


class Settings(Section):
    study: StudySettings = StudySettings()
    corpus: CorpusSettings
    authors: AuthorSettings | None = None
    scoring: ScoringSettings = ScoringSettings()
    language_model: LanguageModelSettings | None = None
    sentence_types: SentenceTypeSettings | None = None
    cluster: ClusterSettings | None = None
    dagster: DagsterSettings = DagsterSettings()
    statements: StatementSettings | None = None
    actors: ActorSettings = ActorSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    team: TeamSettings = TeamSettings()
    audit: AuditSettings = AuditSettings()
    claims: dict[str, Claim] = {}
    measures: dict[str, Measure] = {}
    viewpoints: dict[str, Viewpoint] = {}
    classification: ClassificationSettings = ClassificationSettings()
    totals: TotalsSettings | None = None
    figures: list[FigureSettings] = []
    normalization: NormalizationSettings | None = None

    @property
    def model(self) -> str:
        english = self.corpus.languages == ["en"]
        return self.scoring.model or (ENGLISH_MODEL if english else MULTILINGUAL_MODEL)

    @property
    def embedding(self) -> str:
        english = self.corpus.languages == ["en"]
        return self.scoring.embedding or (ENGLISH_EMBEDDING if english else MULTILINGUAL_EMBEDDING)

    @property
    def wordings(self) -> dict[str, str]:
        return {name: claim.text for name, claim in self.claims.items()}

    @property
    def type_filters(self) -> dict[str, list[SentenceType]]:
        return {name: claim.sentence_types for name, claim in self.claims.items() if claim.sentence_types}

    @property
    def needs_sentence_types(self) -> bool:
        return bool(self.sentence_types or self.corpus.sentence_types or self.type_filters)

    @property
    def subjects(self) -> dict[str, Claim | Viewpoint]:
        """What is calibrated."""
        return {**self.claims, **self.viewpoints}

    @property
    def sides(self) -> dict[str, str]:
        """The side of each viewpoint that counts for balance. Unless two are named, each is its own."""
        named = {name: viewpoint.side for name, viewpoint in self.viewpoints.items() if viewpoint.side}
        return named if len(set(named.values())) > 1 else {name: name for name in self.viewpoints}

    @property
    def names(self) -> list[str]:
        return [*self.claims, *self.measures, *self.viewpoints]

    @property
    def definitions(self) -> dict[str, str]:
        """What a coder is asked under each name. It names no claim, so it outlives their names."""
        found = self.wordings
        for name, measure in self.ordered_measures().items():
            shown = {
                part: f"“{found[part]}”" if part in self.claims else f"({found[part]})"
                for part in measure.parts
            }
            found[name] = "; and ".join(
                f"{word} of {', '.join(sorted(shown[part] for part in parts))}"
                for word, parts in measure.model_dump().items()
                if parts
            )
        return found | {name: viewpoint.definition for name, viewpoint in self.viewpoints.items()}

    def claims_in(self, name: str) -> set[str]:
        """The claims that a measure rests on. A claim or a viewpoint rests on itself."""
        if name not in self.measures:
            return {name}
        return {claim for part in self.measures[name].parts for claim in self.claims_in(part)}

    def ordered_measures(self) -> dict[str, Measure]:
        """Measures, each after the measures that it is built from."""
        order = TopologicalSorter({name: m.parts for name, m in self.measures.items()}).static_order()
        return {name: self.measures[name] for name in order if name in self.measures}

    @model_validator(mode="after")
    def _can_normalize(self) -> Self:
        wanted = self.normalization
        writes = wanted and wanted.method != "extractive" and (wanted.method or wanted.examples)
        if wanted and writes and not (wanted.model or self.language_model):
            raise ValueError(
                "'method' and 'examples' under [normalization] need a language model. Add [language_model], "
                "or remove them to have claims extracted."
            )
        return self

    @model_validator(mode="after")
    def _actors_are_quoted(self) -> Self:
        if (self.actors.file or self.actors.wikidata) and self.statements is None:
            raise ValueError("[actors] describes who is quoted. Add [statements] to find the quotations.")
        return self

    @model_validator(mode="after")
    def _viewpoints_have_their_parts(self) -> Self:
        if self.viewpoints and not self.statements:
            raise ValueError("viewpoints are looked for in statements. Add the line [statements].")
        if self.classification.classifier == "language_model" and not self.language_model:
            raise ValueError("[classification] asks for the language model. Add the table [language_model].")
        return self

    @model_validator(mode="after")
    def _types_fit(self) -> Self:
        for name, wanted in self.type_filters.items():
            for lost in (kind for kind in wanted if kind not in (self.corpus.sentence_types or wanted)):
                raise ValueError(
                    f"claim '{name}' asks for the sentence type '{lost}', which [corpus] filters out. "
                    "Add it there, or remove it here."
                )
        return self

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        names = [*self.claims, *self.measures]
        seen: set[str] = set()
        for name in self.names:
            # Names become file names, and some file systems ignore letter case.
            if not re.fullmatch(r"\w[\w-]{0,79}", name):
                raise ValueError(f"'{name}' cannot be a name. Use up to 80 letters, digits, '_' and '-'.")
            if name.casefold() in seen:
                raise ValueError(
                    f"the name '{name}' is used twice among claims, measures and viewpoints. Rename one."
                )
            seen.add(name.casefold())
        for name, measure in self.measures.items():
            for part in measure.parts:
                if part in self.viewpoints:
                    raise ValueError(
                        f"measure '{name}' counts documents, and the viewpoint '{part}' counts statements. "
                        "Build the measure from claims."
                    )
                if part not in names:
                    raise ValueError(
                        f"measure '{name}' names no claim '{part}'. {suggest(part, self.claims)}"
                    )
        for name in (name for figure in self.figures for name in figure.claims if name not in names):
            raise ValueError(f"[[figures]] names no claim '{name}'. {suggest(name, names)}")
        try:
            self.ordered_measures()
        except CycleError as error:
            raise ValueError(f"measures refer to themselves: {' -> '.join(error.args[1])}.") from None
        return self


def name_for(wording: str, taken: Iterable[str]) -> str:
    """A free name for a new claim, from its first telling words."""
    words = [word for word in re.findall(r"[^\W_]+", wording.lower()) if word not in _FILLERS]
    stem, used = "_".join(words[:3])[:40] or "claim", {name.casefold() for name in taken}
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}").casefold() not in used)


def parse_settings(text: str, source: str) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ClaimloopError(
            f"{source} is not valid TOML: {error}. Check the quotes and brackets there; "
            "a path with backslashes needs 'single quotes'."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"])
        match first["type"]:
            case "missing":
                problem = "is missing. Add it."
            case "model_type":
                problem = f"must be a table with keys of its own. Write [{where}] above them."
            case "value_error":
                problem = first["msg"].removeprefix("Value error, ")
            case _:
                problem = f"{first['msg']}, not {first['input']!r:.80}."
        raise ClaimloopError(f"{source}: {where + ': ' if where else ''}{problem}") from None
