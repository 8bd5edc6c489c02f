from functools import cache

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoModelForMaskedLM,
    BertConfig,
    BertTokenizer,
    GPT2Config,
    GPT2LMHeadModel,
    RobertaConfig,
    RobertaTokenizer,
    XLMRobertaConfig,
    XLMRobertaTokenizer,
    pipeline,
)
from wordfreq import top_n_list

import versebeat.pipelines  # noqa: F401
from versebeat.modeling.tasks.substitution import search

LETTERS = "abcdefghijklmnopqrstuvwxyzáéíóúâêôãõàç.,:;!?'"
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def get_common_words(*languages):
    return [word for code in languages for word in top_n_list(code, 1500) if word.isalpha() and len(word) > 1]


def build_wordpiece_tokenizer(words):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *("##" + letter for letter in LETTERS), *words]
    return BertTokenizer({token: token_id for token_id, token in enumerate(dict.fromkeys(tokens))}, strip_accents=False)


def train_bpe_tokenizer(words, directory):
    trainer = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trainer.train_from_iterator([" " + " ".join(words)], 4000, 1, show_progress=False, special_tokens=specials)
    trainer.save_model(str(directory))
    return RobertaTokenizer.from_pretrained(directory)


def build_sentencepiece_tokenizer(words):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *LETTERS, *("▁" + word for word in words)]
    return XLMRobertaTokenizer([(token, -5.0) for token in dict.fromkeys(tokens)])


def save_masked_lm(directory, config, tokenizer, context_length=130):
    torch.manual_seed(0)
    settings = config(vocab_size=len(tokenizer), max_position_embeddings=context_length, initializer_range=0.5, **SIZES)
    AutoModelForMaskedLM.from_config(settings).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def save_causal_lm(directory, tokenizer):
    torch.manual_seed(0)
    GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1)).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="session")
def model_paths(tmp_path_factory):
    """Directories of randomly initialized models. `wordpiece` covers both languages and is also the embedder."""
    make_directory = tmp_path_factory.mktemp
    bpe_tokenizer = train_bpe_tokenizer(get_common_words("en"), make_directory("merges"))
    return {
        "wordpiece": save_masked_lm(
            make_directory("wordpiece"), BertConfig, build_wordpiece_tokenizer(get_common_words("en", "pt"))
        ),
        "bpe": save_masked_lm(make_directory("bpe"), RobertaConfig, bpe_tokenizer),
        "causal": save_causal_lm(make_directory("causal"), bpe_tokenizer),
        "sentencepiece": save_masked_lm(
            make_directory("sentencepiece"),
            XLMRobertaConfig,
            build_sentencepiece_tokenizer(get_common_words("en", "pt")),
        ),
        "short": save_masked_lm(
            make_directory("short"), BertConfig, build_wordpiece_tokenizer(get_common_words("en")), context_length=18
        ),
    }


@pytest.fixture(scope="session")
def default_options(model_paths):
    return {"theme_model": model_paths["wordpiece"], "sense_model": model_paths["causal"], "theme": "the ocean"}


@pytest.fixture(scope="session")
def load_pipeline(model_paths, default_options):
    return cache(lambda name: pipeline("thematic-transform", model=model_paths[name], **default_options))


@pytest.fixture(scope="session")
def transform(load_pipeline):
    return load_pipeline("wordpiece")


@pytest.fixture
def eager_transform(transform, monkeypatch):
    """A pipeline that replaces every replaceable word, regardless of its random model's scores."""
    compute_utility = search._compute_expected_utility
    monkeypatch.setattr(search, "_compute_expected_utility", lambda *arguments: compute_utility(*arguments) + 1000)
    return transform
