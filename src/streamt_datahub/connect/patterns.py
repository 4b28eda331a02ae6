"""Runs a Java regular expression on a topic, in linear time.

RE2 runs it. Only the syntax that RE2 and Java read alike is accepted.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from streamt_datahub.connect.config import Config, NotDerivedError

# These bound the time of one match, and the growth of a topic through a chain of routers.
_MAX_PATTERN = 4000
_MAX_TOPIC = 1000

_POSIX = r"\\p\{(Lower|Upper|Alpha|Digit|Alnum|Punct)\}"
_ESCAPE = r"\\[dDwWsS]|\\[^0-9A-Za-z]"
_TOKEN = re.compile(
    r"(?P<open>\((?:\?:|\?i:|\?<[A-Za-z][0-9A-Za-z]*>|(?!\?)))"
    r"|(?P<close>\))"
    r"|(?P<repeat>(?:[*+?]|\{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\})\??)"
    r"|(?P<anchor>[$^]|\\[AbBz]|\A\(\?i\))"
    r"|\\Q(?P<quoted>.+?)(?:\\E|\Z)"
    rf"|(?P<set>\[\^?(?:{_POSIX}|{_ESCAPE}|(?!&&|--)[^][\\])+\])"
    rf"|(?P<posix>{_POSIX})"
    rf"|{_ESCAPE}|[^[{{(\\]"
)
_REPLACEMENT = re.compile(r"\\(.)|\$\{([A-Za-z][0-9A-Za-z]*)\}|\$([0-9]+)|([^\\$])|.", re.DOTALL)
_LEADING_LOOKAHEAD = re.compile(
    r"\^?\(\?(?P<sign>[=!])(?P<test>(?:[^()]|\(\?:[^()]*\))+)\)(?P<rest>(?!\(\?i\))[^|]+)"
)
_ONLY_DOTS = re.compile(r"[\w.-]*")
# A colon is for BigQuery's dataset:table.
_TOPIC_CHARACTER = re.compile(r"[\w.:$-]")


def matches(config: Config, key: str, pattern: str, topic: str) -> bool:
    """Whether the whole topic matches a pattern that was read from the key."""
    if _ONLY_DOTS.fullmatch(pattern):  # As in a long map of topics.
        pairs = zip(pattern, topic, strict=True)
        return len(pattern) == len(topic) and all(each in (".", own) for each, own in pairs)
    return _matching(config, key, pattern, topic) is not None


def rerouted(config: Config, pattern_key: str, replacement_key: str, topic: str) -> str:
    """If the whole topic matches, replace the first find, which may be only a part of it."""
    pattern = _matching(config, pattern_key, config.text(pattern_key), topic)
    if pattern is None:
        return topic
    if not config.has(replacement_key):
        raise config.error(replacement_key, "is missing")
    found, routed = pattern.match(topic), ""
    for part in _replacement(config, replacement_key, pattern, found):
        if len(routed := routed + part) > _MAX_TOPIC:
            raise config.error(replacement_key, "makes the topic too long")
    if not (routed := routed + topic[found.end() :]):
        raise config.error(replacement_key, "leaves the topic empty")
    return routed


def _replacement(config: Config, key: str, pattern: Any, found: Any) -> Iterator[str]:
    for escaped, name, digits, plain in _REPLACEMENT.findall(config.template(key, "")):
        if escaped or plain:
            yield config.checked(key, escaped or plain, _TOPIC_CHARACTER)
        elif name in pattern.groupindex:
            yield found[pattern.groupindex[name]] or ""
        elif digits and int(digits[0]) <= pattern.groups:
            # Java takes further digits for as long as there is such a group.
            size = 1
            while size < min(len(digits), 9) and int(digits[: size + 1]) <= pattern.groups:
                size += 1
            yield (found[int(digits[:size])] or "") + digits[size:]
        else:
            raise config.error(key, "names no group of its pattern, nor one of variables")


def _matching(config: Config, key: str, pattern: str, topic: str) -> Any:
    """The compiled pattern if the whole topic matches it, and else None."""
    # Beyond ASCII, the two differ on case and on word boundaries.
    if len(topic) > _MAX_TOPIC or not (topic.isascii() and topic.isprintable()):
        raise NotDerivedError("an input's topic is no valid name in Kafka")
    # RE2 has no lookahead, but one at the start is a second test of the topic.
    ahead = _LEADING_LOOKAHEAD.fullmatch(pattern)
    compiled, test = (
        _compile(ahead["rest"] if ahead else pattern),
        ahead and _compile(ahead["test"]),
    )
    if compiled is None or (ahead and (test is None or test.groups)):
        raise config.error(key, "has a pattern that is not valid, or needs Java's own engine")
    if ahead and test and bool(test.match(topic)) != (ahead["sign"] == "="):
        return None
    return compiled if compiled.fullmatch(topic) else None


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False  # It would print the pattern.
    if len(pattern) > _MAX_PATTERN or (translated := _translate(pattern)) is None:
        return None
    try:
        return re2.compile(translated, options)
    except re2.error:
        return None


class _Group:
    """What decides whether Java and RE2 repeat a group alike."""

    def __init__(self, opening: str) -> None:
        self.captures = opening not in ("(?:", "(?i:")
        self.holds_capture = False
        # For each alternative, whether each of its items can match nothing.
        self.alternatives: list[list[bool]] = [[]]

    @property
    def can_be_empty(self) -> bool:
        return any(map(all, self.alternatives))


def _translate(pattern: str) -> str | None:
    """The pattern in RE2's syntax, or None if the two engines might disagree on it."""
    parts, groups, names, position = [], [_Group("")], set(), 0
    closed, previous = None, None
    while position < len(pattern):
        token = _TOKEN.match(pattern, position)
        if not token or not token[0].isascii():
            return None
        kind, text, position = token.lastgroup, token[0], token.end()
        items = groups[-1].alternatives[-1]
        if kind == "open":
            if text in names:
                return None
            names |= {text} if text.endswith(">") else set()
            groups.append(_Group(text))
            text = text.replace("?<", "?P<")
        elif kind == "close":
            if len(groups) == 1:
                return None
            closed = groups.pop()
            groups[-1].holds_capture |= closed.captures or closed.holds_capture
            groups[-1].alternatives[-1].append(closed.can_be_empty)
        elif kind == "repeat":
            if not items or previous in ("repeat", "anchor"):
                return None
            # The engines differ on a round that matches nothing, and on what an inner group
            # keeps from a round that was undone.
            is_loop = previous == "close" and text[0] != "?"
            if closed and is_loop and (closed.can_be_empty or closed.holds_capture):
                return None
            items[-1] |= text.startswith(("*", "?", "{0"))
        elif text == "|":
            groups[-1].alternatives.append([])
        elif kind == "quoted":
            text = "".join(f"\\x{ord(each):02x}" for each in token["quoted"])
            items += [False] * len(token["quoted"])
        else:
            text = f"[{text}]" if kind == "posix" else text
            text = re.sub(rf"{_POSIX}|\\.|:", _set_item, text)
            items.append(kind == "anchor")
        parts.append(text)
        previous = kind
    return "".join(parts)


def _set_item(found: re.Match[str]) -> str:
    if found[1]:
        return f"[:{found[1].lower()}:]"
    return r"\:" if found[0] == ":" else found[0]  # RE2 has a meaning for [:name:].
