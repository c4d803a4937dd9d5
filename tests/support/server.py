"""A real `hotlap serve`, and the calls that tests make to it."""

import contextlib
import io
import json
from pathlib import Path

import httpx
from websockets.sync.client import connect

from hotlap.files.replay import load_replay
from support.courses import write_ring
from support.processes import HOTLAP, running, wait_for

OPERATOR = "operator-token"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Server:
    def __init__(self, command, http):
        self.command, self.http, self.url = command, http, command.url

    def create(self, *opponents, **request):
        choices = [o if isinstance(o, dict) else {"name": o} for o in opponents]
        response = self.http.post(
            "/api/races", json={"track": "ring", "opponents": choices} | request
        )
        assert response.status_code == 201, response.text
        return response.json()

    def info(self, ticket):
        return self.http.get(f"/api/races/{ticket['race']}").json()

    def end(self, ticket):
        self.http.delete(f"/api/races/{ticket['race']}", headers=bearer(OPERATOR))

    def opponents(self):
        """Whether each is up."""
        return {one["name"]: one["up"] for one in self.http.get("/api/lobby").json()["opponents"]}

    def replay(self, ticket):
        """Waits for the race to finish."""
        wait_for(lambda: self.info(ticket)["result"])
        content = self.http.get(f"/api/results/{ticket['race']}/replay").content
        return load_replay(Path("replay"), io.BytesIO(content))

    def race(self, *opponents, **request):
        return self.replay(self.create(*opponents, **request))

    def refusal(self, request):
        """Asks for this race until it is refused, and ends each one that it is given."""

        def attempt():
            response = self.http.post("/api/races", json=request)
            return self.end(response.json()) if response.is_success else response

        return wait_for(attempt)

    def socket(self, path, **options):
        url = self.url.replace("http", "ws") + path
        return connect(url, proxy=None, close_timeout=0.2, max_size=None, **options)

    @contextlib.contextmanager
    def watch(self, ticket, *, sit=False, kind="races"):
        with self.socket(f"/ws/{kind}/{ticket['race']}?format=json") as socket:
            client = Client(socket)
            if sit:
                client.send(type="sit", token=ticket["token"])
            yield client


class Client:
    def __init__(self, socket):
        self.socket, self.frames, self.latest = socket, 0, {}

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def until(self, kind, condition=lambda message: True, each_frame=None):
        while True:
            message = json.loads(self.socket.recv(60))
            self.latest[message["type"]] = message
            if message["type"] == "frame":
                self.frames += 1
                self.send(type="ack", frames=self.frames)
                if each_frame:
                    self.send(**each_frame)
            if message["type"] == kind and condition(message):
                return message


@contextlib.contextmanager
def served(folder, services, *arguments, extra="", garage="false", env=None, program=HOTLAP):
    """`services` maps names to addresses. Results are kept in the folder."""
    write_ring(folder, radius=30)
    lines = [f'{json.dumps(name)} = "{url}"' for name, url in services.items()]
    text = "\n".join(
        [
            'tracks = ["ring.csv"]',
            "always_on = false",
            f"garage = {garage}",
            extra,
            "[services]",
            *lines,
        ]
    )
    (folder / "hotlap.toml").write_text(text)
    env = {"HOTLAP_DATA": str(folder), "HOTLAP_OPERATOR_TOKEN": OPERATOR} | (env or {})
    with (
        running(
            "serve",
            "--config",
            folder / "hotlap.toml",
            "--port",
            0,
            *arguments,
            env=env,
            program=program,
        ) as command,
        httpx.Client(base_url=command.url, trust_env=False, timeout=60) as http,
    ):
        yield Server(command, http)
