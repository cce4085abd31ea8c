"""A study folder, read once: later edits and answers need a new `Study`."""

import glob
import json
import os
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from claimloop.adapters.answers import AnswerLog, Entry
from claimloop.adapters.cache import Cache
from claimloop.adapters.feeds import Feed
from claimloop.adapters.hub import ModelSource
from claimloop.adapters.snapshot import snapshot_files
from claimloop.adapters.stamps import Stamps
from claimloop.calibration.consensus import standing
from claimloop.errors import ClaimloopError, suggest
from claimloop.settings import Claim, Level, StatementSettings, Viewpoint, parse_settings
from claimloop.state.materials import PASSAGES, STATEMENTS, Material

# NumPy and Polars take longer to import than `status` to run, so what needs them is made on first use.
if TYPE_CHECKING:
    from claimloop.adapters.classifiers import Classifier
    from claimloop.adapters.cluster import Cluster
    from claimloop.adapters.entities import CachedTagger
    from claimloop.adapters.language_model import CachedLanguageModel
    from claimloop.adapters.models import CachedEmbedder, CachedScorer
    from claimloop.adapters.sentence_types import SentenceTyper
    from claimloop.adapters.shards import Shards

StudyPath = str | Path
Named = TypeVar("Named")
TRAINED_ON = "claimloop-trained-on.json"


