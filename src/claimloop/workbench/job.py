"""A run that the workbench starts, in a process of its own: `python -m claimloop.workbench.job STUDY JOB`."""

import json
import sys
from typing import Literal

import claimloop
from claimloop.process import tune

Job = Literal["update", "units", "statements", "statement_units", "sample", "whole", "discover"]
SAMPLE_DOCUMENTS = 2000


def main(study: str, job: str, options: str = "{}") -> None:
    try:
        match job:
            case "update":
                claimloop.update(study)
            case "units" | "statements" | "statement_units":
                claimloop.update(study, until=job)
            case "sample":
                claimloop.run(study, sample=SAMPLE_DOCUMENTS)
            case "whole":
                claimloop.run(study)
            case "discover":
                claimloop.discover(study, **json.loads(options))
    except (claimloop.ClaimloopError, OSError) as error:
        sys.exit(" ".join(str(error).split()))


if __name__ == "__main__":
    tune()
    main(*sys.argv[1:])
