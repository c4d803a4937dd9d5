"""Policies behind HTTP, on the standard library's server."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer

import numpy as np

from support.races import cruise


def _act(state):
    return np.apply_along_axis(cruise, -1, np.float32(state)).astype(float).tolist()


def _infer(body):
    (tensor,) = body["inputs"]
    assert (tensor["name"], tensor["datatype"]) == ("rays", "FP64")
    actions = np.ravel(_act(np.reshape(tensor["data"], tensor["shape"]))).tolist()
    return {"outputs": [{"name": "control", "shape": [len(actions) // 2, 2], "data": actions}]}


ROUTES = {
    "/act": lambda body: {"action": _act(body["state"])},
    "/bare": lambda body: _act(body["state"]),
    "/renamed": lambda body: {"control": _act(body["obs"])},
    "/slow": lambda body: time.sleep(0.025) or _act(body["state"]),
    "/huge": lambda body: [[0.5, 0.5]] * 10**5,
    "/v2/models/m/infer": _infer,
}
METADATA = {"name": "m", "inputs": [{"name": "rays", "datatype": "FP64", "shape": [-1, 9]}]}


@contextlib.contextmanager
def endpoints(*, keep_alive=True, key=None, ssl=None, idle_s=None):
    """Without `keep_alive` it also takes one caller at a time. It counts its `connections`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, timeout = "HTTP/1.1" if keep_alive else "HTTP/1.0", idle_s
        disable_nagle_algorithm = True

        def setup(self):
            server.connections += 1
            super().setup()

        def do_OPTIONS(self):
            self.reply(405, {})

        def do_GET(self):
            self.reply(200, METADATA)

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if key and self.headers["Authorization"] != f"Bearer {key}":
                return self.reply(401, {"detail": "who?"})
            if self.path not in ROUTES:
                return self.reply(404, {"detail": "Not Found"})
            try:
                return self.reply(200, ROUTES[self.path](body))
            except KeyError as error:
                return self.reply(422, {"missing": str(error)})

        def reply(self, status, body):
            content = json.dumps(body).encode()
            self.send_response(status)
            if keep_alive:
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    kind = ThreadingHTTPServer if keep_alive else HTTPServer
    with type("Roomy", (kind,), {"request_queue_size": 128})(("127.0.0.1", 0), Handler) as server:
        if ssl:
            server.socket = ssl.wrap_socket(server.socket, server_side=True)
        server.connections, server.handle_error = 0, lambda *arguments: None
        server.url = f"http{'s' * bool(ssl)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
