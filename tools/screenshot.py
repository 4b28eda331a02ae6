"""Takes the README's picture of the example's lineage page: `nox -s screenshot`."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

_PICTURE = "docs/images/lineage.png"
_GRAPH = ["graph", "examples/shop", "--format=html", "--focus=orders", "--column=email"]
_OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def chromium() -> Iterator[Any]:
    """The browser that the variable CHROMIUM names, or else the one on PATH."""
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, (name and shutil.which(name) for name in names)), None)
    if path is None:
        raise RuntimeError("Install Chromium, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "lineage.html")
        command = [sys.executable, "-m", "streamt_datahub", "datahub", *_GRAPH]
        subprocess.run([*command, f"--output-file={file}"], check=True)
        size = {"width": 1100, "height": 690}
        page = browser.new_page(viewport=size, device_scale_factor=1.5, reduced_motion="reduce")
        page.goto(file.as_uri())
        page.click("#details")
        page.mouse.move(0, 0)
        page.screenshot(path=_PICTURE)


if __name__ == "__main__":
    main()
