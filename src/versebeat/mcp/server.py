"""Serving the tools over stdio. Each call runs in a worker thread, with progress and cancellation."""

import logging
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from versebeat.mcp.prompts import INSTRUCTIONS, PROMPT, build_prompt
from versebeat.mcp.tools import TOOLS, Tool
from versebeat.service.jobs import FifoLock, Job
from versebeat.service.songs import SongService
from versebeat.utils.errors import ServiceError
from versebeat.version import __version__

_PROGRESS_INTERVAL_SECONDS = 1
_FLAG_TERMS = {
    "--track": "track",
    "--force": "ask the user to start the server with --force",
    "--chat-model": "the server's --chat-model",
}
"""The replacement of each command-line flag in an error's advice."""
_FLAG = re.compile("|".join(_FLAG_TERMS))
_LOGGER = logging.getLogger("versebeat")

type _Context = ServerRequestContext[Any]


@dataclass
class ToolServer:
    """Serves `service`. `settings` are the request fields that the user set on the command line."""

    service: SongService
    settings: Mapping[str, Any]
    _model_lock: FifoLock = field(default_factory=FifoLock)

    def serve_stdio(self) -> None:
        """Serve until standard input is closed."""
        anyio.run(self._run_server)

    async def _run_server(self) -> None:
        server = Server(
            "versebeat",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
        )
        async with stdio_server() as (read_stream, write_stream):
            # The SDK diverts the file descriptor, but would restore it before `sys.stdout` flushes its buffer.
            with redirect_stdout(sys.stderr):
                await server.run(read_stream, write_stream, server.create_initialization_options())

    async def _list_tools(self, _context: _Context, _params: object) -> types.ListToolsResult:
        chat_host = self.service.chat_model.host if self.service.chat_model else None
        return types.ListToolsResult(tools=[tool.build_definition(chat_host) for tool in TOOLS])

    async def _call_tool(self, context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := next((tool for tool in TOOLS if tool.name == params.name), None)):
            raise MCPError(types.INVALID_PARAMS, f"unknown tool {params.name!r}")
        job = Job()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_send_progress, context, job)
            try:
                text, is_error = await anyio.to_thread.run_sync(
                    self._run_tool, tool, params.arguments or {}, job, abandon_on_cancel=True
                )
            finally:
                job.poll_progress(cancel=True)  # An abandoned worker stops at its next step.
                tasks.cancel_scope.cancel()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    def _run_tool(self, tool: Tool, arguments: Mapping[str, Any], job: Job) -> tuple[str, bool]:
        """Return the text of the result, and whether it is an error."""
        try:
            with _capture_warnings() as warnings:
                result = self._run_request(tool, tool.build_request(arguments, self.settings), job)
            return "\n".join([*tool.format_result(result), *warnings]).rstrip() or "The text has no words.", False
        except ServiceError as error:
            cause = error.message + _FLAG.sub(lambda match: _FLAG_TERMS[match[0]], error.advice)
        except OSError as error:
            cause = str(error)
        except Exception as error:
            _LOGGER.exception(f"versebeat: {tool.name} failed")
            cause = f"{tool.name} failed with {type(error).__name__}: {error}"
        return " ".join(cause.splitlines()), True

    def _run_request(self, tool: Tool, request: Any, job: Job) -> Any:
        if not tool.is_generative and not getattr(request, "theme", None):
            return tool.method(self.service, request)
        with self._model_lock.hold_lock(job, f"Running {tool.name}") as progress:
            return tool.method(self.service, request, *[progress] * tool.is_generative)


async def _send_progress(context: _Context, job: Job) -> None:
    """Report elapsed seconds until cancelled. The value must increase, and loading a model completes no steps."""
    for tick_count in count(1):
        await anyio.sleep(_PROGRESS_INTERVAL_SECONDS)
        progress = job.poll_progress()
        percentage = f": {progress['fraction']:.0%}" if progress.get("fraction") else ""
        message = progress.get("message", "Running") + percentage
        await context.session.report_progress(tick_count * _PROGRESS_INTERVAL_SECONDS, message=message)


@contextmanager
def _capture_warnings() -> Iterator[list[str]]:
    """Yield a list that collects this thread's logged warnings, such as a fallback to other scorers."""
    notes, thread_id = list[str](), threading.get_ident()

    def record_warning(record: logging.LogRecord) -> bool:
        if record.thread == thread_id:
            notes.append(f"note: {record.getMessage().removeprefix('versebeat: ')}")
        return True

    _LOGGER.addFilter(record_warning)
    try:
        yield notes
    finally:
        _LOGGER.removeFilter(record_warning)


async def _list_prompts(_context: _Context, _params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[PROMPT])


async def _get_prompt(_context: _Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    return build_prompt(params.name, params.arguments or {})
