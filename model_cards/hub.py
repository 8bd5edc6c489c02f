"""Upload repositories, one commit per revision, overwriting only files that an earlier release wrote."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from versebeat.dataset_builder.download import compute_git_blob_id
from versebeat.model_cards.repository import MAIN, Files, Repository
from versebeat.utils.errors import InputError
from versebeat.version import __version__

# The client wraps a failed upload in RuntimeError, and a rejected card in ValueError.
_HUB_ERRORS = (httpx.HTTPError, OSError, RuntimeError, ValueError)
_ACCESS_HINT = "; the token needs write access to that account"
_PAID_PLAN_HINT = (
    "; that needs a paid plan, as the demo's Gradio Space does, so upgrade the account or leave this part out"
)
_COMMIT_TITLE = "Release with versebeat"
_INITIAL_COMMIT_TITLE = "initial commit"  # The Hub's commit of placeholder files in a new repository.


class HubClient:
    """A client for one Hub account, authenticated by `hf auth login` or `HF_TOKEN`."""

    def __init__(self, org: str) -> None:
        if not get_token():
            raise InputError("there is no Hugging Face token: run 'hf auth login', set HF_TOKEN, or try --dry-run")
        self._org, self._api = org, HfApi()

    def is_public(self, repository: Repository) -> bool | None:
        """Return whether `repository` is public, or `None` if it does not exist."""
        with self._wrap_errors(repository) as name:
            if not self._api.repo_exists(name, repo_type=repository.repo_type):
                return None
            return self._api.repo_info(name, repo_type=repository.repo_type).private is False

    def check_conflicts(self, repository: Repository) -> None:
        """Raise `InputError` if uploading `repository` would overwrite a file that no release wrote."""
        with self._wrap_errors(repository) as name:
            for revision, files in repository.get_revisions().items():
                exists = revision == MAIN or self._api.revision_exists(name, revision, repo_type=repository.repo_type)
                self._list_released_files(name, repository.repo_type, revision if exists else MAIN, files)

    def push_repository(self, repository: Repository, create: bool, public: bool) -> str:
        """Commit each revision and return the URL. A failure deletes the repository or branches that it created."""
        api, repo_type = self._api, repository.repo_type
        with self._wrap_errors(repository) as name, ExitStack() as rollback:
            if create:
                api.create_repo(name, repo_type=repo_type, private=not public, space_sdk=repository.sdk)
                rollback.callback(_try_rollback, api.delete_repo, name, repo_type=repo_type)
            for revision, files in repository.get_revisions().items():
                if revision != MAIN and not api.revision_exists(name, revision, repo_type=repo_type):
                    api.create_branch(name, branch=revision, repo_type=repo_type)
                    rollback.callback(_try_rollback, api.delete_branch, name, branch=revision, repo_type=repo_type)
                self._commit_revision(name, repository, revision, files)
            rollback.pop_all()
        return f"{api.endpoint}/{'' if repo_type == 'model' else repo_type + 's/'}{name}"

    def _commit_revision(self, name: str, repository: Repository, revision: str, files: Files) -> None:
        location: dict[str, Any] = {"repo_type": repository.repo_type, "revision": revision}
        released = self._list_released_files(name, repository.repo_type, revision, files)
        stale = [] if repository.cumulative else [file for file in released if file not in files]
        operations: list[CommitOperationAdd | CommitOperationDelete] = [CommitOperationDelete(file) for file in stale]
        operations += [CommitOperationAdd(file, content) for file, content in files.items()]
        self._api.create_commit(name, operations, commit_message=f"{_COMMIT_TITLE} {__version__}", **location)

    def _list_released_files(self, name: str, repo_type: str, revision: str, files: Files) -> list[str]:
        """Return the paths last committed by a release. Raise `InputError` if `files` would overwrite any other."""
        released = []
        entries = self._api.list_repo_tree(name, recursive=True, expand=True, revision=revision, repo_type=repo_type)
        for entry in entries:
            if not isinstance(entry, RepoFile):
                continue
            title = entry.last_commit.title if entry.last_commit else ""
            if title.startswith(_COMMIT_TITLE):
                released.append(entry.path)
            elif entry.path in files and title != _INITIAL_COMMIT_TITLE and not _has_content(entry, files[entry.path]):
                raise InputError(
                    f"{entry.path} on the {revision} branch of {name} was last changed manually or by another program: "
                    "save it and delete it there, or release under another name"
                )
        return released

    @contextmanager
    def _wrap_errors(self, repository: Repository) -> Iterator[str]:
        name = f"{self._org}/{repository.name}"
        try:
            yield name
        except InputError:
            raise
        except _HUB_ERRORS as error:
            cause = _describe_error(error)
            raise InputError(f"cannot release {name}: {cause}. Run the same command again to finish") from error


def _has_content(entry: RepoFile, content: bytes | Path) -> bool:
    """Return whether the Hub file `entry` has the same hash as `content`."""
    data = content.read_bytes() if isinstance(content, Path) else content
    if entry.lfs:
        return entry.lfs.sha256 == hashlib.sha256(data).hexdigest()
    return entry.blob_id == compute_git_blob_id(data)


def _try_rollback(action: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """Run the rollback `action`, suppressing Hub errors so that the original error propagates."""
    with suppress(*_HUB_ERRORS):
        action(*args, **kwargs)


def _describe_error(error: BaseException) -> str:
    if isinstance(error, HfHubHTTPError):
        status, message = error.response.status_code, error.server_message or error.response.reason_phrase
        advice = {401: _ACCESS_HINT, 402: _PAID_PLAN_HINT, 403: _ACCESS_HINT}.get(status, "")
        return f"the Hub refused ({status}: {' '.join(message.split())}){advice}"
    if isinstance(error, httpx.TransportError):
        return f"the connection failed ({str(error).rstrip('.') or type(error).__name__})"
    return _describe_error(error.__cause__) if error.__cause__ else " ".join(str(error).split()).rstrip(".")
