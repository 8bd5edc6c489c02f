"""Answer the chat requests in `tools/data` from recorded replies, for blind rating.

    python -m tools.chat_rating DIRECTORY

A loopback endpoint replays `DIRECTORY/replies/ID.txt`. A prompt with no reply is written to `DIRECTORY/prompts/ID.txt`:
have the chat model answer each, and run this again until none is left. Then `DIRECTORY` has, for each table, the
verified answers and the model's unverified first answers, as `tools.rating`, `tools.stanza_rating` and
`tools.fit_rating` read them.
"""

import argparse
import hashlib
import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from tools.rating import read_requests
from tools.stanza_rating import read_stanzas
from versebeat.lyrics.sheet import Sheet
from versebeat.lyrics.template import Template
from versebeat.lyrics.text_matching import verify_lines
from versebeat.modeling.backends.chat import ChatError, ChatReply, resolve_chat_model
from versebeat.modeling.tasks.chat.replies import parse_candidates
from versebeat.service import FillRequest, FitRequest, Service, TransformRequest
from versebeat.utils.errors import UnfillableError
from versebeat.utils.text_files import read_table

_DATA_DIRECTORY = Path(__file__).parent / "data"


class ReplayServer(HTTPServer):
    """Replays the replies in `directory`, and lists those that it has served in `replies`."""

    def __init__(self, directory: Path) -> None:
        super().__init__(("127.0.0.1", 0), _ReplayHandler)
        self.directory = directory
        self.replies: list[str] = []


class _ReplayHandler(BaseHTTPRequestHandler):
    server: ReplayServer

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        prompt = "\n\n".join(f"=== {message['role']} ===\n{message['content']}" for message in messages)
        name = f"{hashlib.sha256(prompt.encode()).hexdigest()[:10]}.txt"
        if has_reply := (path := self.server.directory / "replies" / name).exists():
            self.server.replies.append(path.read_text(encoding="utf-8"))
        else:
            (self.server.directory / "prompts" / name).write_text(prompt, encoding="utf-8")
        self.send_response(200 if has_reply else 400)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        choices = [{"message": {"content": self.server.replies[-1]}}] if has_reply else []
        self.wfile.write(json.dumps({"choices": choices}).encode())

    def log_message(self, *_: Any) -> None:
        pass


class Outcome(NamedTuple):
    """One request's answers, whether each unverified one satisfies its template, and what the verified ones took."""

    verified: list[str]
    unverified: list[str]
    is_valid: list[bool]
    request_count: int
    uses_local_models: bool


def generate_requests() -> Iterator[tuple[str, FillRequest | FitRequest | TransformRequest]]:
    """Yield each request with the name of its table."""
    for line in read_requests(_DATA_DIRECTORY / "chat-lines.tsv"):
        yield "lines", FillRequest(text=line.format_with_gap())
    for theme, text in read_stanzas(_DATA_DIRECTORY / "chat-verses.tsv"):
        yield "verses", FillRequest(text=text, theme=theme, new_verse=True)
    for theme, text in read_stanzas(_DATA_DIRECTORY / "chat-parodies.tsv"):
        yield "parodies", TransformRequest(text=text, theme=theme, method="parody")
    for row in read_table(_DATA_DIRECTORY / "chat-drafts.tsv", "draft").values():
        yield "drafts", FitRequest(text=row["draft"], pattern=row["pattern"])


def run_request(
    service: Service, server: ReplayServer, request: FillRequest | FitRequest | TransformRequest
) -> Outcome:
    """Run `request`, and parse the first reply as the model's unverified answers."""
    server.replies.clear()
    results: list[Any]
    template: Template
    if isinstance(request, TransformRequest):
        template, results = request.build_parody_template(Sheet(request.text)), [service.transform_lyrics(request)]
        texts = [results[0]["text"]]
    else:
        (template,) = request.build_templates([request.text])
        try:
            results = service.fill_gaps(request) if isinstance(request, FillRequest) else service.fit_lyrics(request)
        except UnfillableError:
            results = []
        texts = [one["fills"][0]["text"] if len(template.gaps) == 1 else one["sequence"] for one in results]
    lines = [template.get_line(line) for line in dict.fromkeys(gap.line for gap in template.gaps)]
    parsed = parse_candidates(ChatReply("".join(server.replies[:1]), False), len(lines))
    parsed = [candidate for candidate in parsed if len(candidate) == len(lines)]
    is_valid = [not verify_lines(template, zip(lines, candidate, strict=True), {})[1] for candidate in parsed]
    is_local = not results or results[0]["scorers"] != ["chat"]
    return Outcome(texts, list(map("\n".join, parsed)), is_valid, len(server.replies), is_local)


def main() -> None:
    """Run every request, and write the answers if no prompt lacks a reply."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    (directory / "prompts").mkdir(parents=True, exist_ok=True)
    server, missing_count = ReplayServer(directory), 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    service = Service(chat_model=resolve_chat_model("replay", f"http://127.0.0.1:{server.server_port}"))
    outcomes: dict[str, list[Outcome]] = {}
    for table, request in generate_requests():
        try:
            outcomes.setdefault(table, []).append(run_request(service, server, request))
        except ChatError:
            missing_count += 1
    if missing_count:
        parser.exit(1, f"{missing_count} prompts have no reply\n")
    for table, rows in outcomes.items():
        for system in ("verified", "unverified"):
            answers = [getattr(row, system) for row in rows]
            answers = [texts[0] for texts in answers] if table in ("verses", "parodies") else answers
            (directory / f"{table}-{system}.json").write_text(json.dumps(answers), encoding="utf-8")
        flags = [flag for row in rows for flag in row.is_valid]
        print(
            f"{table}: unverified answers that fit, first {sum(row.is_valid[:1] == [True] for row in rows)} of"
            f" {len(rows)}, all {sum(flags)} of {len(flags)}; {sum(row.request_count for row in rows)} chat requests;"
            f" {sum(row.uses_local_models for row in rows)} needed local models"
        )


if __name__ == "__main__":
    main()
