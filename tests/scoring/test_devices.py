import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest
import torch

from claimloop.errors import ClaimloopError
from claimloop.scoring import devices
from claimloop.scoring.devices import mode_in_use, numeric_mode, own_device, pick_device, pick_devices


@pytest.fixture
def machine(monkeypatch):
    def equip(gpus=0, mps=False, wanted=""):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(devices, "_has_gpu_driver", lambda: gpus > 0)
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
    assert (pick_device(), numeric_mode(device), mode_in_use()) == (device, mode, mode)


def test_the_cache_is_read_without_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAIMLOOP_DEVICE", "cpu" if devices._has_gpu_driver() else "")
    program = """
import sys, pathlib
from claimloop.adapters.models import Cache, CachedEmbedder, ModelSource
folder = pathlib.Path(sys.argv[1])
assert CachedEmbedder(ModelSource(".", folder), Cache(folder / "cache")).missing(["new"]) == ["new"]
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


def test_every_gpu_is_used_unless_some_are_named(machine):
    machine(gpus=3)
    assert pick_devices() == ["cuda:0", "cuda:1", "cuda:2"]
    machine(gpus=3, wanted="cuda:0, CUDA:2")
    assert pick_devices() == ["cuda:0", "cuda:2"]
    machine(gpus=3, wanted="cuda:0,cpu")
    with pytest.raises(ClaimloopError, match="different precision"):
        pick_devices()


def test_workers_on_one_machine_each_take_a_gpu_of_their_own(machine, monkeypatch, tmp_path):
    machine(gpus=3)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: SimpleNamespace(uuid=device[-1]))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    taken = [own_device.__wrapped__() for _ in range(4)]
    assert taken[:3] == ["cuda:0", "cuda:1", "cuda:2"] and taken[3] in taken[:3]


def test_a_device_that_is_not_there_is_named(machine):
    machine(wanted="cuda")
    with pytest.raises(ClaimloopError, match=r"'cuda'.*choose from: cpu"):
        pick_device()
