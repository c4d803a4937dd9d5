"""The page in the system's Chromium, against real servers."""

import contextlib
import importlib.resources
import shutil

from support.processes import PATIENCE_S, wait_for

WEB = importlib.resources.files("hotlap_client") / "web"
NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)

# Browsers trust localhost as they do HTTPS. This name leads there too, and is not trusted.
LAN_NAME = "classroom.test"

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

    def __init__(self, browser, **options):
        # A small window keeps drawing cheap where there is no GPU.
        options = {"viewport": {"width": 900, "height": 500}} | options
        self.page = browser.new_context(**options).new_page()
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
                const {{ stage, visit }} = await import("/main.js");
                const feed = visit?.feed;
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

    def close(self):
        self.page.context.close()
