"""Confluent's and Aiven's sinks for S3 and GCS: the folder that each fills, and its columns."""

import re
from itertools import takewhile

from streamt_datahub.connect.config import Config
from streamt_datahub.connect.fields import Message, SinkField, named_fields

_BUCKET = re.compile("[A-Za-z0-9._-]+")
# A folder may be named as a partition is, as in env=prod, but not as a credential's property is.
_FOLDER = re.compile(r"(?!.*(?i:auth|cred|host|key|pass|pwd|secret|token|user).*=)[^\s:@?\\]+")
# Confluent Cloud writes the class without its package.
_PARTITIONER = re.compile(
    r"|(?:io\.confluent\.connect\.storage\.partitioner\.)?"
    "(?:Default|Field|TimeBased|Daily|Hourly)Partitioner"
)
_TOPIC_VARIABLE = re.compile(r"\{\{\s*topic\s*\}\}")
_KEY_VARIABLE = re.compile(r"\{\{\s*key\b")
_TEMPLATE = "file.name.template"
_OUTPUT_FIELDS = ("key", "value", "offset", "timestamp", "headers")


def confluent_folders(config: Config, topic: str, bucket_key: str) -> list[str]:
    bucket, folder = config.name(bucket_key, form=_BUCKET), config.text("topics.dir", "topics")
    if config.text("directory.delim", "/") != "/":
        raise config.error("directory.delim", "is not a slash")
    if not _PARTITIONER.fullmatch(config.text("partitioner.class", "")):
        raise config.error("partitioner.class", "is not Confluent's, and may leave out the topic")
    folders = folder.split("/") if folder else []
    if "" in folders or "" in topic.split("/"):
        raise config.error("topics.dir", "or a topic leaves a segment of the path empty")
    return ["/".join([bucket, *(config.checked("topics.dir", f, _FOLDER) for f in folders), topic])]


def confluent_columns(config: Config, _topic: str | None, message: Message) -> Message:
    if config.text("partitioner.class", "").endswith("FieldPartitioner"):
        names = named_fields(message.value, config, "partition.field.name")
        return message.requiring(message.value, names)
    return message


def aiven_s3_folders(config: Config, topic: str) -> list[str]:
    for key in "file.name.prefix", "file.prefix.template":
        if config.text(key, ""):
            raise config.error(key, f"counts only in some versions; put it into {_TEMPLATE}")
    # With the older prefix, the connector ignores the template.
    key = config.first("aws.s3.prefix", "aws_s3_prefix", _TEMPLATE)
    bucket_key = config.first("aws.s3.bucket.name", "aws_s3_bucket")
    return [_fixed_folder(config, bucket_key, key, config.text(key, ""), topic)]


def aiven_gcs_folders(config: Config, topic: str) -> list[str]:
    prefix = config.text("file.name.prefix", "")
    if "{{" in prefix:
        raise config.error("file.name.prefix", f"holds a variable, which belongs in {_TEMPLATE}")
    key = "file.name.prefix" if prefix else _TEMPLATE
    path = prefix + config.text(_TEMPLATE, "")
    return [_fixed_folder(config, "gcs.bucket.name", key, path, topic)]


def _fixed_folder(config: Config, bucket_key: str, key: str, path: str, topic: str) -> str:
    """The innermost folder that holds every file of the topic, which may be the bucket itself."""
    *folders, _file = _TOPIC_VARIABLE.sub(lambda _: topic, path).split("/")
    fixed = list(takewhile(lambda each: "{{" not in each, folders))
    if "" in fixed:
        raise config.error(key, "leaves a segment of the path empty")
    bucket = config.name(bucket_key, form=_BUCKET)
    return "/".join([bucket, *(config.checked(key, each, _FOLDER) for each in fixed)])


def aiven_columns(config: Config, _topic: str | None, message: Message) -> Message:
    """A file holds the parts that `format.output.fields` lists, and the record under `value`."""
    names, value = _output_fields(config), message.value
    key = message.key or SinkField(is_open=True, is_whole=True)
    if config.text("format.output.type", "csv").lower() == "csv":
        # The whole record is one cell.
        value = value._replace(shape="other", is_whole=value.is_whole and not value.fields)
        value = value._replace(is_copy=False)
    elif names == ["value"] and not config.flag("format.output.envelope", True):
        return message._replace(key=message.key if aiven_writes_key(config) else None)
    parts = {"value": value, "key": key}
    row = SinkField(shape="struct").with_fields(
        (name, parts.get(name, SinkField())) for name in names
    )
    return message._replace(value=row, key=message.key if _names_files_by_key(config) else None)


def aiven_writes_key(config: Config) -> bool:
    return "key" in _output_fields(config) or _names_files_by_key(config)


def _names_files_by_key(config: Config) -> bool:
    return bool(_KEY_VARIABLE.search(config.text(_TEMPLATE, "")))


def _output_fields(config: Config) -> list[str]:
    key = config.first("format.output.fields", "output_fields")
    names = [each.lower() for each in config.items(key)] or ["value"]
    if not set(names).issubset(_OUTPUT_FIELDS):
        raise config.error(key, f"lists something other than {', '.join(_OUTPUT_FIELDS)}")
    return names
