"""JSON is YAML, except that it escapes an emoji as a surrogate pair, which libyaml refuses."""

import json
import re

# An escaped backslash is matched too, so that it never starts a pair.
_ESCAPE = re.compile(rb"\\\\|\\u(d[89ab]\w\w)\\u(d[c-f]\w\w)", re.IGNORECASE)


def with_pairs_joined(content: bytes) -> bytes:
    """Rewrite such pairs if the file is JSON. In other YAML the same text may be no escape."""
    if not content.startswith(b"{") or not _ESCAPE.search(content):
        return content
    try:
        json.loads(content)
    except (ValueError, RecursionError):
        return content
    return _ESCAPE.sub(_joined, content)


def _joined(escape: re.Match[bytes]) -> bytes:
    return rb"\U%08X" % ord(json.loads(b'"%s"' % escape[0])) if escape[1] else escape[0]
