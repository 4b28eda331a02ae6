"""Creates, fills and reads the broker's topics, each of which has one partition."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from oracle.pipeline.servers import PATIENCE_SECONDS, Server
from oracle.server.toolchain import ToolchainError


class Record(NamedTuple):
    key: Any
    value: Any
    headers: dict[str, str]


def create(kafka: Server, names: Iterable[str]) -> None:
    admin = AdminClient({"bootstrap.servers": kafka.address})
    topics = [NewTopic(name, num_partitions=1, replication_factor=1) for name in names]
    for created in admin.create_topics(topics, request_timeout=PATIENCE_SECONDS).values():
        created.result()


def write(kafka: Server, values: Mapping[str, Any]) -> None:
    """Write one value, as JSON and with no key, to each topic."""
    producer = Producer({"bootstrap.servers": kafka.address})
    for topic, value in values.items():
        producer.produce(topic, json.dumps(value))
    if producer.flush(PATIENCE_SECONDS):
        raise ToolchainError("Kafka did not take the records")


def read_all(kafka: Server) -> dict[str, list[Record]]:
    """Every record of every topic that the broker has, but for Kafka's own."""
    settings = {"group.id": "oracle", "enable.auto.commit": False, "enable.partition.eof": True}
    consumer = Consumer({"bootstrap.servers": kafka.address, **settings})
    try:
        unread = set(consumer.list_topics(timeout=PATIENCE_SECONDS).topics) - {"__consumer_offsets"}
        records: dict[str, list[Record]] = {topic: [] for topic in unread}
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING) for topic in unread])
        while unread:
            if (message := consumer.poll(PATIENCE_SECONDS)) is None:
                raise ToolchainError(f"Kafka did not give the records of {sorted(unread)}")
            if not (error := message.error()):
                key, value = (
                    json.loads(each or "null") for each in (message.key(), message.value())
                )
                headers = {name: repr(text) for name, text in message.headers() or ()}
                records[message.topic()].append(Record(key, value, headers))
            elif error.code() == KafkaError._PARTITION_EOF:
                unread.discard(message.topic())
            else:
                raise ToolchainError(f"Kafka failed: {error}")
        return records
    finally:
        consumer.close()
