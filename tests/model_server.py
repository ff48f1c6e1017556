"""A model's server on loopback, which answers as its script says and remembers each request."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Reply(NamedTuple):
    body: Any  # sent as JSON, unless it is bytes
    status: int | None = 200  # with None, the body is all that is sent
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def material(self):
        """What a chat model is asked about."""
        return json.loads(self.body["messages"][-1]["content"])


SILENCE = Reply(None)


def says(content, ending="stop"):
    """A chat completion. A dict is written as JSON."""
    content = json.dumps(content) if isinstance(content, dict) else content
    return Reply({"choices": [{"finish_reason": ending, "message": {"content": content}}]})


def error(status, message="No.", code=None, **headers):
    headers = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return Reply({"error": {"message": message, "code": code}}, status, headers)


def by_topic(*topics):
    """An embedding model with a dimension for each pattern. It lists its vectors backwards."""

    def answer(request):
        data = [
            {
                "index": at,
                "embedding": [0.12345678, *(3 * bool(re.search(t, text)) for t in topics)],
            }
            for at, text in enumerate(request.body["input"])
        ]
        return Reply({"data": data[::-1]})

    return answer


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.stopped = threading.Event()
        self.answers(error(500))
        threading.Thread(target=self.serve_forever, args=[0.002], daemon=True).start()

    def answers(self, *script):
        """Each step is a Reply, or a function from the Request to one. The last step repeats."""
        self.script, self.requests = script, []

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    @property
    def embedded(self):
        return [text for request in self.requests for text in request.body.get("input", ())]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, data = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, dict(self.headers), json.loads(data or "{}"))
        step = server.script[min(len(server.requests), len(server.script) - 1)]
        server.requests.append(request)
        if step is SILENCE:
            server.stopped.wait()
        else:
            with suppress(ConnectionError):
                self._send(*(step(request) if callable(step) else step))

    do_GET = do_POST  # which is what a followed redirect would become

    def _send(self, body, status, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if status:
            self.send_response(status)
            for name, value in (*headers, ("Content-Length", len(data))):
                self.send_header(name, value)
            self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
