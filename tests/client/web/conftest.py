import pytest

from support.browser import CHROMIUM, Tab, chromium


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright is open, no other test could start an event loop.
    if CHROMIUM is None:
        pytest.skip("the page's tests need Chromium or Chrome on PATH")
    with chromium() as launched:
        yield launched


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
