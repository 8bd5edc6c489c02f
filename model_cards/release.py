"""Assemble and validate a whole release, then upload it or write it to disk."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from versebeat.dataset_builder.staging import check_replaceable, stage_directory
from versebeat.model_cards.cards import METRICS, NAMES, Publisher, check_name
from versebeat.model_cards.dataset import build_dataset_repository, build_songs_repository
from versebeat.model_cards.hub import HubClient
from versebeat.model_cards.licences import check_stated
from versebeat.model_cards.repository import MAIN, Files, Repository, write_files
from versebeat.model_cards.spaces import build_demo_repository, build_metric_repositories
from versebeat.modeling.shipped import SHIPPED_ADAPTER, SHIPPED_MODEL
from versebeat.utils.errors import InputError
lazy from versebeat.model_cards.models import (
    build_model_repository,
    build_package_repository,
    build_transform_repository,
)
lazy from versebeat.model_cards.writer import build_writer_repository

_PACKAGE_DEPENDENT_PARTS = frozenset(["model", "writer", "metrics", "transform"])


@dataclass(frozen=True)
class ReleaseOptions:
    """The parts and options of a release.

    Attributes:
        parts: Any of `model`, `writer`, `dataset`, `songs`, `metrics`, `transform` and `demo`.
        model: A checkpoint directory. `None` is the shipped model.
        writer: An adapter directory. `None` is the shipped adapter.
        dataset: A dataset directory, required by the part `dataset`.
        name: The repository name of the dataset, and of the model or, without a model, the writer.
        licence: The licence of the dataset rows that have none.
        model_licence: The licence of `model` and `writer`.
        terms: The text of those licences.

    """

    parts: Collection[str]
    model: Path | None = None
    writer: Path | None = None
    dataset: Path | None = None
    name: str | None = None
    licence: str | None = None
    model_licence: str | None = None
    terms: str = ""

    def __post_init__(self) -> None:
        check_stated(self.licence, "--licence")
        check_stated(self.model_licence, "--model-licence")
        if self.name is None:
            return
        check_name(self.name, "--name")
        if not self._get_renamed_parts():
            raise InputError("--name is given, but no model, writer or dataset is being released")
        reserved = [*METRICS, *(name for part, name in NAMES.items() if part not in self._get_renamed_parts())]
        if self.name.lower() in reserved:
            raise InputError(f"--name cannot be {self.name}, which is another part's name")

    def get_repository_name(self, part: str) -> str:
        """Return the repository name of `part`."""
        return self.name if self.name and part in self._get_renamed_parts() else NAMES[part]

    def _get_renamed_parts(self) -> set[str]:
        return {"dataset", "model" if "model" in self.parts else "writer"} & set(self.parts)


def assemble_release(publisher: Publisher, options: ReleaseOptions) -> list[Repository]:
    """Return the validated repositories, in upload order."""
    # The demo is first, so that an account without a paid plan fails before any other upload.
    repositories = [build_demo_repository(publisher)] if "demo" in options.parts else []
    if "dataset" in options.parts:
        if options.dataset is None:
            raise InputError("the part dataset needs --dataset DIR")
        name, terms = options.get_repository_name("dataset"), options.terms if options.licence else ""
        publisher = replace(publisher, dataset_name=name)
        repositories.append(build_dataset_repository(publisher, options.dataset, name, options.licence, terms))
    if "songs" in options.parts:
        repositories.append(build_songs_repository(publisher))
    if _PACKAGE_DEPENDENT_PARTS.intersection(options.parts):
        repositories += _build_model_repositories(publisher, options)
    return repositories + (build_metric_repositories(publisher) if "metrics" in options.parts else [])


def publish_release(hub: HubClient, repositories: list[Repository], public: bool = False) -> Iterator[tuple[str, bool]]:
    """Upload `repositories`, yielding each URL and whether it is public. Existing ones keep their visibility."""
    existing = [hub.is_public(repository) for repository in repositories]
    for repository, is_public in zip(repositories, existing, strict=True):
        _check_visibility(repository, public or bool(is_public))
        if is_public and not public:
            raise InputError(f"{repository.name} is already public on the Hub: add --public to update it")
        if is_public is not None:
            hub.check_conflicts(repository)
    for repository, is_public in zip(repositories, existing, strict=True):
        yield hub.push_repository(repository, is_public is None, public), public if is_public is None else is_public


def write_release(output_directory: Path, repositories: list[Repository], public: bool = False) -> Iterator[Path]:
    """Write each revision to a subdirectory of `output_directory`, and yield its path.

    A second revision is written to `NAME@REVISION`, and a dataset that has a model's name to `NAME@dataset`.
    """
    models = {repository.name for repository in repositories if repository.repo_type == "model"}
    directories: dict[Path, Files] = {}
    for repository in repositories:
        _check_visibility(repository, public)
        name = repository.name + ("@dataset" if repository.repo_type == "dataset" and repository.name in models else "")
        for revision, files in repository.get_revisions().items():
            directory = output_directory / (name if revision == MAIN else f"{name}@{revision}")
            check_replaceable(directory, "dry run")
            directories[directory] = files
    for directory, files in directories.items():
        with stage_directory(directory, "dry run") as staging_directory:
            write_files(files, staging_directory)
        yield directory


def _build_model_repositories(publisher: Publisher, options: ReleaseOptions) -> list[Repository]:
    """Assemble the parts that import torch, preceded by the package repository that they depend on."""
    repositories = []
    trained = [
        ("model", build_model_repository, options.model, SHIPPED_MODEL),
        ("writer", build_writer_repository, options.writer, SHIPPED_ADAPTER),
    ]
    for part, build_repository, custom, shipped in trained:
        if part in options.parts:
            licence = options.model_licence if custom else None
            terms = options.terms if licence else ""
            name = options.get_repository_name(part)
            repositories.append(build_repository(publisher, custom or shipped, name, licence, terms))
    if "transform" in options.parts:
        repositories.append(build_transform_repository(publisher))
    return repositories if publisher.package_url else [build_package_repository(publisher), *repositories]


def _check_visibility(repository: Repository, public: bool) -> None:
    if public and repository.private_reason:
        raise InputError(f"{repository.name} cannot go to a public repository: {repository.private_reason}")
