"""cleanlab and shap, which only the extra `training` installs."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from claimloop.errors import ClaimloopError


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise ClaimloopError(
            f'This needs the package {name}. Install it with pip install ".[training]".'
        ) from None


@contextmanager
def seeded_globally() -> Iterator[None]:
    """Both libraries draw from NumPy's global generator."""
    state = np.random.get_state()
    np.random.seed(0)
    try:
        yield
    finally:
        np.random.set_state(state)
