"""Downloads, from an invented hub on loopback."""

from hashlib import sha1

import pytest
from huggingface_hub import constants
from mock_server import serving

from claimloop.adapters.hub import ModelSource
from claimloop.errors import ClaimloopError

COMMIT = "a" * 40
FILES = {
    "config.json": b"{}",
    "model-1.safetensors": b"one",
    "model-2.safetensors": b"two",
    "big.onnx": b"no",
}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The files in `hub.lost` cannot be had."""

    def answer(request):
        if "/tree/" in request.path:
            listed = (
                {"type": "file", "path": name, "size": len(data), "oid": sha1(data).hexdigest()}
                for name, data in FILES.items()
            )
            return 200, list(listed)
        if (name := request.path.rpartition("/")[2]) in server.lost or name not in FILES:
            return 403, b""
        return 200, FILES[name], {"X-Repo-Commit": COMMIT, "ETag": sha1(FILES[name]).hexdigest()}

    with serving(answer) as server:
        server.lost = set()
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server


def test_an_interrupted_download_is_completed_and_then_needs_no_hub(hub, tmp_path):
    source = ModelSource("town/model", tmp_path)
    hub.lost = {"model-2.safetensors"}
    with pytest.raises(ClaimloopError, match="could not be fetched"):
        source.folder()
    assert list(tmp_path.rglob("model-1.safetensors"))
    hub.lost = set()
    folder = source.folder()
    assert {path.name for path in folder.iterdir()} == FILES.keys() - {"big.onnx"}
    hub.requests.clear()
    assert (source.folder(), source.revision, hub.requests) == (folder, COMMIT, [])


def test_no_telemetry_is_sent_if_the_hub_was_imported_first(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    ModelSource("town/model", tmp_path).pin()
    assert hub.requests and not any("torch" in request.headers["User-Agent"] for request in hub.requests)
