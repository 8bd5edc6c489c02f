"""Serve the songwriting page on this computer."""

import argparse
from typing import Any

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.app import build_app


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to serve on (default: 127.0.0.1, this computer only)")
    add("--port", type=int, help="(default: the first free one from 7860)")
    add("--open", action="store_true", help="open the page in your browser")
    _options.add_fill_model(parser)
    _options.add_chat_model(parser)
    add("--transform-model", metavar="MODEL", help="a masked language model (default: as for versebeat transform)")


def run(arguments: argparse.Namespace) -> None:
    """Serve the page until interrupted."""
    if arguments.port is not None and not 0 < arguments.port < 2**16:
        raise InputError(f"the port must be from 1 to 65535, not {arguments.port}")
    service = _options.build_service(arguments, transform_model=arguments.transform_model)
    if arguments.brief and not service.chat_model:
        raise InputError("--brief needs --chat-model")
    page = build_app(service, arguments.scorers, arguments.brief)
    disabled: dict[str, Any] = dict.fromkeys(
        ["share", "ssr_mode", "mcp_server", "enable_monitoring", "run_history"], False
    )
    binding = {"server_name": arguments.host, "server_port": arguments.port}
    try:
        _, url, _ = page.launch(**binding, **disabled, inbrowser=arguments.open, quiet=True, prevent_thread_lock=True)
    except OSError:
        raise InputError(f"cannot serve on {arguments.host}: check the address, or try another --port") from None
    _options.print_text(f"versebeat is at {url} (Ctrl+C stops it)")
    page.block_thread()
