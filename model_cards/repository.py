"""The files of one repository in a release, with tokens and local paths removed."""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text

MAIN, REMOTE_CODE = "main", "remote-code"
type Files = dict[str, bytes | Path]
"""File contents by repository path. Only weights and Parquet files are given as a `Path`."""

_TOKEN = re.compile(rb"hf_(?:oauth_)?[A-Za-z0-9]{30}")
_PRIVATE_KEY = re.compile(r"_?name_or_path|(?:\w*(?:hub|auth|hf|access)_)?token")
_LOCAL_PATH = re.compile(r"(?:[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]|file:).*")


@dataclass(frozen=True)
class Repository:
    """The intended contents of one repository.

    Attributes:
        name: The name, without the account.
        repo_type: `model`, `dataset` or `space`.
        files: The files of the main revision.
        remote_code: The files that differ in the `remote-code` revision, if there is one.
        cumulative: Whether files from earlier releases are kept when this release lacks them.
        sdk: A Space's SDK.
        private_reason: Why the repository must not be public, or an empty string.
        warnings: Messages for the publisher.

    """

    name: str
    repo_type: str
    files: Files
    remote_code: Files = field(default_factory=dict)
    cumulative: bool = False
    sdk: str | None = None
    private_reason: str = ""
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, content in [*self.files.items(), *self.remote_code.items()]:
            if isinstance(content, bytes) and _TOKEN.search(content):
                raise InputError(f"{name} of {self.name} contains what looks like a Hugging Face token: remove it")

    def get_revisions(self) -> dict[str, Files]:
        """Return all the files of each revision."""
        return {MAIN: self.files} | ({REMOTE_CODE: self.files | self.remote_code} if self.remote_code else {})


def write_files(files: Files, directory: Path) -> None:
    """Write `files` into `directory`."""
    for name, content in files.items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, path)
        else:
            path.write_bytes(content)


def read_public_json(path: Path) -> dict[str, Any]:
    """Read the JSON object in `path`, removing tokens and reducing each local path to its last component."""
    return dict(_redact_value(read_json(path)))


def check_hub_name(model: str, config_path: Path) -> None:
    """Raise `InputError` if `model`, named in `config_path`, is a local path, which other users cannot load."""
    if _LOCAL_PATH.fullmatch(model) or Path(model, "config.json").is_file():
        raise InputError(f"{config_path} names the directory {model}: put that model on the Hub, and name it there")


def read_json(path: Path) -> dict[str, Any]:
    """Read the JSON object in `path`."""
    try:
        settings = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path} must contain a JSON object")
    return settings


def serialize_json(settings: dict[str, Any]) -> bytes:
    """Serialize `settings` as the contents of a JSON file."""
    return json.dumps(settings, indent=1).encode() + b"\n"


def _redact_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redact_value(item) for key, item in value.items() if not _PRIVATE_KEY.fullmatch(key)}
    if isinstance(value, list):
        return [_redact_value(item) for item in value]
    return PureWindowsPath(value).name if isinstance(value, str) and _LOCAL_PATH.fullmatch(value) else value
