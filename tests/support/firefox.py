"""The system's Firefox, over WebDriver BiDi. Playwright would need a build of its own."""

import contextlib
import json
import shutil

from websockets.sync.client import connect

from support.processes import PATIENCE_S, running, wait_for

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# All but loopback goes to a proxy on a closed port.
PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.socks_port": 9,
    "network.proxy.socks5_remote_dns": True,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
}


class FirefoxTab:
    def __init__(self, socket):
        self._socket, self.faults = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = {"context": self.call("browsingContext.create", type="tab")["context"]}
        self.call("browsingContext.setViewport", **self.tab, viewport={"width": 900, "height": 500})

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.call("browsingContext.navigate", **self.tab, url=url, wait="complete")

    def value(self, expression):
        """Evaluates it with the page's `stage`, `visit` and `feed`, and `$` to find an element."""
        script = f"""import("/main.js").then(({{ stage, router: {{ visit }} }}) => {{
            const feed = visit?.feed, $ = (selector) => document.querySelector(selector);
            return JSON.stringify(({expression}) ?? null);
        }})"""
        answer = self.call("script.evaluate", expression=script, target=self.tab, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def until(self, expression):
        return wait_for(lambda: self.value(expression))

    def click(self, selector):
        found = f"$({selector!r})"
        self.until(f"{found}?.offsetParent && !{found}.closest('[inert], :disabled')")
        box = self.value(f"{found}.scrollIntoView(), {found}.getBoundingClientRect()")
        move = {"type": "pointerMove", "x": int(box["x"] + 9), "y": int(box["y"] + 9)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [move, *presses])

    def key(self, key, *kinds):
        self._act("key", [{"type": kind, "value": key} for kind in kinds or ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.call("input.performActions", **self.tab, actions=[source])


@contextlib.contextmanager
def firefox(profile):
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    arguments = ("--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", 0)
    with running(*arguments, program=[FIREFOX]) as browser:
        address = browser.says(r"listening on (ws://\S+)")[1]
        with connect(f"{address}/session", proxy=None, max_size=None) as socket:
            yield FirefoxTab(socket)
