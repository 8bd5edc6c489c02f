"""Builders of tiny random models with three tokenizer families."""

import json
import string

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from wordfreq import top_n_list

COMMON_WORDS = [word for word in top_n_list("en", 600) if word.isalpha()]
CHARACTERS = string.ascii_letters + string.digits + ".,:;!?'[]|"
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def build_tokenizer(family, scratch_directory=None):
    """Return a `wordpiece`, `sentencepiece` or `bpe` tokenizer. Only `bpe` needs `scratch_directory`."""
    if family == "wordpiece":
        suffixes = ["##" + character for character in CHARACTERS]
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS, *suffixes, *COMMON_WORDS]
        return transformers.BertTokenizer({token: index for index, token in enumerate(dict.fromkeys(tokens))})
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "sentencepiece":
        tokens = [*specials, "▁", *CHARACTERS, *("▁" + word for word in COMMON_WORDS)]
        return transformers.XLMRobertaTokenizer([(token, -5.0) for token in dict.fromkeys(tokens)])
    trainer = ByteLevelBPETokenizer()
    trainer.train_from_iterator([" " + " ".join(COMMON_WORDS)], 1500, 1, show_progress=False, special_tokens=specials)
    trainer.save_model(str(scratch_directory))
    return transformers.RobertaTokenizer.from_pretrained(scratch_directory)


def save_model(directory, auto_class, config_class, tokenizer):
    torch.manual_seed(0)
    sizes = SIZES | {"vocab_size": len(tokenizer), "max_position_embeddings": 160, "initializer_range": 0.3}
    auto_class.from_config(config_class(**sizes)).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def write_pooling_config(directory, config):
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    entries = [{"path": path, "type": f"sentence_transformers.models.{name}"} for path, name in modules]
    (directory / "modules.json").write_text(json.dumps(entries))
    (directory / "1_Pooling").mkdir(exist_ok=True)
    (directory / "1_Pooling/config.json").write_text(json.dumps(config))


def update_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
