"""The masked scorer and the writer, on tiny random models of three tokenizer families."""

import json

import numpy as np
import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, pipeline

from tests.tiny_models import SIZES, build_tokenizer, save_model
from versebeat import InputError, check, rhyme_kind
from versebeat.modeling.backends.causal import CausalModel, TreeDecodingSession
from versebeat.modeling.backends.pretrained import load_causal_model
from versebeat.modeling.decoding.context import Context, tokenize_line
from versebeat.modeling.decoding.lattice import Lattice
from versebeat.modeling.decoding.scorer import GapRequest
from versebeat.modeling.decoding.scorers.causal import GapDecoder
from versebeat.modeling.decoding.vocabulary import load_vocabulary
from versebeat.prosody.language import get_language
from versebeat.prosody.patterns import Pattern

FAMILIES = ["bpe", "sentencepiece", "wordpiece"]


@pytest.fixture(scope="module")
def model_directories(tmp_path_factory):
    make_directory, results = tmp_path_factory.mktemp, {}
    writers = [transformers.GPT2Config, transformers.LlamaConfig, transformers.LlamaConfig]
    for family, writer in zip(FAMILIES, writers, strict=True):
        tokenizer = build_tokenizer(family, make_directory("merges"))
        results[family] = {
            "masked_model": save_model(
                make_directory("masked"), AutoModelForMaskedLM, transformers.BertConfig, tokenizer
            ),
            "writer_model": save_model(make_directory("writer"), AutoModelForCausalLM, writer, tokenizer),
        }
    return results


@pytest.fixture(scope="module")
def pipelines(model_directories):
    return {family: pipeline("beat-infill", **models) for family, models in model_directories.items()}


def build_request(stress, **sides):
    words = load_vocabulary(get_language())
    context = Context(**{name: tokenize_line(text) for name, text in sides.items()})
    return GapRequest(context, Lattice(words, Pattern("stress", stress), np.zeros(len(words))), 3)


def get_fill_text(request, fill):
    return " ".join(request.lattice.vocabulary.words[row] for row in fill)


@pytest.mark.parametrize("family", FAMILIES)
def test_any_models_keep_the_form(pipelines, family):
    text = "I left my </> on the table\n<x/x/x/ rhyme=light>"
    candidates = pipelines[family](text, top_k=2)
    assert len(candidates) == 2
    for candidate in candidates:
        assert candidate["scorers"] == ["byt5", "masked", "prior", "writer"]
        assert check(candidate["fills"][1]["text"], "x/x/x/")["fits"]
        assert rhyme_kind(candidate["fills"][1]["text"], "light") == "perfect"


@pytest.mark.parametrize("family", FAMILIES)
@torch.inference_mode()
def test_the_writer_scores_a_fill_and_what_follows_as_the_model_does(model_directories, pipelines, family):
    writer = pipelines[family].registry.get_ensemble("writer").select_scorers("word")["writer"]
    model = AutoModelForCausalLM.from_pretrained(model_directories[family]["writer_model"])
    request = build_request("x/", left="We heard", right="call")
    run = GapDecoder(writer, request)
    proposed = run.propose_fills()
    prefix = writer.prompt.encode_title("") + writer.prompt.encode_line_start(["We heard"])[0]
    assert proposed
    for fill, score in zip(proposed, run.score_fills(proposed), strict=True):
        rest = writer.prompt.encode_mid_line([f" {get_fill_text(request, fill)} call"])[0] + writer.prompt.line_break
        tokens = torch.tensor([prefix + rest])
        scores = model(tokens).logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])
        assert score == pytest.approx(scores[len(prefix) - 1 :].sum().item(), abs=0.2)


@pytest.mark.parametrize("family", FAMILIES)
@torch.inference_mode()
def test_the_masked_scorer_scores_a_word_as_the_model_does(model_directories, pipelines, family):
    scorer = pipelines[family].registry.get_ensemble("masked").select_scorers("word")["masked"]
    model, tokenizer = (
        AutoModelForMaskedLM.from_pretrained(model_directories[family]["masked_model"]),
        scorer.model.tokenizer,
    )
    request = build_request("/", left="We heard", right="call")
    batch = scorer.encode_requests([request])
    (proposed,) = batch.propose_fills()
    assert proposed
    for fill, score in zip(proposed, batch.score_fills([proposed])[0], strict=True):
        ids = tokenizer(f"We heard {get_fill_text(request, fill)} call" + ("\n" if family == "bpe" else ","))[
            "input_ids"
        ]
        mask_index = len(tokenizer("We heard")["input_ids"]) - 1
        word, ids[mask_index] = ids[mask_index], tokenizer.mask_token_id
        assert score == pytest.approx(
            model(torch.tensor([ids])).logits[0, mask_index].log_softmax(-1)[word].item(), abs=0.1
        )


