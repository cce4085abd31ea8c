"""Writing a model's folder whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from claimloop.errors import ClaimloopError


def check_unused(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ClaimloopError(f"{out} already exists. Name a new folder for the model, or delete that one.")


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` if nothing fails."""
    try:
        check_unused(out)
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
            draft = Path(scratch, "model")
            yield draft
            if out.exists():
                out.rmdir()
            draft.rename(out)
    except OSError as error:
        raise ClaimloopError(
            f"Cannot write the model to {out} ({error.strerror}). Name another folder."
        ) from None
