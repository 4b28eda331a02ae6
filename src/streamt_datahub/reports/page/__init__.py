"""The lineage page: one HTML file that holds its data, its style and its script."""

import base64
import hashlib
import html
import json
import re
from importlib import resources
from string import Template

from streamt_datahub.reports.page.cards import Json

# Each after those that it imports. They are joined into one module, so they share one scope.
_SCRIPTS = ("dom", "lineage", "scene", "layout", "drawing", "camera", "panel", "search", "main")
_IMPORT = re.compile(r"^import [^;]+;\n", re.MULTILINE)


def render(data: Json) -> bytes:
    """The page that shows `data`. Its policy allows its own script and style, and no request."""
    script = "".join(_IMPORT.sub("", _source(f"{name}.js")) for name in _SCRIPTS)
    style = _source("page.css")
    page = Template(_source("page.html")).substitute(
        title=html.escape(data["title"]),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without a `<`, no text can end the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def _source(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