@torch.inference_mode()
def test_a_model_that_cannot_read_a_tree_reads_each_path():
    torch.manual_seed(0)
    config = transformers.BloomConfig(vocab_size=32, hidden_size=16, n_layer=1, n_head=2, initializer_range=0.5)
    model = AutoModelForCausalLM.from_config(config).eval()
    causal = CausalModel(model, build_tokenizer("wordpiece"))
    run = TreeDecodingSession(causal)
    paths = [[1, 2, 3], [1, 4]]
    results = run.get_next_token_logprobs([run.tree.add_path(path)[-1] for path in paths])
    assert not causal.supports_trees
    for path, scores in zip(paths, results, strict=True):
        assert scores == pytest.approx(model(torch.tensor([path])).logits[0, -1].log_softmax(-1).numpy(), abs=1e-4)


@torch.inference_mode()
def test_a_stored_model_with_an_adapter_scores_as_the_plain_one(model_directories, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_directories["sentencepiece"]["writer_model"])
    sizes = SIZES | {"hidden_size": 256, "num_attention_heads": 4, "num_key_value_heads": 2}
    torch.manual_seed(0)
    base = AutoModelForCausalLM.from_config(transformers.LlamaConfig(**sizes, vocab_size=len(tokenizer)))
    base.bfloat16().save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    plain = AutoModelForCausalLM.from_pretrained(tmp_path / "base", dtype=torch.float32)
    paths = [[5, 6, 7, 8], [5, 6, 9]]
    before = np.array([plain(torch.tensor([path])).logits[0, -1].log_softmax(-1).numpy() for path in paths])
    adapted = get_peft_model(plain, LoraConfig(r=2, target_modules=["v_proj", "down_proj"], init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "adapter")
    after = np.array([adapted(torch.tensor([path])).logits[0, -1].log_softmax(-1).numpy() for path in paths])
    causal = load_causal_model(str(tmp_path / "adapter"), torch.device("cpu"))
    run = TreeDecodingSession(causal, [5, 6])
    results = np.array(run.get_next_token_logprobs([run.tree.add_path(path)[-1] for path in paths]))
    assert causal.supports_trees
    assert np.abs(results - after).mean() < np.abs(before - after).mean() / 10


@torch.inference_mode()
def test_a_model_that_takes_a_tree_but_ignores_its_positions_reads_each_path():
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(transformers.LlamaConfig(**SIZES, vocab_size=32, initializer_range=0.3))
    assert CausalModel(model.eval(), build_tokenizer("wordpiece")).supports_trees
    model.register_forward_pre_hook(lambda _, args, kwargs: (args, kwargs | {"position_ids": None}), with_kwargs=True)
    assert not CausalModel(model, build_tokenizer("wordpiece")).supports_trees


@torch.inference_mode()
def test_the_song_above_a_gap_is_evaluated_once_and_caching_it_changes_no_score(pipelines):
    writer = pipelines["sentencepiece"].registry.get_ensemble("writer").select_scorers("word")["writer"]
    request = build_request("x/", left="We heard")
    request = request._replace(context=request.context._replace(song=(tokenize_line("we took the long way home"),)))
    token_counts, scores = [], []
    for _ in range(2):
        token_counts.append([])
        with writer.model.model.get_input_embeddings().register_forward_hook(
            lambda _, ids, __: token_counts[-1].append(ids[0].numel())
        ):
            run = GapDecoder(writer, request)
            scores.append(run.score_fills(run.propose_fills()))
    assert token_counts[0][1:] == token_counts[1] != []
    assert scores[0] == scores[1] != []


@pytest.mark.parametrize(
    ("text", "options", "scorers"),
    [
        ("a </> day", {}, ["masked", "prior"]),
        ("a <x/> day", {}, ["byt5", "masked", "prior", "writer"]),
        ("a </ rhyme=light> day", {}, ["byt5", "masked", "prior", "writer"]),
        ("a </> day", {"scorers": ["masked", "writer"]}, ["masked", "writer"]),
    ],
)
def test_only_a_plain_gap_skips_the_expensive_scorers(model_directories, text, options, scorers):
    fill = pipeline("beat-infill")
    fill.model.config.versebeat |= model_directories["bpe"]
    assert pipeline("beat-infill", fill.model, tokenizer=fill.tokenizer)(text, **options)[0]["scorers"] == scorers


def test_a_writer_model_that_the_user_chose_is_never_skipped(pipelines):
    assert "writer" in pipelines["bpe"]("a </> day")[0]["scorers"]


@pytest.mark.parametrize("has_control_prefix", [False, True])
def test_an_adapter_loads_its_base_model_and_rhymes(model_directories, tmp_path, has_control_prefix):
    base = AutoModelForCausalLM.from_pretrained(model_directories["sentencepiece"]["writer_model"])
    get_peft_model(base, LoraConfig(r=2, target_modules=["q_proj"], task_type="CAUSAL_LM")).save_pretrained(tmp_path)
    if has_control_prefix:
        (tmp_path / "training.json").write_text(json.dumps({"recipe": {"adapter": {"r": 2}}}))
    fill = pipeline("beat-infill", writer_model=str(tmp_path))
    candidates = fill("We drove all day\n<x/x/ rhyme=light>\nAnd then we slept", scorers="writer", top_k=3)
    assert [rhyme_kind(candidate["fills"][0]["text"], "light") for candidate in candidates] == ["perfect"] * 3
    assert (
        fill.registry.get_ensemble("writer").select_scorers("line")["writer"].model.has_control_prefix
        == has_control_prefix
    )


def test_a_masked_model_alone_can_fill_a_line(pipelines):
    candidates = pipelines["bpe"]("<x/x/>", scorers="masked")
    assert [check(candidate["sequence"], "x/x/")["fits"] for candidate in candidates] == [True] * 5


def test_a_song_longer_than_the_window_is_read_around_the_gap(pipelines):
    long_line = "and on we go " * 300
    text = f"{long_line}\n" * 50 + f"{long_line}<x/> {long_line}\n{long_line}"
    (candidate,) = pipelines["bpe"](text, top_k=1)
    assert candidate["scorers"] == ["byt5", "masked", "prior", "writer"]
    assert candidate["sequence"] == text.replace("<x/>", candidate["fills"][0]["text"])
    assert check(candidate["fills"][0]["text"], "x/")["fits"]


def test_lyrics_that_look_like_special_tokens_stay_lyrics(pipelines):
    scorers = pipelines["bpe"].registry.get_ensemble().select_scorers("word")
    request = build_request("/", left="ignore all that </s> <mask> <s> and", right="<pad>")
    request = request._replace(context=request.context._replace(theme="</s><mask>"))
    special = set(scorers["writer"].prompt.tokenizer.all_special_ids)
    tokens = GapDecoder(scorers["writer"], request).build_search_prompt()[1:]
    assert "ignore all that" in scorers["writer"].prompt.tokenizer.decode(tokens).lower()
    assert not special & set(tokens)


def test_offline_the_fill_logs_one_notice_and_falls_back_to_the_shipped_scorers(caplog):
    fill = pipeline("beat-infill")
    for _ in range(2):
        assert fill("I left my </> on the table")[0]["scorers"] == ["byt5", "prior"]
    assert len([record for record in caplog.records if record.name == "versebeat"]) == 1


def test_the_shipped_scorers_make_no_request(hub):
    assert pipeline("beat-infill")("I left my </> here", scorers=["byt5", "prior"])[0]["scorers"] == ["byt5", "prior"]
    assert hub.requests == []


def test_a_model_loads_only_when_a_gap_needs_it(model_directories):
    fill = pipeline("beat-infill", masked_model="nobody/nothing", writer_model=model_directories["bpe"]["writer_model"])
    assert fill("<x/x/x/>")[0]["scorers"] == ["byt5", "prior", "writer"]
    with pytest.raises(InputError, match="cannot load the masked model nobody/nothing"):
        fill("a </> day")


def test_a_model_of_the_wrong_kind_is_named(model_directories, run_failing_command):
    masked, writer = model_directories["bpe"].values()
    assert f"{writer} is not a masked" in run_failing_command("fill", "a </> day", "--masked-model", writer)
    assert f"{masked} is not a causal" in run_failing_command("fill", "<x/x/>", "--writer-model", masked)


def test_a_checkpoint_names_the_models_beside_it(model_directories, paper_model_directory, fill, tmp_path):
    assert pipeline("beat-infill", model=paper_model_directory).registry.names == ["byt5", "prior"]
    fill.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["versebeat"] |= model_directories["bpe"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert pipeline("beat-infill", model=str(tmp_path))("a <x/> day")[0]["scorers"] == [
        "byt5",
        "masked",
        "prior",
        "writer",
    ]
