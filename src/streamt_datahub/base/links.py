"""Takes out of a link whatever may be a secret, so that the link can be published."""

import re
from urllib.parse import unquote

# A host and a port, then anything but spaces. In `user:1/2@host`, a password holds the slash.
_WEB_LINK = re.compile(
    r"(?P<site>https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::[0-9]+(?!.*@))?)"
    r"(?P<rest>[/?#][^\s\\]*)?",
    re.IGNORECASE,
)
# In a link that opens without a login, what follows such a segment is the credential.
_SHARED = re.compile(
    r"/(?:embed|public|public-dashboards?|shared?|signed|snapshots?|trusted"
    r"|(?:\w+[_-])?(?:api_?key|key|password|secret|sig|signature|token)s?)/.",
    re.IGNORECASE,
)
_PARAMETER_OR_JWT = re.compile(r"[=;?#]|eyJ[\w-]{8}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(r"[0-9a-f]{16}|[0-9A-F]{16}|[0-9a-z]{32}|[0-9A-Z]{32}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SHORTEST_TOKEN = 16


def public_link(url: str) -> str | None:
    """The link up to its query, fragment or path parameter.

    None unless it is http or https, with no user and nothing in its path that may be a token.
    """
    if not (found := _WEB_LINK.fullmatch(url)):
        return None
    path = re.split("[?#;]", found["rest"] or "")[0]
    return None if _may_hold_token(unquote(path)) else found["site"] + path


def _may_hold_token(path: str) -> bool:
    if _SHARED.search(path) or _PARAMETER_OR_JWT.search(path):
        return True
    # Many tools name a dashboard by a UUID, behind their login.
    return any(map(_looks_random, _UUID.sub("", path).split("/")))


def _looks_random(segment: str) -> bool:
    """Random text changes between digits, capitals and small letters far more often than words."""
    runs = re.findall(r"[0-9A-Za-z]{4,}", segment)
    length, words = sum(map(len, runs)), sum(len(_WORD.findall(run)) for run in runs)
    has_many_numbers = any(
        len(run) >= _SHORTEST_TOKEN and len(re.findall("[0-9]+", run)) > 2 for run in runs
    )
    has_short_words = _SHORTEST_TOKEN <= length < 3.2 * words
    return has_many_numbers or has_short_words or bool(_LONG_RUN.search(segment))
