import itertools

import pytest

from tests.page.workspaces import SHOP, changed_shop, page_of, run
from tools.screenshot import chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def tab(browser):
    """The tests share one tab, since a new one takes longer than most tests."""
    return browser.new_page()


@pytest.fixture
def problems():
    """Each message in the console, error and request. Any that is left fails the test."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(tab, problems, tmp_path):
    """Open a page's bytes from the disk."""
    numbers, watched = itertools.count(), set()
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error.stack),
        "request": lambda request: request.is_navigation_request() or problems.append(request.url),
    }

    def open_page(content, address="", width=1440, color_scheme="light", page=tab):
        file = tmp_path / f"page {next(numbers)}.html"
        file.write_bytes(content)
        for event, listener in () if page in watched else listeners.items():
            page.on(event, listener)
        watched.add(page)
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=color_scheme, reduced_motion="reduce")
        page.goto(file.as_uri() + address)
        return page

    yield open_page
    for page, (event, listener) in itertools.product(watched, listeners.items()):
        page.remove_listener(event, listener)


@pytest.fixture(scope="session")
def shop():
    return page_of(SHOP)


@pytest.fixture(scope="session")
def shop_change(tmp_path_factory):
    new = changed_shop(tmp_path_factory.mktemp("change") / "new")
    return run(SHOP, "diff", ".", new, "--format=html").stdout
