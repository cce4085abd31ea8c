"""The demo."""

from pathlib import Path

from claimloop.api.running import run
from claimloop.api.summary import Status
from claimloop.state.demo import write_demo
from claimloop.state.study import StudyPath


def demo(folder: StudyPath = "claimloop-demo") -> Status:
    """Build the demo study on State of the Union addresses in `folder`, and run it."""
    write_demo(Path(folder).expanduser())
    return run(folder)