class Study:
    def __init__(self, path: StudyPath) -> None:
        path = Path(path).expanduser().resolve()
        self.root = path.parent if path.name == "study.toml" else path
        self.file = self.root / "study.toml"
        try:
            self.settings = parse_settings(self.file.read_text(encoding="utf-8-sig"), str(self.file))
        except (FileNotFoundError, NotADirectoryError):
            raise ClaimloopError(
                f"There is no study.toml in {self.root}. Check the path, or start a study with "
                "`claimloop init STUDY FILE...`."
            ) from None
        except UnicodeDecodeError:
            raise ClaimloopError(f"{self.file} is not UTF-8 text. Save it again as UTF-8.") from None
        self.work = self.root / ".claimloop"
        self.results = self.root / "results"
        self.database = self.results / "study.duckdb"
        self.key_file = self.root / "pseudonyms.key"
        self.snapshot_folder = self.root / "wikidata"
        self.progress_file = self.work / "progress.json"
        self.stamps = Stamps(self.work / "shards")
        self.log = AnswerLog(self.root / "answers.sqlite")
        self.cache = Cache(self.work / "cache.sqlite")
        self.scoring_model = ModelSource(self.settings.model, self.root, self.settings.scoring.revision)
        self.embedding_model = ModelSource(self.settings.embedding, self.root)
        self._quoting = self.settings.statements or StatementSettings()

    @cached_property
    def shards(self) -> "Shards":
        from claimloop.adapters.shards import Shards

        return Shards(self.stamps.folder)

    @cached_property
    def cluster(self) -> "Cluster | None":
        from claimloop.adapters.cluster import Cluster

        return Cluster(self.settings.cluster.scheduler) if self.settings.cluster else None

    @cached_property
    def scorer(self) -> "CachedScorer":
        from claimloop.adapters.models import CachedScorer

        return CachedScorer(self.scoring_model, self.cache, self.cluster)

    @cached_property
    def viewpoint_scorer(self) -> "CachedScorer":
        from claimloop.adapters.models import CachedScorer

        if not (own := self.settings.classification.model):
            return self.scorer
        return CachedScorer(ModelSource(own, self.root, None, "classification"), self.cache, self.cluster)

    @cached_property
    def embedder(self) -> "CachedEmbedder":
        from claimloop.adapters.models import CachedEmbedder

        return CachedEmbedder(self.embedding_model, self.cache, self.cluster)

    @cached_property
    def language_model(self) -> "CachedLanguageModel | None":
        if not (chat := self.settings.language_model):
            return None
        from claimloop.adapters.language_model import CachedLanguageModel

        return CachedLanguageModel(chat, self.root, self.cache)

    @property
    def extracting_model(self) -> "CachedLanguageModel | None":
        return self.language_model if self._quoting.extractor == "auto" else None

    @cached_property
    def tagger(self) -> "CachedTagger":
        from claimloop.adapters.entities import CachedTagger

        source = ModelSource(self._quoting.model, self.root, self._quoting.revision, "statements")
        return CachedTagger(source, self.cache)

    @cached_property
    def typer(self) -> "SentenceTyper":
        from claimloop.adapters.sentence_types import SentenceTyper

        typing = self.settings.sentence_types
        return SentenceTyper(typing.model if typing else None, self.root, self.cache)

    def lock(self) -> BaseFileLock:
        """Held while shards or results are written. The system frees it when its holder dies."""
        self.work.mkdir(exist_ok=True)
        return FileLock(self.work / "lock", is_singleton=True)

    def is_busy(self) -> bool:
        try:
            with self.lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def claim(self, name: str) -> Claim:
        return self._named(name, self.settings.claims, "claim")

    def subject(self, name: str) -> Claim | Viewpoint:
        return self._named(name, self.settings.subjects, "claim")

    def definition(self, name: str) -> str:
        """A claim's wording, a measure's or a viewpoint's."""
        return self._named(name, self.settings.definitions, "claim or measure")

    def _named(self, name: str, known: Mapping[str, Named], kind: str) -> Named:
        if name not in known:
            raise ClaimloopError(f"{self.file} has no {kind} '{name}'. {suggest(name, known)}")
        return known[name]

    def material(self, name: str) -> Material:
        return STATEMENTS if name in self.settings.viewpoints else PASSAGES

    def units_step(self, names: Iterable[str]) -> str:
        """The step after which the units of all these names are in place."""
        return (STATEMENTS if self.settings.viewpoints.keys() & set(names) else PASSAGES).units

    def counted_in(self, material: Material) -> list[str]:
        """The claims and measures, or the viewpoints."""
        return [name for name in self.settings.names if self.material(name) is material]

    def classifier(self, name: str) -> "Classifier":
        from claimloop.adapters.classifiers import ByLanguageModel, ByScoring

        subject = self.subject(name)
        if isinstance(subject, Claim):
            return ByScoring(self.scorer, subject.hypotheses)
        if self.language_model and self.settings.classification.classifier == "language_model":
            from claimloop.viewpoints.classifying import instructions

            return ByLanguageModel(self.language_model, instructions(subject))
        return ByScoring(self.viewpoint_scorer, subject.hypotheses)

    @cached_property
    def entries(self) -> list[Entry]:
        return self.log.entries()

    def catch_up(self) -> None:
        """Add what has been logged since `entries` was read."""
        last = self.entries[-1].revision if self.entries else None
        self.entries = self.entries + self.log.entries(after=last or 0)

    def history(self, claim: str, task: str | None = None) -> list[Entry]:
        """The log's entries on a claim's present wording. A renamed claim keeps its answers."""
        wordings, task = self.settings.definitions, task or self.material(claim).task
        return [
            entry
            for entry in self.entries
            if entry.task == task
            and entry.wording == wordings[claim]
            and (entry.subject == claim or wordings.get(entry.subject) != entry.wording)
        ]

    def answers(self, claim: str) -> list[Entry]:
        return standing(self.history(claim))

    def level(self, claim: str) -> Level:
        """Once a whole document has been labelled, the claim's cut is fitted on documents."""
        if claim in self.settings.viewpoints:
            return "passage"  # a statement is one unit
        whole = any(a.purpose == "calibration" and a.start_char is None for a in self.answers(claim))
        return "document" if whole else self.settings.calibration.level

    def pilot_ids(self, claim: str) -> list[str]:
        entries = self.history(claim)
        return list(dict.fromkeys(e.sample for e in entries if e.sample and e.purpose == "calibration"))

    def trained_on(self, name: str) -> set[int]:
        from claimloop.adapters.classifiers import ByScoring

        classifier = self.classifier(name)
        return trained_on(classifier.model) if isinstance(classifier, ByScoring) else set()

    @cached_property
    def authors_file(self) -> Path | None:
        authors = self.settings.authors
        return self._existing(authors.file, "'file' under [authors]") if authors else None

    @cached_property
    def actors_file(self) -> Path | None:
        file = self.settings.actors.file
        return self._existing(file, "'file' under [actors]") if file else None

    @cached_property
    def picks(self) -> dict[int | None, Entry]:
        """The last word on who each name is, by the name's hash."""
        return {entry.text_hash: entry for entry in self.entries if entry.task == "actor"}

    @cached_property
    def totals_file(self) -> Path | None:
        totals = self.settings.totals
        return self._existing(totals.file, "'file' under [totals]") if totals else None

    @cached_property
    def examples_file(self) -> Path | None:
        name = self.settings.normalization and self.settings.normalization.examples
        return self._existing(name, "'examples' under [normalization]") if name else None

    @cached_property
    def sheet(self) -> Path | None:
        sheet = self.settings.corpus.sheet
        return self._existing(sheet, "'sheet' under [corpus]") if sheet else None

    def _existing(self, name: str, setting: str) -> Path:
        path = self.root / Path(name).expanduser()
        if not path.is_file():
            raise ClaimloopError(f"There is no file {path}. Correct {setting} in study.toml.")
        return path

    @cached_property
    def feeds(self) -> list[Feed]:
        return [Feed(self.root, url) for url in dict.fromkeys(self.settings.corpus.feeds)]

    @cached_property
    def files(self) -> dict[str, Path]:
        """The corpus's files in the order that they are read, each under the name shown for it."""
        own = [self.work, self.results, self.file, self.log.path, self.root / "study.lock", self.authors_file]
        own += [self.totals_file, self.examples_file, self.key_file, self.sheet]
        own += [self.actors_file, *snapshot_files(self.snapshot_folder)]
        inside_own = tuple(f"{path}{os.sep}" for path in own if path)
        resolved = cache(os.path.realpath)  # a thousand files share a few folders
        fetched = (path for feed in self.feeds for path in feed.files())
        found = {os.path.realpath(path): path.relative_to(self.root).as_posix() for path in fetched}
        for pattern in self.settings.corpus.files:
            pattern = str(Path(pattern).expanduser())
            if (self.root / pattern).is_file():
                pattern = glob.escape(pattern)
            names = {
                name: path
                for name in sorted(glob.glob(pattern, root_dir=self.root, recursive=True))  # noqa: PTH207
                if (path := self.root / name).is_file()
                and not is_unfinished(path)
                and not f"{path}{os.sep}".startswith(inside_own)
            }
            if not names:
                hint = "Correct it"
                if (self.root / pattern).is_dir():
                    hint = f"That is a folder: write '{pattern}/*'"
                raise ClaimloopError(
                    f"No file matches '{pattern}' (looked from {self.root}). "
                    f"{hint} under 'files' in study.toml."
                )
            for name, path in names.items():
                folder, file = os.path.split(path)
                real = os.path.realpath(path) if path.is_symlink() else f"{resolved(folder)}{os.sep}{file}"
                found.setdefault(real, name.replace(os.sep, "/"))
        return {name: Path(real) for name, real in sorted((name, real) for real, name in found.items())}

    @cached_property
    def file_stats(self) -> dict[str, Any]:
        return {name: file_stat(path) for name, path in self.files.items()}


def trained_on(scorer: "CachedScorer") -> set[int]:
    """Hashes of the documents and statements that a model was fine-tuned on. They cannot test it."""
    path = scorer.source.local / TRAINED_ON
    return set(json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else set()


def is_unfinished(path: Path) -> bool:
    """A download in progress, or the lock file of an open document."""
    return path.suffix in (".part", ".partial", ".crdownload", ".tmp") or path.name.startswith("~$")


def file_stat(path: Path) -> tuple[int, int, int]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
