"""The class with which `pipeline()` loads a checkpoint, since it does not pass the source on to the pipeline."""

from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar

from transformers import PreTrainedConfig

from versebeat.modeling.backends.hub import HubAccess
from versebeat.service.checkpoints import POINTER, CheckpointSource, follow_redirect

REMOTE_CODE_KEYS = ("custom_pipelines", "auto_map")
"""The configuration entries that name code in a repository."""
ACCESS_KEYS = tuple(field.name for field in fields(HubAccess))
_DOWNLOAD_KEYS = (*ACCESS_KEYS, "revision", "subfolder", "force_download", "proxies")
_REPOSITORY_KEYS = (*_DOWNLOAD_KEYS, "config", "adapter_kwargs", "code_revision")
"""The arguments that do not apply to the target of a redirect."""


class Loader:
    """Replaces the auto class in `pipeline()`, to record the revision, token and cache and to follow redirects."""

    auto_class: ClassVar[Any]

    @classmethod
    def from_pretrained(cls, name: str, **kwargs: Any) -> Any:
        """Load the model that `pipeline()` has resolved, and record its source."""
        name, download_kwargs = str(name), {key: kwargs[key] for key in _DOWNLOAD_KEYS if key in kwargs}
        access = HubAccess(**{key: kwargs[key] for key in ACCESS_KEYS if key in kwargs})
        settings = PreTrainedConfig.get_config_dict(name, **download_kwargs)[0].get("versebeat")
        if settings is not None:  # Its only remote code is this class, which an auto class has then just called.
            kwargs = _omit_keys(kwargs, "_from_auto") | {"trust_remote_code": False}
        if settings and POINTER in settings:
            target = CheckpointSource(settings[POINTER], access, redirected_from=name)
            return follow_redirect(cls.auto_class, target, **_omit_keys(kwargs, *_REPOSITORY_KEYS))[0]
        model = cls.auto_class.from_pretrained(name, **kwargs)
        revision = getattr(kwargs.get("revision"), "resolved", kwargs.get("revision"))
        name = f"{name}@{revision}" if revision and not Path(name).is_dir() else name
        model.versebeat_source = CheckpointSource(name, access, kwargs.get("subfolder") or "")
        return model

    @classmethod
    def register_for_auto_class(cls, auto_class: type) -> None:
        """Do nothing, so that this class is not copied into saved directories when it is loaded as remote code."""


def _omit_keys(arguments: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if key not in keys}
