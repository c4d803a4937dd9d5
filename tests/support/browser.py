"""The page in the system's Chromium, against real servers."""

import contextlib
import importlib.resources
import shutil

from hotlap.setting import DEFAULT_SETTING
from support.processes import PATIENCE_S, wait_for

WEB = importlib.resources.files("hotlap_client") / "web"
NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)

# Browsers trust localhost as they do HTTPS. This name leads there too, and is not trusted.
LAN_NAME = "classroom.test"

PHONE = {"device_scale_factor": 2, "is_mobile": True, "has_touch": True}

# Below 8.8 m/s a fixed stick gives a fixed circle, so this laps the ring however slow the machine.
# Both numbers allow for the page's dead zone of 0.12.
RING_M = 14
STICK = -(0.12 + 0.88 / RING_M / DEFAULT_SETTING.car.max_curvature_per_m)
GAMEPAD = f"""
    window.pad = {{
        mapping: "standard",
        axes: [{STICK}, 0],
        buttons: Array.from({{ length: 16 }}, (_, n) => ({{ value: n === 6 ? 0.52 : 0 }})),
    }};
    navigator.getGamepads = () => [null, pad];
"""

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        contextlib.closing(
            playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        ) as browser,
    ):
        yield browser


class Tab:
    """The page in a browser profile of its own, as one person has it."""

    def __init__(self, browser, beside=None, **options):
        """A tab `beside` another shares its profile."""
        # A small window keeps drawing cheap where there is no GPU.
        options = {"viewport": {"width": 900, "height": 500}} | options
        self.page = (beside.page.context if beside else browser.new_context(**options)).new_page()
        self.page.set_default_timeout(PATIENCE_S * 1000)
        self.keyboard = self.page.keyboard
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._note_blocked)

    def _note_blocked(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def value(self, expression):
        """Evaluates it with the page's `stage`, `visit` and `feed`, and the followed `car`."""
        return self.page.evaluate(
            f"""async () => {{
                const {{ stage, router }} = await import("/main.js");
                const visit = router.visit, feed = visit?.feed;
                const car = feed?.ready ? feed.frame.cars[visit.followed] : undefined;
                return {expression};
            }}"""
        )

    def until(self, expression):
        return wait_for(lambda: self.value(expression))

    def reads(self, selector, text):
        """Waits until the element is shown with this in its text, and returns all of the text."""
        element = self.page.locator(selector, has_text=text).first
        element.wait_for()
        return element.inner_text()

    def choose(self, label):
        """Presses that button of the card, once it is there."""
        self.page.locator("#card button:visible", has_text=label).click()

    def close(self):
        self.page.context.close()
