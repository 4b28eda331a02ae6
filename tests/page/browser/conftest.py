import itertools

import pytest

from tests.page.workspaces import SHOP, page_of
from tools.screenshot import chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page's bytes from the disk. A message in the console or a request fails the test."""
    contexts, problems, numbers = [], [], itertools.count()

    def open_page(content, address="", width=1440, height=800, **options):
        file = tmp_path / f"page {next(numbers)}.html"
        file.write_bytes(content)
        viewport = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=viewport, reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.problems = problems
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or problems.append(r.url))
        page.goto(file.as_uri() + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="session")
def shop():
    return page_of(SHOP)
