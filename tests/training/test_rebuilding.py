import copy
import json

import pytest
import torch
from safetensors.torch import load_file

from tools import rebuild
from tools.phonemizer import CONFIG, train_phonemizer
from versebeat import InputError, Lexicon
from versebeat.dataset_builder import songs
from versebeat.modeling.backends.ngram import Trigram


@pytest.fixture
def run_rebuild(tmp_path, monkeypatch):
    """Run the tool in a directory that contains a book, with only a few of the shipped songs."""
    song_subset = tmp_path / "few.jsonl"
    song_subset.write_bytes(b"\n".join(songs.list_song_files()[0].read_bytes().splitlines()[:6]))
    monkeypatch.setattr(songs, "list_song_files", lambda: [song_subset])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book.txt").write_text("the harp is on the hill\nand all the vale is still\n")
    return lambda command, *extra_arguments: rebuild.main([*command.split(), *extra_arguments])


def test_the_prior_has_each_source_but_no_stock_name_or_test_line(run_rebuild, tmp_path):
    rows = ["My printer jammed. Tom fixed it.", "She gave Mary a lift.", "The walrus slept beside the heater."]
    (tmp_path / "prose.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in rows))
    (tmp_path / "test.txt").write_text("the walrus slept beside a heater\n")
    run_rebuild("prior --books book.txt --prose prose.jsonl --exclude test.txt --out prior.safetensors")
    known = Trigram.load_file(tmp_path / "prior.safetensors").ids.keys()
    assert {"harp", "printer"} <= known
    assert len(known) > 50
    assert not {"tom", "mary", "walrus"} & known


def test_the_byt5_is_stored_in_half_precision(run_rebuild, tmp_path):
    tiny = "--set=architecture={d_model: 8, d_ff: 8, d_kv: 4, num_heads: 2, num_layers: 1}"
    quick = "--set=compile=false --set=batch_size=4 --set=sort_batches=1 --set=validation_lines=2"
    run_rebuild(f"byt5 --books book.txt --out new {quick}", tiny, "--set=trainer={max_steps: 2}")
    assert {values.dtype for values in load_file(tmp_path / "new/model.safetensors").values()} == {torch.float16}


def test_the_adapter_learns_from_the_songs(run_rebuild, tiny_writer, capsys):
    run_rebuild("adapter --out new --set=adapter.layers_to_transform=[1]", f"--set=model={tiny_writer}")
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["lines"] > 20


def test_the_pronunciation_model_learns_its_words_and_replaces_no_file(tmp_path):
    config = copy.deepcopy(CONFIG)
    config["model"] |= {"d_model": 48, "d_fft": 48, "layers": 1, "dropout": 0.0}
    words = ["cat", "dog", "sun"]
    train_phonemizer(words, tmp_path, 250, config)
    guesses = Lexicon(phonemizer=tmp_path).predict_pronunciations(words)
    assert [guess.phonemes for guess in guesses] == [Lexicon().reading(word).phonemes for word in words]
    with pytest.raises(InputError, match="already holds files"):
        train_phonemizer(words, tmp_path, 1, config)
