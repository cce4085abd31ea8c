"""Where a model runs, and at what precision."""

import os
import sys
from contextlib import suppress
from ctypes import CDLL
from functools import cache
from getpass import getuser
from pathlib import Path
from tempfile import gettempdir

from filelock import BaseFileLock, FileLock, Timeout

from claimloop.errors import ClaimloopError

_held: list[BaseFileLock] = []


def pick_devices() -> list[str]:
    """Those named in CLAIMLOOP_DEVICE, or else all of the fastest kind present."""
    import torch

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count() * torch.cuda.is_available())]
    present = ["cuda"] * bool(gpus) + gpus + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    named = _named()
    for device in named:
        if device not in present:
            raise ClaimloopError(
                f"CLAIMLOOP_DEVICE names '{device}', but torch finds no such device here. "
                f"Unset it, or choose from: {', '.join(present)}."
            )
    if len(set(map(numeric_mode, named))) > 1:
        raise ClaimloopError("CLAIMLOOP_DEVICE names devices of different precision. Name GPUs alone.")
    return named or (gpus if len(gpus) > 1 else present[:1])


def pick_device() -> str:
    return pick_devices()[0]


@cache
def own_device() -> str:
    """For one of several processes on a machine: a GPU that no other has taken, while there is one."""
    import torch

    devices = pick_devices()
    for device in devices if len(devices) > 1 else ():
        name = f"claimloop-{getuser()}-gpu-{torch.cuda.get_device_properties(device).uuid}.lock"
        with suppress(Timeout):
            _held.append(FileLock(Path(gettempdir(), name), thread_local=False).acquire(blocking=False).lock)
            return device
    return devices[os.getpid() % len(devices)]


def numeric_mode(device: str) -> str:
    return "fp16" if device.startswith("cuda") else "fp32"


def mode_in_use() -> str:
    """That of `pick_device`. Importing torch takes seconds, so it is asked only if it could find a GPU."""
    if set(_named()) <= {"cpu"} and (_named() or not _has_gpu_driver()):
        return numeric_mode("cpu")
    return numeric_mode(pick_device())


def _named() -> list[str]:
    return os.environ.get("CLAIMLOOP_DEVICE", "").lower().replace(",", " ").split()


@cache
def _has_gpu_driver() -> bool:
    """Nvidia's, or AMD's, whose GPUs torch calls "cuda" too."""
    windows = sys.platform == "win32"
    for library in ("nvcuda.dll", "amdhip64_6.dll", "amdhip64_7.dll") if windows else ("libcuda.so.1",):
        with suppress(OSError):
            return bool(CDLL(library))
    return Path("/dev/kfd").exists() or Path("/dev/dxg").exists()
