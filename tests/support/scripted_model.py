"""A model on loopback that answers from a script and records what it was asked.

    with ScriptedModel(lambda request: "Done.") as model:
        ...  # point a client at model.url (Anthropic, Gemini) or model.url + "/v1" (OpenAI)
    assert "the prompt" in model.requests[0].text

It speaks Anthropic messages, OpenAI chat, OpenAI responses and Gemini, streamed or not. A script
returns text, a `ToolCall`, or a `Raw` response for errors and rubbish.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.scripted_model_protocols import RENDERERS, ToolCall, protocol_of, tool_names

__all__ = ["Raw", "Request", "ScriptedModel", "ToolCall"]


class Raw(NamedTuple):
    status: int
    body: str
    content_type: str = "application/json"


class Request(NamedTuple):
    protocol: str  # anthropic, chat, responses or gemini
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def text(self):
        """Every string in the body, unescaped, a line each."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self):
        return tool_names(self.body)


class ScriptedModel:
    def __init__(self, script=lambda request: "Done."):
        self.script = script
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        self.requests.append(request)
        answer = self.script(request)
        if isinstance(answer, Raw):
            return answer
        whole, events = RENDERERS[request.protocol](answer, request.body.get("model", "scripted"))
        if request.body.get("stream") or ":streamGenerateContent" in request.path:
            return Raw(200, "".join(map(_server_sent, events)), "text/event-stream")
        return Raw(200, json.dumps(whole))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Raw(404, "{}"))

    def do_POST(self):
        data = self._body()
        protocol = protocol_of(self.path)
        if protocol is None:
            self._send(Raw(404, "{}"))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(
            self.server.model.answer(Request(protocol, self.path, headers, json.loads(data)))
        )

    def log_message(self, *_):
        pass

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def _send(self, response):
        data = response.body.encode()
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
