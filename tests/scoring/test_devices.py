import pytest
import torch

from claimloop.errors import ClaimloopError
from claimloop.scoring.devices import numeric_mode, pick_device


@pytest.fixture
def machine(monkeypatch):
    def equip(gpus=0, mps=False, wanted=""):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setenv("CLAIMLOOP_DEVICE", wanted)

    return equip


@pytest.mark.parametrize(
    ("equipment", "device", "mode"),
    [
        ({}, "cpu", "fp32"),
        ({"mps": True}, "mps", "fp32"),
        ({"gpus": 1}, "cuda", "fp16"),
        ({"gpus": 1, "wanted": "CPU"}, "cpu", "fp32"),
        ({"gpus": 2, "wanted": "cuda:1"}, "cuda:1", "fp16"),
    ],
)
def test_the_fastest_device_is_picked_unless_one_is_named(machine, equipment, device, mode):
    machine(**equipment)
    assert (pick_device(), numeric_mode(device)) == (device, mode)


def test_a_device_that_is_not_there_is_named(machine):
    machine(wanted="cuda")
    with pytest.raises(ClaimloopError, match=r"'cuda'.*choose from: cpu"):
        pick_device()
