"""Where a model runs, and at what precision."""

import os

import torch

from claimloop.errors import ClaimloopError


def pick_device() -> str:
    """The device named in CLAIMLOOP_DEVICE, or else the fastest one present."""
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.insert(0, "mps")
    if torch.cuda.is_available():
        present = ["cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count())), *present]
    wanted = os.environ.get("CLAIMLOOP_DEVICE", "").strip().lower() or present[0]
    if wanted not in present:
        raise ClaimloopError(
            f"CLAIMLOOP_DEVICE is '{wanted}', but torch finds no such device here. "
            f"Unset it, or choose from: {', '.join(present)}."
        )
    return wanted


def numeric_mode(device: str) -> str:
    return "fp16" if device.startswith("cuda") else "fp32"
