"""Publish the models, the datasets, the metrics and the demo on the Hugging Face Hub."""

import argparse
import os
import sys
from pathlib import Path

from versebeat.commands import _options
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text
lazy from versebeat.model_cards.cards import Publisher
lazy from versebeat.model_cards.hub import HubClient
lazy from versebeat.model_cards.release import ReleaseOptions, assemble_release, publish_release, write_release

PARTS = ("model", "writer", "dataset", "songs", "metrics", "transform", "demo")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    add = parser.add_argument
    add("--org", required=True, help="the user or organisation that publishes")
    add("--only", action="extend", nargs="+", choices=PARTS, metavar="PART", help=f"any of {', '.join(PARTS)}")
    add("--demo", action="store_true", help="add the web page as a Gradio Space, which needs a paid plan")
    add("--model", type=Path, metavar="DIR", help="a model directory (default: the shipped model)")
    add("--writer", type=Path, metavar="DIR", help="the output of 'train writer' (default: the shipped adapter)")
    add("--dataset", type=Path, metavar="DIR", help="a built dataset (default: none is released)")
    add("--name", help="the repository name of the dataset, and of the model or a lone writer")
    add("--licence", "--license", metavar="NAME", help="the licence of the dataset's rows that have none")
    add("--model-licence", "--model-license", metavar="NAME", help="the licence of your own --model or --writer")
    add("--licence-file", "--license-file", type=Path, metavar="FILE", help="the text of the licence that you name")
    add("--public", action="store_true", help="make new repositories public, and allow updating public ones")
    add("--package-url", metavar="URL", help="where users install versebeat from (default: a wheel in ORG)")
    add("--dry-run", action="store_true", help="write the repositories to --out, and upload nothing")
    add("--out", type=Path, metavar="DIR", help="the output directory of a dry run")


def run(arguments: argparse.Namespace) -> None:
    """Release, and print each repository's URL or directory when it is complete."""
    parts = _select_parts(arguments)
    _check_options(arguments, parts)
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    publisher = Publisher(arguments.org, arguments.package_url)
    values = {
        name: getattr(arguments, name) for name in ("model", "writer", "dataset", "name", "licence", "model_licence")
    }
    options = ReleaseOptions(parts, terms=read_text(arguments.licence_file) if arguments.licence_file else "", **values)
    hub = None if arguments.dry_run else HubClient(publisher.org)
    repositories = assemble_release(publisher, options)
    if hub is None:
        for directory in write_release(arguments.out, repositories, arguments.public):
            _options.print_text(str(directory))
    else:
        for url, public in publish_release(hub, repositories, arguments.public):
            _options.print_text(f"{url} ({'public' if public else 'private'})")
            if arguments.public and not public:
                _print_warning(f"{url} was already private: make it public in its settings")
    for repository in repositories:
        for warning in repository.warnings:
            _print_warning(warning)
    if not arguments.only and not arguments.dataset:
        _print_warning("no built dataset was released; add --dataset DIR")
    if not arguments.only and not arguments.demo:
        _print_warning("the demo was not released, since a Gradio Space needs a paid plan; add --demo")


def _select_parts(arguments: argparse.Namespace) -> set[str]:
    default_parts = {"dataset": arguments.dataset, "demo": False}
    parts = set(arguments.only or [part for part in PARTS if default_parts.get(part, True)])
    return parts | {"demo"} if arguments.demo else parts


def _check_options(arguments: argparse.Namespace, parts: set[str]) -> None:
    """Raise `InputError` for an option that would have no effect on `parts`."""
    if arguments.dry_run != (arguments.out is not None):
        raise InputError("--dry-run and --out DIR go together")
    for part in ("model", "writer", "dataset"):
        if getattr(arguments, part) is not None and part not in parts:
            raise InputError(f"--{part} is given, but no {part} is being released")
    if arguments.licence is not None and "dataset" not in parts:
        raise InputError("--licence is given, but no dataset is being released; a model's is --model-licence")
    if arguments.model_licence is not None and not (arguments.model or arguments.writer):
        raise InputError("--model-licence is for your own --model or --writer")
    if arguments.licence_file and not (arguments.licence or arguments.model_licence):
        raise InputError("--licence-file needs --licence or --model-licence to name it")


def _print_warning(text: str) -> None:
    print(f"versebeat: {text}", file=sys.stderr)
