"""What `dagster dev` opens in a checkout: the demo study in data/."""

from claimloop.pipelines.definitions import build
from claimloop.state.demo import SOURCE, write_demo

defs = build(write_demo(SOURCE))
