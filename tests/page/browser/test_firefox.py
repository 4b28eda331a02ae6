"""The page's main uses in Firefox. Playwright drives only its own build, so Selenium does it."""

import os
import shutil
from pathlib import Path

import pytest
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By

from tests.page.browser.support import GEOMETRY
from tests.support import CORPUS

# Where .ci/install puts both programs.
_INSTALLED = CORPUS.parent / ".nox/firefox/bin"
_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,",
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
}


def _program(name):
    found = shutil.which(name, path=os.pathsep.join([str(_INSTALLED), os.environ["PATH"]]))
    assert found, f"Install {name}, or run .ci/install."
    return found


@pytest.fixture(scope="module")
def firefox():
    options, program = FirefoxOptions(), Path(_program("firefox"))
    # conda-forge's `firefox` is a script, and the driver needs the program that it starts.
    inner = program.parent / "FirefoxApp/firefox"
    options.binary_location = str(inner if inner.exists() else program)
    options.add_argument("--headless")
    for name, value in (_OFFLINE | {"ui.prefersReducedMotion": 1}).items():
        options.set_preference(name, value)
    # Without this variable, Firefox ignores `services.settings.server`.
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with Firefox(options, FirefoxService(_program("geckodriver"), env=environment)) as driver:
        yield driver


@pytest.fixture
def open_page(firefox, tmp_path):
    def open_at(content, width):
        (tmp_path / "page.html").write_bytes(content)
        firefox.set_window_size(width, 900)
        firefox.get((tmp_path / "page.html").as_uri())

    return open_at


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def lit_cards(firefox):
    found = firefox.find_elements(By.CSS_SELECTOR, ".card.lit")
    return {each.get_attribute("aria-label") for each in found}


@pytest.mark.parametrize("width", [500, 1400])
def test_a_column_is_found_and_followed(firefox, open_page, shop, width):
    open_page(shop, width)
    find(firefox, "#search").send_keys("payments.card_last4", Keys.ENTER)
    assert lit_cards(firefox) == {"payments", "paid_orders", "ANALYTICS.SHOP.PAID_ORDERS"}
    assert firefox.execute_script(f"return (\n{GEOMETRY})()") == []
    find(firefox, "#classified").click()
    assert find(firefox, ".row.lit.protected").is_displayed()


def test_a_break_opens_and_back_returns(firefox, open_page, shop_change):
    open_page(shop_change, 1400)
    verdict = find(firefox, "#panel h2").text
    find(firefox, "a[href^='#finding='][href*=customer_value]").click()
    assert lit_cards(firefox) == {"sales", "customer_value"}
    assert firefox.execute_script(f"return (\n{GEOMETRY})()") == []
    firefox.back()
    assert find(firefox, "#panel h2").text == verdict
