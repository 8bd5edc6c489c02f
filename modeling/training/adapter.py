"""Training a LoRA adapter on the control prefix: a line's length, its ending and the next line, and the theme."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

from versebeat.modeling.backends.adapter import CONTROL_PREFIX_KEY
from versebeat.modeling.backends.causal_prompt import CausalPrompt
from versebeat.modeling.backends.hub import ADAPTER_WEIGHTS, split_revision
from versebeat.modeling.backends.loading import translate_load_errors
from versebeat.modeling.backends.pretrained import locate_model
from versebeat.modeling.backends.quantization import has_bfloat16
from versebeat.modeling.backends.token_tree import TokenTree
from versebeat.modeling.corpus import DatasetSource, has_split, read_split
from versebeat.modeling.decoding.context import ContextLine, tokenize_line
from versebeat.modeling.training.arguments import get_device_batch_size
from versebeat.modeling.training.batches import Batch
from versebeat.modeling.training.recipe import Recipe, check_types, load_recipe
from versebeat.utils.errors import InputError

# The probability that a prompt has each part, so that the model also works without it. Set manually.
_WITH_THEME, _WITH_NEXT_LINE = 0.5, 0.6
_ENDING_WORDS = {0: 0.2, 1: 0.55, 2: 0.1, 3: 0.08, 4: 0.07}
_PASSAGE_LINES = 12
"""A longer song is split, to bound memory. Set manually."""


class SungLine(NamedTuple):
    """A line of a song, and whether a new stanza starts with it."""

    words: ContextLine
    syllables: int
    starts_stanza: bool


class Passage(NamedTuple):
    """A song, or part of a long one."""

    theme: str
    lines: list[SungLine]


def read_passages(data: DatasetSource, split: str) -> list[Passage]:
    """Return the songs of a dataset's split."""
    rows = read_split(data, split, ["poem_id", "stanza", "text", "stress"], optional=["theme"]).to_pylist()
    passages = []
    for _, group in groupby(rows, itemgetter("poem_id")):
        song = list(group)
        lines = [
            SungLine(tokenize_line(row["text"]), len(row["stress"]), row["stanza"] != above["stanza"])
            for above, row in zip([song[0], *song], song, strict=False)
        ]
        for start in range(0, len(lines), _PASSAGE_LINES):
            passages.append(Passage(song[0].get("theme") or "", lines[start : start + _PASSAGE_LINES]))
    return passages


class AdapterBatches(torch.utils.data.Dataset[Batch]):
    """The batches of all epochs. Each is one token tree, with every line both plain and after a control prefix."""

    def __init__(self, passages: Sequence[Passage], prompt: CausalPrompt, epochs: float, size: int, seed: int) -> None:
        self._passages, self._prompt, self._size, self._seed = passages, prompt, size, seed
        generator, count = random.Random(seed), len(passages)
        order = [index for _ in range(math.ceil(epochs)) for index in generator.sample(range(count), count)]
        self._order = order[: math.ceil(epochs * count)]

    def __len__(self) -> int:
        return math.ceil(len(self._order) / self._size)

    def __getitem__(self, index: int) -> Batch:
        tree, generator = TokenTree(), random.Random(f"{self._seed} {index}")
        target_nodes = []
        for passage_index in self._order[index * self._size : (index + 1) * self._size]:
            target_nodes += self._add_passage(tree, self._passages[passage_index], generator)
        return tree.build_inputs(0, len(tree), torch.float32) | {
            "parent_nodes": torch.tensor([tree.parents[node] for node in target_nodes]),
            "labels": torch.tensor([tree.tokens[node] for node in target_nodes]),
        }

    def _add_passage(self, tree: TokenTree, passage: Passage, generator: random.Random) -> list[int]:
        """Add `passage` to `tree`, and return the nodes that contribute to the loss."""
        prompt, target_nodes = self._prompt, []
        last_node = tree.add_path(prompt.encode_title(passage.theme if generator.random() < _WITH_THEME else ""))[-1]
        for line, following in zip(passage.lines, [*passage.lines[1:], None], strict=True):
            if line.starts_stanza:
                last_node = tree.add_path(prompt.line_break, last_node)[-1]
            shows_next_line = generator.random() < _WITH_NEXT_LINE
            next_line = following.words if following and shows_next_line and not following.starts_stanza else ()
            (count,) = generator.choices(list(_ENDING_WORDS), list(_ENDING_WORDS.values()))
            ending = line.words[max(1, len(line.words) - count) :]
            prefix_nodes = tree.add_path(prompt.encode_control_prefix(next_line, line.syllables), last_node)
            ending_nodes = tree.add_path(prompt.encode_ending(ending), prefix_nodes[-1])
            end_nodes = tree.add_path(prompt.control_prefix_end, (prefix_nodes + ending_nodes)[-1])
            tokens = prompt.encode_lines([line.words])
            # The loss on a one-word ending teaches the model to choose the rhyme word before the line.
            target_nodes += ending_nodes if len(ending) == 1 else []
            target_nodes += tree.add_path(tokens, end_nodes[-1])
            plain = tree.add_path(tokens, last_node)
            target_nodes += plain
            last_node = plain[-1]
        return target_nodes


