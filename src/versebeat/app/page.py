"""The page as one Gradio component."""

import json
from collections.abc import Sequence
from pathlib import Path

import gradio as gr

from versebeat.app.dispatcher import create_request_handler
from versebeat.app.shared_service import SharedService
from versebeat.modeling.backends.chat import resolve_chat_model
from versebeat.service import Service

_DATA = Path(__file__).parent / "data"


def build_app(
    service: Service | None = None, scorers: Sequence[str] | None = None, brief: str | None = None
) -> gr.Blocks:
    """Return the page as Gradio `Blocks`, to be served with `build_app().launch()`.

    Args:
        service: Runs the requests. `None` has the default models, and the chat model that `VERSEBEAT_CHAT_*` name.
        scorers: The fill's scorers. `None` is the default ensemble.
        brief: The chat model's brief for a song that has none of its own.

    """
    service = service or Service(chat_model=resolve_chat_model())
    chat = (model := service.chat_model) and {"name": model.name, "host": model.host, "brief": brief}
    sources = {path.name: _read_text(path) for path in sorted((_DATA / "script").glob("*.js"))}
    call = f"loadModules({json.dumps(sources)}, server, {json.dumps(chat)});"
    page = gr.Blocks(title="versebeat", analytics_enabled=False, fill_width=True)
    with page:
        gr.HTML(
            html_template=_read_text(_DATA / "page.html"),
            head=f"<style>{_read_text(_DATA / 'page.css')}</style>",
            js_on_load=f"{_read_text(_DATA / 'loader.js')}\n{call}",
            server_functions=[create_request_handler(SharedService(service, scorers, brief))],
            apply_default_css=False,
        )
    return page


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8")
