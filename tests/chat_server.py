"""A scripted chat server on loopback.

with ChatServer(lambda request: "Answer: left") as server:
    main([..., *server.options])
    assert server.requests[0].images
"""

import base64
import io
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Response:
    status: int
    body: object


def completion(content, refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = {"prompt_tokens": 10, "completion_tokens": 2}
    return Response(200, {"choices": [{"message": message}], "usage": usage})


def failure(status, message, code=None):
    return Response(status, {"error": {"message": message, "code": code}})


REFUSAL = completion(None, "I can't help with that.")
BABBLE = completion("What a lovely teapot.")
RATE_LIMIT = failure(429, "Slow down")
SERVER_ERROR = failure(500, "Out of order")
WRONG_KEY = failure(401, "Incorrect API key")


def pixels(file):
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGB"), int)


@dataclass(frozen=True)
class Request:
    number: int
    """From 0."""
    headers: dict
    """With names in lower case."""
    body: dict

    @property
    def parts(self):
        return [part for message in self.body["messages"] for part in message["content"]]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        """As arrays, to compare with `pixels(path)`."""
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [pixels(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def by_pixels(request):
    """A sharp-eyed judge."""
    goal, left, right = np.split(np.array(request.images), 3)
    is_left = ((left - goal) ** 2).sum() <= ((right - goal) ** 2).sum()
    return f"Answer: {'left' if is_left else 'right'}"


class ChatServer:
    """`script` maps a Request to a text or a Response. Those in `first` are sent before it."""

    def __init__(self, script=by_pixels, first=()):
        self.script, self.first, self.requests = script, list(first), []
        self._lock = threading.Lock()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                response = owner._answer({k.lower(): v for k, v in self.headers.items()}, body)
                data = json.dumps(response.body).encode()
                self.send_response(response.status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.options = "--base-url", self.url, "--model", "scripted"

    def _answer(self, headers, body):
        with self._lock:
            request = Request(len(self.requests), headers, body)
            self.requests.append(request)
            answer = self.first.pop(0) if self.first else self.script(request)
        return completion(answer) if isinstance(answer, str) else answer

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
