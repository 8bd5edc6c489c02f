"""An OpenAI-compatible endpoint on loopback that gives scripted replies."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(
            {"path": self.path, "headers": {name.title(): value for name, value in self.headers.items()}, **body}
        )
        server.is_released.wait()
        reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
        status, payload = reply if isinstance(reply, tuple) else (200, build_completion(reply))
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            headers = {"Content-Type": "application/json", "Content-Length": len(data), "Retry-After-Ms": 1}
            for name, value in (headers | {"Location": f"{server.url}/redirected"}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def build_completion(text, finish_reason="stop"):
    return {
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]
    }


@contextmanager
def run_chat_server():
    """`replies` are texts or `(status, payload)` pairs, and the last repeats. Clear `is_released` to hang."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatHandler) as server:
        server.replies, server.requests, server.is_released = [""], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.is_released.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_released.set()
        server.shutdown()
