"""What an open workbench keeps in memory. All of it can be made again from the study's folder."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, cast

from claimloop.adapters.progress import read_progress
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.state.audit_sizes import Size, Stage
from claimloop.state.auditing import Auditing
from claimloop.state.coding import Coding, Question
from claimloop.state.materials import Key
from claimloop.state.plan import Plan
from claimloop.state.reading import Found, Reading, Trials, read
from claimloop.state.rounds import Turn
from claimloop.state.study import Study, StudyPath
from claimloop.workbench.job import Job
from claimloop.workbench.runs import Runs
from claimloop.workbench.tasks import Tasks, Waiting

if TYPE_CHECKING:
    from claimloop.state.sentence_labelling import Labelling

Seat = tuple[str, str, str]  # a claim, a kind of round and a coder


class Desk:
    def __init__(self, path: StudyPath) -> None:
        self._opened = opened = Study(path)
        self.root = opened.root
        self.runs = Runs(opened.root, opened.work / "workbench-run.log", self._renew_codings)
        self.tasks = Tasks()
        self.saving = Lock()  # of study.toml
        self._own_progress = opened.work / "workbench-progress.json"
        self._own_progress.unlink(missing_ok=True)
        self._claims: set[str] = set()
        self._on_screen: dict[Seat, Key] = {}
        self._asking, self._auditing = Lock(), Lock()
        self._tried_to_prepare = False

    @property
    def has_statements(self) -> bool:
        study = self._opened
        return bool(study.settings.statements) or (study.shards.folder / "statements").is_dir()

    def study(self) -> Study:
        study = Study(self.root)
        study.progress_file = self._own_progress
        return study

    def plan(self, *names: str) -> Plan:
        """A plan with every passage in place and, if `names` has a viewpoint, every statement.

        If they are not, a run that scores nothing makes them.
        """
        plan = Plan(self.study())
        step = cast(Job, plan.study.units_step(names))
        if plan.months and not plan.stale(step):
            self._tried_to_prepare = False
            return plan
        if not self.runs.active and not plan.study.is_busy():
            self._tried_to_prepare = not self._tried_to_prepare
            if not self._tried_to_prepare:
                raise ClaimloopError(self.runs.failure or "The corpus is not read yet. Reload to try again.")
            self.runs.start(step)
        doing = "splitting it into passages" if step == "units" else "finding its statements"
        raise Waiting(f"Reading the corpus and {doing}")

    def coding(self, claim: str, *, wait: bool = False) -> Coding:
        study = self.study()
        version = self._version(study, claim), study.subject(claim)
        doing = None if wait else "Scoring a sample of the corpus, to choose questions from"
        self._claims.add(claim)
        kept = partial(self.tasks.result, ("coding", claim), version, partial(self._new_coding, claim), doing)
        if (coding := kept()).is_outdated():
            self.tasks.forget(("coding", claim))
            return kept()
        return coding

    @contextmanager
    def auditing(self, name: str, *, wait: bool = False) -> Iterator[Auditing]:
        """For answering, by one request at a time. Its plan may be too old to draw from."""
        study = self.study()
        version = (
            self._version(study, name),
            str(study.settings.subjects),
            study.settings.definitions.get(name),
        )
        doing = None if wait else "Finding the audit's documents"
        auditing = self.tasks.result(("audit", name), version, lambda: Auditing(self.plan(name), name), doing)
        with self._auditing:
            yield auditing

    def offer(self, plan: Plan, name: str) -> tuple[Stage | None, list[Size]]:
        """The kind of an audit's next draw, and the sizes for it."""

        def make() -> tuple[Stage | None, list[Size]]:
            auditing = Auditing(plan, name)
            return (stage := auditing.next_draw()), auditing.sizes() if stage else []

        study = plan.study
        steps = study.material(name).units, study.material(name).matches
        version = fingerprint(study.definition(name), len(study.entries), [plan.digests(s) for s in steps])
        return self.tasks.result(("offer", name), version, make, "Counting what the audit can draw from")

    def labelling(self, *, wait: bool = False) -> "Labelling":
        from claimloop.state.sentence_labelling import Labelling  # scikit-learn is slow to import

        doing = None if wait else "Embedding a sample of sentences, to choose questions from"
        return self.tasks.result(
            "labelling", self._version(self.study()), lambda: Labelling(self.plan()), doing
        )

    def turn(
        self, seat: Seat, choose: Callable[[Collection[Key]], Turn], find: Callable[[Key], Question | None]
    ) -> Turn:
        """A question stays on a coder's screen until it is answered, and goes to nobody else meanwhile."""
        with self._asking:
            others = [key for at, key in self._on_screen.items() if at[:2] == seat[:2] and at != seat]
            turn = choose(others)
            if seat in self._on_screen and (question := find(self._on_screen[seat])):
                return replace(turn, question=question)
            if turn.question:
                self._on_screen[seat] = turn.question.key
            return turn

    def show_again(self, seat: Seat, key: Key) -> None:
        with self._asking:
            self._on_screen[seat] = key

    def answered(self, seat: Seat, key: Key) -> None:
        with self._asking:
            if self._on_screen.get(seat) == key:
                del self._on_screen[seat]

    def search(self, plan: Plan, source: str, query: str, seed: int) -> Reading:
        find = partial(read, plan, source, query, seed, whole=True)
        key = "search", source, query, seed
        return self.tasks.result(key, self._version(plan.study), find, "Reading the whole corpus")

    def prepare_trials(self) -> None:
        self.tasks.begin("trials", self._version(self.study()), self._new_trials)

    def best_matches(self, wording: str) -> list[Found]:
        version = self._version(self.study())
        trials = self.tasks.result("trials", version, self._new_trials, "Embedding a sample of the corpus")
        find = partial(trials.best_matches, wording)
        return self.tasks.result(("matches", wording), version, find, "Scoring the nearest passages")

    def activity(self) -> dict[str, Any]:
        """Cheap enough to poll. `version` changes whenever a page's figures may have."""
        study = self._opened
        running = self.runs.active or study.is_busy()
        watched = [study.file, study.log.path, *study.shards.folder.glob("*")]
        return {
            "running": running,
            "stoppable": self.runs.active,
            "due": self.runs.due,
            "failure": self.runs.failure,
            "progress": read_progress(study.progress_file) if running else None,
            "own_progress": read_progress(self._own_progress),
            "version": fingerprint(
                running, self.runs.finished, self.runs.due, [_changed(p) for p in watched]
            ),
        }

    def _new_coding(self, claim: str) -> Coding:
        return Coding(self.plan(claim), claim)

    def _new_trials(self) -> Trials:
        return Trials(self.plan())

    def _renew_codings(self) -> None:
        """A run's scores bring further passages that may be asked about."""
        for claim in list(self._claims):
            self.tasks.renew(("coding", claim), partial(self._new_coding, claim))

    def _version(self, study: Study, *names: str) -> str:
        steps = ("documents", "passages", "units", study.units_step(names))
        shards = [_changed(study.shards.folder / step) for step in steps]
        return fingerprint(study.settings.model_dump(exclude={"claims", "measures", "viewpoints"}), shards)


def _changed(path: Path) -> int | None:
    """A folder counts as changed when a shard is renamed into it."""
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None
