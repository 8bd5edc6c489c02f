"""The one loader of pretrained models. It fetches all files first, so transformers reads only a local directory."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from versebeat.modeling.backends.adapter import has_control_prefix, merge_adapter, read_base_model
from versebeat.modeling.backends.causal import CausalModel
from versebeat.modeling.backends.hub import ADAPTER_CONFIG, DEFAULT_ACCESS, HubAccess, fetch_model, split_revision
from versebeat.modeling.backends.loading import LoadError, translate_load_errors
from versebeat.modeling.backends.masked import MaskedModel
from versebeat.modeling.backends.quantization import quantize_checkpoint
from versebeat.modeling.shipped import SHIPPED_ADAPTER, load_shipped_settings


class ModelFiles(NamedTuple):
    """A base model's name and complete directory, and the directory of an adapter for it, if any."""

    name: str
    directory: Path
    adapter_directory: Path | None = None

    def load_base_model(self, auto_class: Any, **kwargs: Any) -> tuple[Any, Any]:
        """Return the model without its adapter, and its tokenizer. `kwargs` go to `auto_class.from_pretrained`."""
        kwargs.setdefault("trust_remote_code", False)
        model = auto_class.from_pretrained(str(self.directory), **kwargs).eval()
        tokenizer = AutoTokenizer.from_pretrained(str(self.directory), trust_remote_code=False)
        check_tokenizer(tokenizer)
        model.name_or_path = model.config.name_or_path = tokenizer.name_or_path = self.name
        return model, tokenizer

    def load_merged_model(self, auto_class: Any, **kwargs: Any) -> tuple[Any, Any]:
        """Return the model with its adapter merged in, and its tokenizer."""
        model, tokenizer = self.load_base_model(auto_class, **kwargs)
        return merge_adapter(model, self.adapter_directory) if self.adapter_directory else model, tokenizer

    def is_causal(self) -> bool:
        """Return whether the model was trained left to right. `AutoModelForCausalLM` loads an encoder too."""
        config = AutoConfig.from_pretrained(str(self.directory), trust_remote_code=False)
        has_causal_head = any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in config.architectures or ())
        return has_causal_head or (hasattr(config, "text_config") and not config.is_encoder_decoder)


def locate_model(name: str, access: HubAccess = DEFAULT_ACCESS, extra_files: Collection[str] = ()) -> ModelFiles:
    """Fetch the model `name`, and its base model if it is an adapter. The arguments are those of `fetch_model`."""
    directory = fetch_model(name, access, extra_files=extra_files)
    if not (directory / ADAPTER_CONFIG).is_file():
        return ModelFiles(name, directory)
    base_name = read_base_model(directory)
    try:
        return ModelFiles(base_name, fetch_model(base_name, access, extra_files=extra_files), directory)
    except OSError as error:
        raise OSError(f"its base model {base_name}: {error}") from error


def check_tokenizer(tokenizer: Any) -> None:
    """Reject the tokenizer that transformers builds when files are missing, which maps every word to `[UNK]`."""
    # Such a tokenizer has its special tokens, and at most a word boundary marker.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1:
        raise LoadError(f"the tokenizer of {tokenizer.name_or_path} has no vocabulary: its files are missing")


def load_pretrained(
    auto_class: Any, role: str, name: str | Path, access: HubAccess = DEFAULT_ACCESS, **kwargs: Any
) -> tuple[Any, Any]:
    """Return a model in eval mode and its tokenizer, or raise a one-line `LoadError`.

    Args:
        auto_class: A transformers class, such as `AutoModelForCausalLM`.
        role: What errors call the model, such as `theme model`.
        name: A directory, `REPO` or `REPO@REVISION`. An adapter is merged into its base model.
        access: The token and the cache.
        **kwargs: Arguments of `from_pretrained`, such as `dtype`.

    """
    with translate_load_errors(role, name):
        return locate_model(str(name), access).load_merged_model(auto_class, **kwargs)


def load_masked_model(name: str, device: torch.device, access: HubAccess = DEFAULT_ACCESS) -> MaskedModel:
    """Load a masked language model for inference on `device`."""
    with translate_load_errors("masked model", name):
        files = locate_model(name, access)
        if files.is_causal():
            raise LoadError(f"{name} is not a masked language model, such as BERT or RoBERTa")
        masked_model = MaskedModel(*files.load_merged_model(AutoModelForMaskedLM, dtype="auto"))
        _prepare_for_device(masked_model.model, device)
        return masked_model


def load_causal_model(
    name: str, device: torch.device, access: HubAccess = DEFAULT_ACCESS, role: str = "writer model"
) -> CausalModel:
    """Load a causal model or an adapter for inference. The shipped adapter is merged into its own base model."""
    with translate_load_errors(role, name):
        files = locate_model(name, access)
        if not files.is_causal():
            raise LoadError(f"{name} is not a causal language model, such as GPT-2 or Llama")
        model, tokenizer = files.load_base_model(AutoModelForCausalLM, dtype="auto")
        is_default = split_revision(name)[0] == load_shipped_settings()["writer_model"]
        if adapter := SHIPPED_ADAPTER if is_default else files.adapter_directory:
            model = merge_adapter(model, adapter, quantize=device.type == "cpu")
        _prepare_for_device(model.eval(), device)
        return CausalModel(model, tokenizer, has_control_prefix=adapter is not None and has_control_prefix(adapter))


def _prepare_for_device(model: Any, device: torch.device) -> None:
    if device.type == "cpu":
        quantize_checkpoint(model)
    else:
        model.to(device)
