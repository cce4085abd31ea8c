"""From labels to a model folder that serves the study."""

import pytest
import town
from town import edit, query

import claimloop


def test_a_fine_tuned_folder_serves_as_the_model_and_is_not_tested_on_its_training_texts(study):
    seen = town.posts().head(30)
    town.truth(seen).write_csv(study / "training.csv")
    assert claimloop.finetune(study, study / "mine", labels=study / "training.csv") == 60
    edit(study, town.SMALL_MODEL, "mine")
    claimloop.calibrate(study, labels=study / "gold.csv")
    asked = query(study, "SELECT text FROM answers JOIN documents USING (doc_id)")["text"]
    assert set(asked).isdisjoint(seen["text"])
    for found in claimloop.evaluate(study, study / "gold.csv"):
        assert found.asked > 30
        assert found.confusion.f1 > 0.85


def test_too_few_labels_and_a_folder_in_use_are_refused(study):
    with pytest.raises(claimloop.ClaimloopError, match="at least 50 labels"):
        claimloop.finetune(study, study / "mine")
    with pytest.raises(claimloop.ClaimloopError, match="already exists"):
        claimloop.finetune(study, study / "posts", labels=study / "gold.csv")
