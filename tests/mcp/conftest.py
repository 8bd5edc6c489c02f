import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

# Stands in for a library that prints while a model loads, and records that torch was imported.
SITE_CUSTOMIZE = """
import sys
sys.addaudithook(lambda event, args: event == "import" and args[0] == "torch" and print("importing torch"))
"""


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def start_server(tmp_path_factory):
    """Run `versebeat mcp` in a subprocess, and yield a client with the server's `directory` and `stderr_path`."""

    @asynccontextmanager
    async def connect_client(*options, mode="auto", **variables):
        directory = tmp_path_factory.mktemp("server")
        (directory / "sitecustomize.py").write_text(SITE_CUSTOMIZE)
        search_path = os.pathsep.join(filter(None, [str(directory), os.environ.get("PYTHONPATH")]))
        parameters = StdioServerParameters(
            command=sys.executable,
            args=["-m", "versebeat", "mcp", "--scorers", "prior", *options],
            env={**os.environ, "PYTHONPATH": search_path, **variables},
            cwd=directory,
        )
        parse_errors = []

        async def record_parse_error(message):
            if isinstance(message, Exception):
                parse_errors.append(message)

        with (directory / "stderr.log").open("w") as log:
            transport = stdio_client(parameters, log)
            async with Client(
                transport, mode=mode, message_handler=record_parse_error, read_timeout_seconds=300
            ) as client:
                client.directory, client.stderr_path = directory, directory / "stderr.log"
                yield client
        assert parse_errors == []

    return connect_client


@pytest.fixture(scope="module")
async def client(start_server):
    async with start_server("--say", "gr8=great") as connected_client:
        yield connected_client
