"""What is stale. Runs, `status`, the sensors and the workbench all ask here."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from claimloop.adapters.stamps import WHOLE, Stamp
from claimloop.errors import ClaimloopError
from claimloop.hashing import fingerprint
from claimloop.state.scope import Scope
from claimloop.state.steps import STEPS, code_version, steps_for, steps_until
from claimloop.state.study import Study

if TYPE_CHECKING:
    import polars as pl

SCREEN_ABOVE_PAIRS = 15_000


class Plan:
    """A view of the shards at one moment. Make a new one after writing any."""

    def __init__(self, study: Study, scope: Scope | None = None) -> None:
        self.study: Study = study
        self.scope: Scope = scope or Scope.load(study)
        self.stamp: Callable[[str, str], Stamp | None] = cache(study.stamps.stamp)
        self.forget_fingerprints()

    def forget_fingerprints(self) -> None:
        """For a step that adds to a file which it also reads."""
        self.fingerprint: Callable[[str, str], str | None] = cache(self._fingerprint)
        self._current: Callable[[str], dict[str, Stamp]] = cache(self._current_stamps)

    @cached_property
    def months(self) -> dict[str, dict[str, Any]]:
        """Each month of the corpus, in order, with its `days` and the `digest` of its rows."""
        stamp = self.stamp("sources", WHOLE)
        return stamp.notes["months"] if stamp else {}

    @cached_property
    def days(self) -> list[str]:
        return [day for month in self.months.values() for day in month["days"]]

    @property
    def has_authors(self) -> bool:
        """A known format brings its authors, whether or not the study names a column for them."""
        return bool((stamp := self.stamp("sources", WHOLE)) and stamp.notes["has_authors"])

    @property
    def matched_days(self) -> list[str]:
        return self.scope.within(
            day for month in self.current("matches") for day in self.months[month]["days"]
        )

    def wants(self, step: str) -> bool:
        return STEPS[step].wanted(self.study)

    def parts(self, step: str) -> list[str]:
        if not self.wants(step):
            return []
        return list(self.months) if STEPS[step].monthly else [WHOLE]

    def is_current(self, step: str, part: str = WHOLE) -> bool:
        stamp = self.stamp(step, part)
        if stamp is None or stamp.fingerprint != self.fingerprint(step, part):
            return False
        if step == "sources":
            return all(
                (rows := self.stamp("rows", month)) and rows.digest == own["digest"]
                for month, own in self.months.items()
            )
        return all((self.study.root / path).exists() for path in stamp.notes.get("files", ()))

    def current(self, step: str) -> list[str]:
        return list(self._current(step))

    def stamps(self, step: str) -> dict[str, Stamp]:
        """The stamps of a step's current parts."""
        return dict(self._current(step))

    def settings_of(self, step: str, part: str) -> str:
        return fingerprint(STEPS[step].settings(self, part))

    def has_present_settings(self, step: str, part: str) -> bool:
        """If such a shard is stale, that is for its inputs or the code."""
        stamp = self.stamp(step, part)
        return stamp is not None and stamp.notes.get("made_with") == self.settings_of(step, part)

    def stale(self, step: str) -> list[str]:
        return [part for part in self.parts(step) if part not in self._current(step)]

    def scan(self, step: str) -> "pl.LazyFrame":
        """A step's current shards. A stale one is never read."""
        if not (parts := self.current(step)):
            raise ClaimloopError(
                f"The step '{step}' is not up to date. Run `claimloop run {self.study.root}`."
            )
        return self.study.shards.scan(step, parts)

    def digests(self, step: str) -> dict[str, str]:
        # Files that arrive leave `sources` usable: they are no part of the study until it reads them.
        parts = [WHOLE] if step == "sources" else self.current(step)
        return {part: stamp.digest for part in parts if (stamp := self.stamp(step, part))}

    @property
    def is_whole(self) -> bool:
        return not self.scope.sample and len(self.scope.within(self.days)) == len(self.days)

    @cached_property
    def is_screened(self) -> bool:
        settings = self.study.settings
        units = sum(stamp.rows for stamp in self.stamps("units").values())
        large = units * len(settings.claims) > SCREEN_ABOVE_PAIRS
        screen = settings.scoring.screen if settings.claims else "never"
        return screen == "always" or (screen == "auto" and large)

    def todo(self, until: str | None = None) -> list[str]:
        """The steps after `sources` that a run must take: the stale ones, and those built from them."""
        wanted = steps_until(until, self.study) - {"sources"}
        stale = {name for name in wanted if self.stale(name)}
        if stale and "pilot" in wanted:
            stale.add("pilot")  # an answer may arrive before the run starts
        return [name for name in STEPS if name in wanted and steps_for(name, self.study) & stale]

    def _current_stamps(self, step: str) -> dict[str, Stamp]:
        parts = (part for part in self.parts(step) if self.is_current(step, part))
        return {part: stamp for part in parts if (stamp := self.stamp(step, part))}

    def _fingerprint(self, name: str, part: str) -> str | None:
        """None while the step lacks a current input. `results` publishes whichever inputs there are."""
        if not self.wants(name):
            return None
        step = STEPS[name]
        inputs = []
        for source in filter(self.wants, step.inputs):
            digests: Any
            if step.monthly and STEPS[source].monthly:
                digests = (stamp := self._current(source).get(part)) and stamp.digest
            else:
                digests = self.digests(source)
            if not digests and name != "results":
                return None
            # A month's own digest in `sources` is among the step's settings.
            inputs.append(None if step.monthly and source == "sources" else digests)
        return fingerprint(code_version(), inputs, step.settings(self, part))
