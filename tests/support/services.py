"""Policy services that misbehave to order, on real sockets."""

import contextlib
import threading

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from support.races import cruise


def good_reply(request, **more):
    packed = request["observation/state"]
    state = np.frombuffer(packed[b"data"], packed[b"dtype"]).reshape(packed[b"shape"])
    actions = np.apply_along_axis(cruise, -1, state).astype(float)
    reply = {"actions": (actions[:, None] if state.ndim == 2 else actions).tolist()}
    return msgpack.packb(reply | {"id": request["id"]} | more)


def sound(connection, request):
    connection.send(good_reply(request))


def is_probe(request):
    """The server times a service with a made-up state before the race."""
    return request["observation/state"][b"data"][:8] == np.float32([0.25, 0.25]).tobytes()


@contextlib.contextmanager
def scripted_services(scripts, port=0, ssl=None):
    """Serves `scripts[name](connection, request)` at /name. A name with 'batch' in it batches."""

    def converse(connection):
        name = connection.request.path.strip("/")
        with contextlib.suppress(ConnectionClosed):
            connection.send(msgpack.packb({"batch": True} if "batch" in name else {}))
            for frame in connection:
                scripts[name](connection, msgpack.unpackb(frame))

    with serve(converse, "127.0.0.1", port, compression=None, close_timeout=0.1, ssl=ssl) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{'wss' if ssl else 'ws'}://127.0.0.1:{server.socket.getsockname()[1]}"
