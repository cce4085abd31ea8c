"""What a cluster is sent."""

from importlib import import_module

import pytest
from distributed import LocalCluster

from claimloop.adapters.cluster import Cluster
from claimloop.adapters.hub import ModelSource
from claimloop.errors import ClaimloopError
from claimloop.scoring import worker
from claimloop.scoring.worker import ModelFiles


def test_only_the_models_own_files_are_sent(tmp_path):
    own = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt"}
    for name in (*own, "hf_token.txt", "tokenized_interviews.csv", "database_config.json", "vocabulary.xlsx"):
        (tmp_path / name).touch()
    assert set(ModelFiles("model", tmp_path).files) == own


def test_a_cluster_with_other_code_is_refused(tmp_path, monkeypatch):
    def downgrade():
        def read_on_worker(kind, name, inputs):
            return inputs

        import_module("claimloop.scoring.worker").read_on_worker = read_on_worker

    def read():
        with cluster.used():
            return list(cluster.stream(dict, ModelSource("model", tmp_path), ["A text."]))

    (tmp_path / "model").mkdir()
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as workers:
        cluster = Cluster(workers.scheduler_address)
        monkeypatch.setattr(worker, "CODE", "newer")
        with pytest.raises(ClaimloopError, match=r"worker at tcp://127.* has another version"):
            read()
        with workers.get_client() as client:
            client.run(downgrade)
        with pytest.raises(ClaimloopError, match=r"cluster at tcp://127.* has another version"):
            read()
