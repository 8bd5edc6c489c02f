import math
import string

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration, T5Tokenizer

import versebeat.eval.coherence
from versebeat.eval.coherence import compute_coherence
from versebeat.utils.errors import InputError


def test_the_score_is_the_mean_loss_of_the_fill_and_its_closing_sentinel(small_t5):
    tokenizer, model = ByT5Tokenizer(), T5ForConditionalGeneration.from_pretrained(small_t5)
    labels = tokenizer("<extra_id_0>sea<extra_id_1>", add_special_tokens=False, return_tensors="pt").input_ids
    with torch.no_grad():
        logits = model(**tokenizer("The<extra_id_0>calls", return_tensors="pt"), labels=labels).logits[0]
    expected = -sum(logits.log_softmax(-1)[position, labels[0, position]] for position in range(1, 5)) / 4
    assert compute_coherence(["The "], ["sea"], [" calls"], small_t5) == pytest.approx([expected.item()], abs=1e-4)


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.text("ab é", max_size=20)] * 3), min_size=2, max_size=5))
def test_padding_and_order_do_not_change_a_score(small_t5, items):
    unbatched = [compute_coherence(*zip(item), small_t5)[0] for item in items]
    assert compute_coherence(*zip(*items, strict=True), small_t5, batch_size=4) == pytest.approx(unbatched, abs=1e-4)


def test_the_metric_reads_each_form_of_gap(load_metric, small_t5):
    gaps = ["<extra_id_0>", "<10>", "<extra_id_0>10<extra_id_1>", "<E0>10<E1>"]
    lines = [f"The {gap} calls" for gap in gaps]
    result = load_metric("t5_coherence").compute(
        predictions=["sea"] * 4, references=lines, model=small_t5, per_item=True
    )
    expected = compute_coherence(["The"], ["sea"], ["calls"], small_t5)
    assert [result["coherence"], *result["coherence_per_item"]] == pytest.approx(expected * 5, abs=1e-4)


@pytest.mark.parametrize("line", ["No gap here", "<10> and <10>"])
def test_a_line_without_exactly_one_gap_is_refused(load_metric, small_t5, line):
    with pytest.raises(InputError, match="one gap"):
        load_metric("t5_coherence").compute(predictions=["sea"], references=[line], model=small_t5)


def test_bad_arguments_are_refused_and_no_items_need_no_model(small_t5, tmp_path):
    assert compute_coherence([], [], [], str(tmp_path)) == []
    with pytest.raises(InputError, match="2 fills for 1 left"):
        compute_coherence(["a"], ["b", "c"], ["d"], small_t5)
    with pytest.raises(InputError, match="item 1 is over the limit"):
        compute_coherence(["a" * 600], ["b"], ["c"], small_t5)
    with pytest.raises(InputError, match="cannot load"):
        compute_coherence(["a"], ["b"], ["c"], str(tmp_path))
    with pytest.raises(InputError, match="cannot load the coherence model"):
        compute_coherence(["a"], ["b"], ["c"], small_t5, device="abacus")


def test_non_words_and_unknown_tokens_score_worse_than_a_word(tmp_path):
    pieces = ["<pad>", "</s>", "<unk>", "▁", "▁river", ".", *string.ascii_lowercase]
    pieces += [f"<extra_id_{number}>" for number in range(99, -1, -1)]
    tokenizer = T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces])
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    model = T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), dropout_rate=0.0, **sizes))
    # As in a pretrained T5, the unknown token is more frequent in training than the word.
    fills = ["river", "🌊", "🌊", "🌊", "", "."]
    labels = tokenizer([f"<extra_id_0> {fill}<extra_id_1>" for fill in fills], padding=True, return_tensors="pt")
    inputs = tokenizer(["the <extra_id_0> calls"] * len(fills), return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(30):
        model(**inputs, labels=labels.input_ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    fills = ["river", "rïver", "🌊", "river 🌊", "河", "", "."]
    river, accented, *others = compute_coherence(["the"] * 7, fills, ["calls"] * 7, str(tmp_path))
    assert river == pytest.approx(accented)
    assert river < math.log(len(tokenizer)) <= min(others)


def test_the_default_device_is_the_available_accelerator(small_t5, monkeypatch):
    requested_devices, load = [], versebeat.eval.coherence._load_model
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(
        versebeat.eval.coherence,
        "_load_model",
        lambda name, device: requested_devices.append(device) or load(name, "cpu"),
    )
    compute_coherence(["a"], ["b"], ["c"], small_t5)
    assert requested_devices == [torch.device("mps")]
