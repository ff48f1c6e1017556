"""Serving MCP on standard input and output, or on HTTP for this machine alone."""

import base64
import hmac
import json
import os
import re
import secrets
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from otto.commands.servers import mcp_protocol
from otto.commands.servers.mcp_protocol import (
    BAD_REQUEST,
    MAX_MESSAGE_BYTES,
    Refusal,
    Response,
    Server,
)
from otto.errors import OttoError, reason
from otto.text.terminal import emit, notify

IDLE_SECONDS = 30
_TOO_LONG = "the message is over the limit of 4 MiB"
# A loopback host, with or without a port.
_LOCAL = r"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?"


def serve_stdio(server: Server) -> None:
    while line := sys.stdin.buffer.readline(MAX_MESSAGE_BYTES):
        try:
            _reject_if_too_long(line)
            if not line.strip():
                continue
            response = server.handle(mcp_protocol.parse(line))
        except Refusal as refusal:
            response = refusal.response()
        if response.reply is not None:
            emit([json.dumps(response.reply), "\n"])


def _reject_if_too_long(line: bytes) -> None:
    """Refuse a line that was cut off at the limit, and discard the rest of it from stdin."""
    if len(line) < MAX_MESSAGE_BYTES or line.endswith(b"\n"):
        return
    while line and not line.endswith(b"\n"):
        line = sys.stdin.buffer.readline(MAX_MESSAGE_BYTES)
    raise Refusal(BAD_REQUEST, _TOO_LONG)


def serve_http(server: Server, port: int) -> None:
    """Serve on 127.0.0.1, to clients that send OTTO_TOKEN, or else a new token that is printed."""
    users_token = os.environ.get("OTTO_TOKEN")
    try:
        listener = Listener(server, port, users_token or secrets.token_urlsafe(24))
    except (OSError, OverflowError) as error:
        message = f"cannot listen on port {port}: {reason(error)}"
        raise OttoError(message, "choose another, or 0 for any") from None
    with listener:
        token = "that of OTTO_TOKEN" if users_token else listener.token
        url = f"http://127.0.0.1:{listener.server_port}/mcp"
        notify([f"serving {url}; the bearer token is {token}"])
        listener.serve_forever()


class Listener(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, server: Server, port: int, token: str) -> None:
        self.mcp = server
        self.token = token
        super().__init__(("127.0.0.1", port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print no traceback when a client drops its connection."""


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        self.connection.settimeout(IDLE_SECONDS)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def do_POST(self) -> None:
        message = None
        try:
            self._check_access()
            message = mcp_protocol.parse(self._body())
            self._check_headers(message)
            response = self.server.mcp.handle(message)
        except Refusal as refusal:
            self.close_connection = True  # its body may still be unread
            request_id = message.get("id") if isinstance(message, dict) else None
            response = refusal.response(request_id)
        self._send(response)

    do_GET = do_DELETE = do_PUT = do_OPTIONS = do_POST

    def _check_access(self) -> None:
        """Accept only a POST to /mcp that has the token and is not from a remote web page."""
        host = self.headers.get("Host", "")
        origin = self.headers.get("Origin")
        is_from_here = origin is None or re.fullmatch(f"https?://{_LOCAL}", origin, re.I)
        if not (re.fullmatch(_LOCAL, host, re.I) and is_from_here):
            raise Refusal(BAD_REQUEST, "the Host or Origin is not this machine", 403)
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        # `ascii` escapes other characters, on which `compare_digest` would raise.
        has_right_token = hmac.compare_digest(ascii(token), ascii(self.server.token))
        if scheme.lower() != "bearer" or not has_right_token:
            raise Refusal(BAD_REQUEST, "send the token as Authorization: Bearer", 401)
        if self.path.partition("?")[0].rstrip("/") != "/mcp":
            raise Refusal(BAD_REQUEST, "the path is /mcp", 404)
        if self.command != "POST":
            raise Refusal(BAD_REQUEST, "only POST is served", 405)

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length) or "Transfer-Encoding" in self.headers:
            raise Refusal(BAD_REQUEST, "send a Content-Length", 411)
        if int(length) > MAX_MESSAGE_BYTES:
            raise Refusal(BAD_REQUEST, _TOO_LONG, 413)
        return self.rfile.read(int(length))

    def _check_headers(self, message: Any) -> None:
        """Refuse a request whose headers name an unknown version, or disagree with its body."""
        body_version = mcp_protocol.stateless_version(message)
        if body_version is not None:
            self._require_same_as_body(message, body_version)
            return
        header_version = self.headers.get("MCP-Protocol-Version")
        is_notification = isinstance(message, dict) and "id" not in message
        if header_version == mcp_protocol.STATELESS_VERSION and not is_notification:
            raise Refusal(mcp_protocol.BAD_PARAMS, "_meta lacks the protocol version", 400)
        supported = [*mcp_protocol.HANDSHAKE_VERSIONS, mcp_protocol.STATELESS_VERSION]
        if header_version not in (None, *supported):
            raise mcp_protocol.unsupported_version(header_version, supported)

    def _require_same_as_body(self, message: Any, version: object) -> None:
        """In the stateless version, headers must repeat parts of the body, for proxies."""
        method = message.get("method")
        wanted = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        if method in ("tools/call", "prompts/get", "resources/read"):
            wanted["Mcp-Name"] = mcp_protocol.target_name(method, message["params"])
        for header, value in wanted.items():
            encoded = base64.b64encode(str(value).encode(errors="replace")).decode()
            if self.headers.get(header, "") not in (value, f"=?base64?{encoded}?="):
                cause = f"{header} is missing, or differs from the body"
                raise Refusal(mcp_protocol.HEADER_MISMATCH, cause, 400)

    def _send(self, response: Response) -> None:
        if response.reply is None:  # a notification gets only "202 Accepted"
            data = b""
            self.send_response(202)
        else:
            data = json.dumps(response.reply).encode()
            self.send_response(response.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if response.status == 401:
            self.send_header("WWW-Authenticate", "Bearer")
        if response.status == 405:
            self.send_header("Allow", "POST")
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)
