"""What a sink touches besides its tables: the topics that it reads and writes, and its server."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from streamt_datahub.connect.cloud import MANAGED
from streamt_datahub.connect.config import Config, NotDerivedError
from streamt_datahub.connect.patterns import matches

_TOPIC = re.compile(r"[A-Za-z0-9._-]{1,249}")
# Such as Connect's errors.deadletterqueue.topic.name and Confluent's reporter.error.topic.name.
_ERROR_TOPIC = re.compile(
    r"(?i)(?!transforms\.|predicates\.).*(?:error|dead.?letter|dlq).*topic(?:.?name)?"
)
_QUEUE = "errors.deadletterqueue.topic.name"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*")
_USER_INFO = re.compile(r"(?<=//)[^/]*@")

# A key is told by its words, so that the rule holds for connectors that we do not know too.
_ADDRESS = {
    *("account", "arn", "bucket", "container", "endpoint", "endpoints", "host", "hostname"),
    *("hosts", "instance", "port", "region", "server", "servers", "uri", "url", "urls"),
    "warehouse",
}
_SECRET = {"passphrase", "password", "pwd", "secret", "token"}
_NO_ADDRESS = _SECRET | {
    *("consumer", "converter", "credentials", "key", "predicates", "proxy", "ssl", "timeout"),
    "transforms",
}
_TUNING = _SECRET | {
    *("backoff", "batch", "buffer", "errors", "flush", "interval", "linger", "poll", "retries"),
    *("retry", "tasks", "timeout"),
}


def chosen_topics(config: Config, inputs: list[str], known: Iterable[str]) -> list[str]:
    """The topics that a sink reads. Its own `topics` wins over the `inputs` that streamt gives it.

    A pattern is tried on the `known` topics.
    """
    topics = inputs
    if config.has("topics"):
        topics = [config.checked("topics", each, _TOPIC) for each in config.items("topics")]
    if pattern := config.text("topics.regex", ""):
        topics = topics + [e for e in known if matches(config, "topics.regex", pattern, e)]
    return list(dict.fromkeys(topics))


def error_topics(connector: str, config: Config, sink: str) -> list[str | None]:
    """The topics that get the records on which a sink fails. None is one of unknown name."""
    found: list[str | None] = []
    # On Confluent Cloud, ${connector} is an ID that is generated on deployment.
    own_name = "${connector}" if connector in MANAGED else sink
    if connector in MANAGED and MANAGED[connector].has_default_queue and not config.has(_QUEUE):
        found.append(None)
    for key in sorted(filter(_ERROR_TOPIC.fullmatch, config.values)):
        try:
            if name := config.template(key, "").replace("${connector}", own_name):
                found.append(config.checked(key, name, _TOPIC))
        except NotDerivedError:
            found.append(None)
    return list(dict.fromkeys(found))


def address_digest(config: Config) -> bytes:
    """Equal for two sinks that name the same hosts, accounts and buckets."""
    return _digest(value for key, value in _settings(config) if _is_address(key))


def settings_digest(connector: str, config: Config) -> bytes:
    """Equal for two sinks that differ at most in their topics, credentials and tuning."""
    kept = (
        (key, value)
        for key, value in _settings(config)
        if key not in ("name", "topics") and _TUNING.isdisjoint(_words(key))
    )
    return _digest([connector, *kept])


def _settings(config: Config) -> Iterator[tuple[str, str]]:
    for key, value in sorted(config.values.items()):
        text = config.expand(value or "").strip()
        yield key, _location(text) if _is_address(key) else text


def _location(url: str) -> str:
    """A URL without its user and password, and with only the parameters that name a server."""
    base, *parameters = re.split("[?&;]", _USER_INFO.sub("", url))
    kept = (each for each in parameters if _is_address(each.partition("=")[0]))
    return "&".join([base, *sorted(kept)])


def _is_address(key: str) -> bool:
    words = _words(key)
    return not _ADDRESS.isdisjoint(words) and _NO_ADDRESS.isdisjoint(words)


def _words(key: str) -> list[str]:
    return [each.lower() for each in _WORD.findall(key)]


def _digest(values: Iterable[object]) -> bytes:
    return hashlib.sha256(ascii(list(values)).encode()).digest()
