import pytest

from support.browser import CHROMIUM, WEB, Tab, chromium

ORIGIN = "http://page.test/"


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright is open, no other test could start an event loop.
    if CHROMIUM is None:
        pytest.skip("the page's tests need Chromium or Chrome on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def page(browser):
    """An empty page that can import the modules, without a server."""

    def from_disk(route):
        name = route.request.url.removeprefix(ORIGIN)
        route.fulfill(path=WEB / name) if name.endswith(".js") else route.fulfill(body="")

    page = Tab(browser).page
    page.route("**/*", from_disk)
    page.goto(ORIGIN)
    return page


@pytest.fixture
def open_tab(browser):
    """Opens addresses. No page may throw, or try what its Content-Security-Policy forbids."""
    tabs = []

    def open_tab(url, *, script=None, **options):
        tabs.append(tab := Tab(browser, **options))
        if script:
            tab.page.add_init_script(script)
        tab.page.goto(url)
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
