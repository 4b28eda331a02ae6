"""Takes one topic's records through a sink's transforms, in order and with their predicates."""

from collections.abc import Sequence
from typing import NamedTuple

from streamt_datahub.connect.config import DOTTED_NAME, Config, NotDerivedError, RefusedError
from streamt_datahub.connect.fields import Message
from streamt_datahub.connect.patterns import matches
from streamt_datahub.connect.transforms import KAFKA, TRANSFORMS, UNKNOWN, Transform

# These bound the work. Each predicate that depends on the record doubles the record's forms.
MAX_TRANSFORMS = 100
_MAX_FORMS = 64


class Step(NamedTuple):
    transform: Transform
    # The transform's own keys.
    config: Config


def read_chain(config: Config) -> list[Step]:
    aliases, chain = config.items("transforms"), []
    if len(aliases) > MAX_TRANSFORMS:
        raise config.error("transforms", f"lists over {MAX_TRANSFORMS} transforms")
    for alias in aliases:
        own = _block(config, "transforms", "transforms", alias)
        chain.append(Step(TRANSFORMS.get(own.text("type"), UNKNOWN), own))
    return chain


def _block(config: Config, key: str, kind: str, alias: str) -> Config:
    """The keys of the transform or predicate that `key` names."""
    block = config._replace(prefix=f"{kind}.{alias}.")
    # A cause shows the alias, so it must be part of a key and not only of a value.
    if not block.has("type") or not DOTTED_NAME.fullmatch(alias.replace(" ", "")):
        error = config.error(key, f"names a {kind[:-1]} that has no type, or no plain name")
        raise error if block.has("type") else RefusedError(str(error), "no-type")
    return block


def final_topic(chain: Sequence[Step], topic: str) -> str | None:
    """The topic that the connector sees, or None if every record is dropped."""
    for transform, config in chain:
        if transform.route is Transform().route:
            continue
        applies = _applies(config, topic)
        routed = transform.route(config, topic) if True in applies else topic
        if routed is None and applies == {True}:
            return None
        if routed is not None and routed != topic:
            if False in applies:
                raise config.error("predicate", "makes the topic depend on the record")
            topic = routed
    return topic


def final_messages(chain: Sequence[Step], topic: str | None, first: Message) -> list[Message]:
    """Each form in which a record can reach the connector."""
    messages = [first]
    for step in chain:
        if step.transform.change is not Transform().change:
            applies = _applies(step.config, topic, has_value=True)
            kept = messages if False in applies else []
            for message in messages if True in applies else ():
                changed = step.transform.change(step.config, message)
                kept = kept + [each for each in changed if each not in kept]
            if len(messages := kept) > _MAX_FORMS:
                raise NotDerivedError("too many predicates depend on the record")
        try:
            topic = topic and final_topic([step], topic)
        except NotDerivedError:
            topic = None
    return messages


def _applies(config: Config, topic: str | None, has_value: bool = False) -> set[bool]:
    """Whether a transform applies to the topic's records. It may to some, and not to others."""
    if not (alias := config.text("predicate", "")):
        return {True}
    predicate, holds = _block(config, "predicate", "predicates", alias), {True, False}
    kind = predicate.text("type").removeprefix(f"{KAFKA}predicates.")
    if kind == "TopicNameMatches":
        if topic is None:
            raise predicate.error("pattern", "tests a topic that is not known")
        holds = {matches(predicate, "pattern", predicate.text("pattern"), topic)}
    elif kind == "RecordIsTombstone" and has_value:
        holds = {False}
    return {each != config.flag("negate") for each in holds}
