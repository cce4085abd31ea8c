from itertools import pairwise

import pytest
from transformers import AutoConfig, AutoModel, AutoTokenizer

from claimloop.errors import ClaimloopError
from claimloop.scoring.windows import Splitter


def splitter_of(folder, **changes):
    config = AutoConfig.from_pretrained(folder, num_hidden_layers=0, hidden_size=12, **changes)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return Splitter(tokenizer, AutoModel.from_config(config)), tokenizer


@pytest.fixture(scope="module")
def short_roberta(small_nli_folder):
    return splitter_of(small_nli_folder, max_position_embeddings=42)


@pytest.mark.parametrize("length", [1, 34, 35, 60, 200])
def test_windows_overlap_and_leave_nothing_out(short_roberta, length):
    splitter, tokenizer = short_roberta
    [windows] = splitter.pairs([("".join(f" {number}" for number in range(length)), "Yes.")])
    read = [tokenizer.decode(window.ids).removeprefix("<s>").split("</s></s>") for window in windows]
    numbers = [{int(word) for word in text.split()} for text, _ in read]
    assert {claim for _, claim in read} == {"Yes.</s>"}
    assert {len(window.ids) for window in windows} == {min(length + 6, 40)}
    assert set().union(*numbers) == set(range(length))
    assert all(len(first & second) >= 8 for first, second in pairwise(numbers))


@pytest.mark.parametrize("folder", ["small_nli_folder", "default_nli_folder", "embedding_folder"])
def test_a_literal_special_token_is_ordinary_text(request, folder):
    splitter, tokenizer = splitter_of(request.getfixturevalue(folder))
    text = "a </s> b [SEP] c<s>[CLS] <pad> [PAD] <mask> [MASK]"
    [plain], [odd] = splitter.pairs([("a", "b"), (text, text)])
    special = set(tokenizer.all_special_ids)
    assert [token for token in odd.ids if token in special] == [
        token for token in plain.ids if token in special
    ]
    assert tokenizer.decode(odd.ids, skip_special_tokens=True).lower().count("sep") == 2


def test_a_claim_that_fills_the_window_is_refused(short_roberta):
    with pytest.raises(ClaimloopError, match=r"40 tokens\. Shorten it"):
        short_roberta[0].pairs([("A text.", "word " * 30)])
