import pytest

from tests.chat_server import run_chat_server


@pytest.fixture
def chat_server():
    with run_chat_server() as server:
        yield server