class AdapterTrainer(Trainer):
    """Runs each token tree as one sequence, and computes the loss at its target nodes."""

    def __init__(
        self, model: Any, arguments: TrainingArguments, train: AdapterBatches, validation: AdapterBatches | None
    ) -> None:
        super().__init__(model, arguments, data_collator=itemgetter(0), train_dataset=train, eval_dataset=validation)
        self.label_names = ["labels"]
        self.model_accepts_loss_kwargs = False
        self._dtype = model.dtype

    def compute_loss(
        self, model: Any, inputs: Batch, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the mean cross-entropy of a batch."""
        mask = inputs["attention_mask"].clamp(min=torch.finfo(self._dtype).min).to(self._dtype)
        outputs = model(inputs["input_ids"], attention_mask=mask, position_ids=inputs["position_ids"], use_cache=False)
        loss = torch.nn.functional.cross_entropy(outputs.logits[0, inputs["parent_nodes"]].float(), inputs["labels"])
        return (loss, outputs) if return_outputs else loss


class AdapterJob:
    """A new or continued LoRA adapter on the recipe's causal model, whose weights are frozen."""

    def __init__(self, recipe: Recipe, data: DatasetSource, arguments: TrainingArguments) -> None:
        self.recipe = recipe
        train = read_passages(data, "train")
        validation = read_passages(data, "validation") if has_split(data, "validation") else []
        self.line_count = sum(len(passage.lines) for passage in train)
        use_bfloat16 = arguments.bf16 or (arguments.device.type == "cpu" and has_bfloat16())
        check_types(recipe.adapter, LoraConfig, "adapter.")
        with translate_load_errors("writer model", recipe.model):
            files = locate_model(str(recipe.model))
            dtype = torch.bfloat16 if use_bfloat16 else torch.float32
            base, tokenizer = files.load_base_model(AutoModelForCausalLM, dtype=dtype)
            # PEFT queries the Hub at every checkpoint unless the base model is a directory.
            base.name_or_path = str(files.directory)
            adapter = files.adapter_directory
            resumed_model = adapter and PeftModel.from_pretrained(base, str(adapter), is_trainable=True)
        if resumed_model:
            self.model: Any = resumed_model
            self.recipe = replace(recipe, adapter=_read_adapter_settings(recipe, resumed_model.active_peft_config))
        else:
            settings: dict[str, Any] = {"task_type": "CAUSAL_LM", **recipe.adapter}
            self.model = get_peft_model(base, LoraConfig(**settings))
        self.model.active_peft_config.base_model_name_or_path = str(files.directory)
        self._base_name = str(files.directory.resolve()) if Path(files.name).is_dir() else files.name
        prompt = CausalPrompt(tokenizer)
        size = get_device_batch_size(recipe, arguments)
        batches = AdapterBatches(train, prompt, recipe.epochs, size, arguments.seed)
        held_out = AdapterBatches(validation, prompt, 1, size, arguments.seed) if validation else None
        self.trainer: Trainer = AdapterTrainer(self.model, arguments, batches, held_out)

    def save_model(self, directory: Path) -> None:
        """Write the adapter in float16, in PEFT's layout."""
        weights = {name: value.half().cpu() for name, value in get_peft_model_state_dict(self.model).items()}
        name, revision = split_revision(self._base_name)
        config = replace(self.model.active_peft_config, base_model_name_or_path=name, revision=revision)
        config.save_pretrained(directory)
        save_file(weights, directory / ADAPTER_WEIGHTS, {"format": "pt", CONTROL_PREFIX_KEY: "1"})


def _read_adapter_settings(recipe: Recipe, config: Any) -> dict[str, Any]:
    """Return the values in `config` of the recipe's `adapter` settings, which a continued adapter cannot change."""
    if not isinstance(config, LoraConfig):
        raise InputError(f"{recipe.model} is not a LoRA adapter, so its training cannot be continued")
    default_settings, settings = load_recipe("writer", []).adapter, {}
    for key, requested in recipe.adapter.items():
        value = getattr(config, key)
        settings[key] = sorted(value) if isinstance(value, set) else value
        is_changed = (set(requested) if isinstance(value, set) else requested) != value
        if is_changed and requested != default_settings.get(key):
            raise InputError(f"cannot set adapter.{key}={requested}: {recipe.model} has {key}={settings[key]}")
    return settings
