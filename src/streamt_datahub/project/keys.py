"""The keys of each mapping in a project, and the values that some of them take."""

from typing import Literal

from streamt_datahub.documents.fields import keys_of

Materialization = Literal["topic", "virtual_topic", "flink", "sink"]
Executor = Literal["flink", "kafka_streams"]

MATERIALIZATIONS: tuple[Materialization, ...] = ("topic", "virtual_topic", "flink", "sink")
EXECUTORS: tuple[Executor, ...] = ("flink", "kafka_streams")
SECTIONS = ("sources", "models", "exposures")

TOP = keys_of(
    "apiVersion project runtime sources models exposures",
    "tests connections defaults rules lifecycle deployment_state udfs environments",
)
PROJECT = keys_of("name description", "version")
SOURCE = keys_of(
    "name topic description owner tags",
    "cluster schema ownership columns freshness event_time region",
)
MODEL = keys_of(
    "name description sql macro params from materialized executor topic gateway contract owner "
    "tags advanced sink connector",
    "key columns primary_key ownership security ml_outputs flink flink_cluster connect_cluster "
    "access group version region",
)
ADVANCED = keys_of("topic connector", "flink flink_cluster connect_cluster")
TOPIC = keys_of("name", "partitions replication_factor config")
GATEWAY = keys_of("virtual_topic")
VIRTUAL_TOPIC = keys_of("name", "compression")
CONTRACT = keys_of("enforced", "columns")
FROM_ENTRY = keys_of("source ref")
SINK = keys_of("connector config connection")
CONNECTOR = keys_of("type config")

MODEL_CHOICES = {"materialized": MATERIALIZATIONS, "executor": EXECUTORS}
# A model's keys that hold a mapping, each with the keys of that mapping.
MODEL_BLOCKS = {
    "topic": TOPIC,
    "gateway": GATEWAY,
    "contract": CONTRACT,
    "advanced": ADVANCED,
    "sink": SINK,
    "connector": CONNECTOR,
}

EVERY_KEY = frozenset[str]().union(
    *(keys.known for keys in (TOP, PROJECT, SOURCE, MODEL, TOPIC, GATEWAY, CONTRACT, FROM_ENTRY))
)
