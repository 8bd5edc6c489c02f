"""Serve versebeat's tools to an assistant, with the Model Context Protocol on standard input and output."""

import argparse

from versebeat.commands import _options
lazy from versebeat.mcp.server import ToolServer
lazy from versebeat.service.songs import SongService


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--force", action="store_true", help="let write_melody replace a file that is not an earlier output")
    _options.add_pronunciations(parser)
    add("--phonemizer", metavar="PATH", help="a DeepPhonemizer checkpoint for unknown words")
    _options.add_chat_model(parser)
    _options.add_fill_model(parser)
    add("--transform-model", metavar="MODEL", help="a masked language model (default: as for versebeat transform)")
    add("--theme-model", metavar="MODEL", help="a sentence embedder (default: a MiniLM)")
    add("--sense-model", metavar="MODEL", help="scores a transform's English lines (default: SmolLM2-135M), or none")


def run(arguments: argparse.Namespace) -> None:
    """Serve until the client closes standard input."""
    names = "force", "phonemizer", "brief", "scorers", "theme_model", "sense_model"
    settings = {name: getattr(arguments, name) for name in names}
    settings["pronunciations"] = _options.get_pronunciations(arguments)
    service = _options.build_service(arguments, transform_model=arguments.transform_model)
    ToolServer(SongService(service.models, service.chat_model), settings).serve_stdio()
