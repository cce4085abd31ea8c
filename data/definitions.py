"""What `dagster dev` opens in a checkout: the demo study, in this folder."""

from pathlib import Path

from claimloop.pipelines.definitions import build
from claimloop.state.demo import write_demo

defs = build(write_demo(Path(__file__).parent))
