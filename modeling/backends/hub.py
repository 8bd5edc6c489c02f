"""Resolving a model name to a complete local directory. No request is made if the cache already has one."""

import glob
import json
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import httpx2
from huggingface_hub import HfApi, constants, get_cached_repo_tree, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import CachedRepoTreeNotFoundError, HfHubHTTPError, HFValidationError
from huggingface_hub.utils.tqdm import tqdm

from versebeat.modeling.shipped import PRIOR_FILE

ADAPTER_CONFIG, ADAPTER_WEIGHTS, TRAINING_RECORD = "adapter_config.json", "adapter_model.safetensors", "training.json"

_AUXILIARY_PATTERNS = (
    *("*.json", "*.txt", "*.model", "*.spm", "*.codes", "*.tiktoken", "*.jinja"),
    *("*Pooling/config.json", PRIOR_FILE),
)
_WEIGHT_FORMATS = (
    *(ADAPTER_WEIGHTS, "adapter_model.bin"),
    *("model.safetensors", "model*-of-*.safetensors", "pytorch_model.bin", "pytorch_model*-of-*.bin"),
)
"""In order of preference. Only the first format that a repository has is downloaded."""
_TOKENIZER_FILES = ("tokenizer_config.json", "tokenizer.json", "special_tokens_map.json", "added_tokens.json")
_FIRST_RESPONSE_TIMEOUT_SECONDS = 5
"""The Hub client's own retries take minutes when there is no network."""
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_BACKOFF_SECONDS = (1, 2)
_MAX_TIMEOUT_SECONDS = 86_400

# This setting overrides every `etag_timeout` argument, and sockets raise `OverflowError` above about 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)


@dataclass(frozen=True)
class HubAccess:
    """The arguments of `from_pretrained` that apply to every model a pipeline loads."""

    token: str | bool | None = field(default=None, repr=False)
    cache_dir: str | Path | None = None
    local_files_only: bool = False


DEFAULT_ACCESS = HubAccess()


def split_revision(name: str) -> tuple[str, str | None]:
    """Split `REPO@REVISION` into its parts. A directory has no revision.

    >>> split_revision("org/model@v1"), split_revision("org/model")
    (('org/model', 'v1'), ('org/model', None))
    """
    repo_id, _, revision = name.partition("@")
    return (name, None) if Path(name).is_dir() else (repo_id, revision or None)


def fetch_model(
    name: str, access: HubAccess = DEFAULT_ACCESS, *, subfolder: str = "", extra_files: Collection[str] = ()
) -> Path:
    """Return a directory with all of a model's files, downloading those that are not cached.

    Args:
        name: A directory, `REPO` or `REPO@REVISION`.
        access: The token and the cache.
        subfolder: The model's directory within the repository.
        extra_files: Files that transformers does not download, and that the caller reads if the repository has them.

    Raises:
        OSError: The model is incomplete and cannot be downloaded. The message is one line.

    """
    if Path(name).is_dir():
        return Path(name, subfolder)
    snapshot = _Snapshot(*split_revision(name), subfolder, access)
    try:
        if directory := snapshot.find_complete_directory(extra_files):
            return directory
    except HFValidationError:
        raise FileNotFoundError("no such directory, and not a valid Hub repository name") from None
    if access.local_files_only or constants.is_offline_mode():
        raise FileNotFoundError("its files are not all cached, and offline mode or local_files_only is set")
    delays = iter(_BACKOFF_SECONDS)
    while True:
        try:
            return snapshot.download_files()
        except (OSError, httpx2.HTTPError) as error:
            # The Hub client wraps the HTTP error, which has the server's explanation, in a generic cache miss.
            cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
            if not _is_transient(cause) or (delay := next(delays, None)) is None:
                raise OSError(" ".join(str(cause).split()) or type(cause).__name__) from error
            time.sleep(delay)


def _is_transient(error: BaseException) -> bool:
    """Return whether the Hub is reachable and an immediate retry may succeed."""
    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in _TRANSIENT_STATUSES
    return isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError | InterruptedError)


class _TerminalProgressBar(tqdm):
    """A progress bar that is drawn only on a terminal."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"disable": None, "leave": False} | kwargs)  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class _Snapshot:
    """One revision of a model repository."""

    repo_id: str
    revision: str | None
    subfolder: str
    access: HubAccess

    def find_complete_directory(self, extra_files: Collection[str]) -> Path | None:
        """Return the cached directory, or `None` if it may lack a file."""
        config_path = self._look_up_file("config.json")
        config_path = config_path if isinstance(config_path, str) else self._look_up_file(ADAPTER_CONFIG)
        if not isinstance(config_path, str):
            return None
        directory = Path(config_path).parent
        with suppress(CachedRepoTreeNotFoundError):
            listing = get_cached_repo_tree(self.repo_id, revision=self.revision, cache_dir=self.access.cache_dir)
            files = self._select_files([entry.path for entry in listing])
            return directory if all((directory / file).is_file() for file in files) else None
        # transformers caches no listing, but it records each requested file as either present or absent.
        files = [TRAINING_RECORD] if (directory / ADAPTER_CONFIG).is_file() else [*_TOKENIZER_FILES, *extra_files]
        return directory if _has_weights(directory) and all(map(self._look_up_file, files)) else None

    def download_files(self) -> Path:
        """Download the missing files and the repository's listing, and return the directory."""
        info = HfApi().model_info(
            self.repo_id, revision=self.revision, token=self.access.token, timeout=_FIRST_RESPONSE_TIMEOUT_SECONDS
        )
        files = self._select_files([sibling.rfilename for sibling in info.siblings or ()])
        patterns = [glob.escape(str(PurePosixPath(self.subfolder, file))) for file in files]
        root = snapshot_download(
            self.repo_id,
            revision=self.revision,
            allow_patterns=patterns,
            max_workers=1,  # Ctrl-C would wait for a worker thread to finish its file.
            tqdm_class=_TerminalProgressBar,
            **asdict(self.access),
        )
        directory = Path(root, self.subfolder)
        # If its own listing request fails, `snapshot_download` returns a partial directory without an error.
        if missing_files := [file for file in files if not (directory / file).is_file()]:
            raise InterruptedError(f"the download of {', '.join(missing_files)} did not finish")
        return directory

    def _look_up_file(self, file: str) -> object:
        """Return the cached path, a truthy marker if the repository is known to lack `file`, or `None` if unknown."""
        path = str(PurePosixPath(self.subfolder, file))
        return try_to_load_from_cache(self.repo_id, path, cache_dir=self.access.cache_dir, revision=self.revision)

    def _select_files(self, listing: list[str]) -> list[str]:
        """Return the files of `listing` that loading needs, relative to `subfolder`."""
        paths = [path for path in map(PurePosixPath, listing) if path.is_relative_to(self.subfolder)]
        paths = [path.relative_to(self.subfolder) for path in paths]
        weight_format = [pattern for pattern in _WEIGHT_FORMATS if any(path.full_match(pattern) for path in paths)][:1]
        return [str(path) for path in paths if any(map(path.full_match, [*_AUXILIARY_PATTERNS, *weight_format]))]


def _has_weights(directory: Path) -> bool:
    """Return whether `directory` has a whole weight file, or every shard that its index lists."""
    for index_path in directory.glob("*.index.json"):
        shards = set(json.loads(index_path.read_bytes())["weight_map"].values())
        if all((directory / shard).is_file() for shard in shards):
            return True
    return any((directory / file).is_file() for file in _WEIGHT_FORMATS)
