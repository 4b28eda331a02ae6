"""Confluent's and Debezium's JDBC sinks: the table that each writes, and its columns."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import unquote_plus

from streamt_datahub.connect.config import (
    COLUMN_NAME,
    DOTTED_NAME,
    Config,
    NotDerivedError,
    RefusedError,
)
from streamt_datahub.connect.fields import Message, SinkField, look_up, named_fields
from streamt_datahub.connect.transforms import unwrapped

URL = "connection.url"

_SCHEMES = {
    "postgresql": "postgres",
    "mysql": "mysql",
    "redshift": "redshift",
    "sqlserver": "mssql",
    "jtds:sqlserver": "mssql",
}
_HOST = r"(?:\[[0-9A-Fa-f:]+\]|[\w.-]+)(?::[0-9]+)?"
_URL = re.compile(
    rf"jdbc:\w+(?::iam|:loadbalance|:replication)?://(?P<server>(?:[^/?@]*@)?{_HOST}(?:,{_HOST})*)"
    r"/(?P<database>[\w.$-]*)(?:\?(?P<query>.*))?"
)
# The server may have an instance after a backslash. Only jTDS has the database in the path.
_SQL_SERVER = re.compile(
    r"jdbc:(?:sqlserver://[^;/@]*|jtds:sqlserver://[^;/@]*(?:/(?P<database>[\w.$-]*))?)(?=;|\Z)"
)
# A value in braces may hold a semicolon, and writes a closing brace twice.
_SQL_SERVER_PROPERTY = re.compile(r";\s*(?:([^;=]+)=\s*(\{(?:[^}]|\}\})*\}\s*|(?![\s{])[^;]*))?")
_REDSHIFT_HOST = re.compile(
    r"jdbc:postgresql://[^/?]*\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?(?::[0-9]+)?/",
    re.I,
)
_SEARCH_PATH = re.compile(r"(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|[^\s\\])*)", re.I)
_SCHEMA = re.compile(r'\s*(?:"([\w-]+)"|(\w[\w$-]*))\s*(?:,.*)?')
_TABLE_FORMAT = re.compile(r'(?:[\w$.-]|"[\w$. -]*")+')
_TABLE_PART = r'"[^"]+"|[^".]+'
_MAX_NAME_BYTES = {"postgres": 63, "redshift": 127}
_KAFKA_COORDINATES = ("__connect_topic", "__connect_partition", "__connect_offset")


class Url(NamedTuple):
    database: str
    parameters: list[tuple[str, str]]


class JdbcTable(NamedTuple):
    """What a JDBC sink needs of its records, and the keys that say so."""

    # The record with a row as its value, before the database folds the names.
    row: Callable[[Config, str | None, Message], Message]
    key_mode_key: str
    key_fields_key: str
    # With this value, the connector adds a column that its table lacks.
    evolution_key: str
    evolution_value: str
    # Whether it is known to have a type for some nested values.
    takes_nested: bool


def platform(config: Config) -> str:
    url = config.template(URL)
    if _REDSHIFT_HOST.match(url):
        return "redshift"
    for scheme, name in _SCHEMES.items():
        if url.startswith(f"jdbc:{scheme}:"):
            return name
    config.text(URL)
    raise config.error(URL, "is not that of PostgreSQL, MySQL, Redshift or SQL Server")


def read_url(config: Config) -> Url:
    text = config.template(URL)
    if text.startswith("jdbc:redshift:") and "?" not in text:
        text = text.replace(";", "?", 1).replace(";", "&")
    url = _URL.fullmatch(text)
    query = (url and url["query"]) or ""
    # In user:pass/word?x@host, what looks like the database is part of a password.
    if not url or (":" in url["server"] and "@" in query):
        config.text(URL)
        raise config.error(URL, "does not plainly name one server and one database")
    parameters = [parameter.partition("=")[::2] for parameter in query.split("&")]
    if any("${" in key for key, _ in parameters):
        config.text(URL)
    return Url(url["database"], parameters)


def confluent_tables(config: Config, topic: str) -> list[str]:
    name = _table_format(config, "table.name.format").replace("${topic}", topic)
    if not re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART}))*", name):
        raise config.error("table.name.format", "gives a name with an empty part or a stray quote")
    parts = [part.strip('"') for part in re.findall(_TABLE_PART, name)]
    if len(parts) == 2 and platform(config) == "mssql":
        # Some versions of the connector take the first part for a database, and others a schema.
        problem = "and the topic give a name of two parts; write database.schema.table"
        raise config.error("table.name.format", problem)
    return [_qualified(config, parts, _confluent_quotes(config), config.under("connection."))]


def debezium_tables(config: Config, topic: str) -> list[str]:
    _refuse_strategy(config, config.first("collection.naming.strategy", "table.naming.strategy"))
    key = config.first("collection.name.format", "table.name.format")
    if "${source." in config.template(key, ""):
        raise config.error(key, "takes the table from each record")
    name = _table_format(config, key).replace("${topic}", topic.replace(".", "_"))
    if '"' in name or "" in name.split("."):
        raise config.error(key, "gives a name with an empty part or a quote")
    quotes = config.flag("quote.identifiers")
    return [_qualified(config, name.split("."), quotes, config.under("hibernate.connection."))]


def _table_format(config: Config, key: str) -> str:
    table_format = config.text(key, "${topic}", placeholder="${topic}")
    config.checked(key, table_format.replace("${topic}", "t"), _TABLE_FORMAT)
    return table_format


def _confluent_quotes(config: Config) -> bool:
    return config.text("quote.sql.identifiers", "always").lower() != "never"


def _refuse_strategy(config: Config, key: str) -> None:
    if not re.fullmatch(r"|io\.debezium\.[a-z.]+\.Default\w+NamingStrategy", config.text(key, "")):
        raise config.error(key, "is a class whose names are not known")


def _stored(config: Config, name: str, is_quoted: bool) -> str:
    """An identifier as the database stores it. Redshift lowers one in quotes too."""
    kind = platform(config)
    if kind in ("mysql", "mssql"):
        return name
    stored = name.encode(errors="surrogatepass")
    stored = stored if is_quoted and kind == "postgres" else stored.lower()
    return stored[: _MAX_NAME_BYTES[kind]].decode(errors="ignore")


def _qualified(config: Config, parts: list[str], is_quoted: bool, driver: Config) -> str:
    """The full name of a table. `driver` has the keys that the connector hands to its driver."""
    if platform(config) == "mssql":
        return _sql_server_table(config, parts, driver)
    url, parts = read_url(config), [_stored(config, part, is_quoted) for part in parts]
    if platform(config) == "mysql":
        if len(parts) > 2:
            problem = "table.name.format and the topic give a name with two dots"
            raise RefusedError(problem, "table-name")
        return ".".join(parts if len(parts) == 2 else [_mysql_database(url, driver), *parts])
    database = _postgres_database(config, url)
    *outer, schema, table = parts if len(parts) > 1 else [_schema(config, url, driver), *parts]
    if outer not in ([], [database]):
        problem = "table.name.format and the topic name a table of another database"
        if platform(config) == "redshift":  # It can write to another database.
            raise NotDerivedError(problem)
        raise RefusedError(problem, "table-name")
    return f"{database}.{schema}.{table}"


def _sql_server_table(config: Config, parts: list[str], driver: Config) -> str:
    """A user's default schema is taken to be dbo."""
    if len(parts) > 3:
        raise NotDerivedError("table.name.format and the topic give a name with three dots")
    if len(parts) == 3:
        return ".".join(parts)
    key = driver.first("databaseName", "database")
    database = (
        driver.name(key, form=DOTTED_NAME) if driver.has(key) else _sql_server_database(config)
    )
    return ".".join([database, *(parts if len(parts) == 2 else ["dbo", *parts])])


def _sql_server_database(config: Config) -> str:
    text = config.template(URL)
    server = _SQL_SERVER.match(text)
    names, position = {server and server["database"]}, server.end() if server else 0
    while server and (found := _SQL_SERVER_PROPERTY.match(text, position)):
        key, position = (found[1] or "").strip().lower(), found.end()
        if key in ("databasename", "database"):
            names.add(found[2].strip().removeprefix("{").removesuffix("}"))
        if "${" in key:
            config.text(URL)
    given = list(filter(None, names))
    if position < len(text) or len(given) != 1 or "${" in given[0]:
        config.text(URL)
        raise config.error(URL, "does not plainly name one server and one database")
    return _database(given[0])


def _parameter(url: Url, *names: str) -> str | None:
    values = {unquote_plus(value) for key, value in url.parameters if key in names}
    if len(values) > 1 or any("${" in value for value in values):
        raise NotDerivedError(f"{names[0]} in {URL} is repeated, or holds a ${{...}} variable")
    return values.pop() if values else None


def _any_case(url: Url, name: str) -> list[str]:
    return [key for key, _ in url.parameters if key.lower() == name.lower()]


def _mysql_database(url: Url, driver: Config) -> str:
    key = driver.first("dbname", "dbName")
    if driver.has(key):
        return driver.name(key)
    database = _parameter(url, "dbname", *_any_case(url, "dbname"))
    return _database(url.database if database is None else database)


def _postgres_database(config: Config, url: Url) -> str:
    database = _parameter(url, "dbname", "PGDBNAME", *_any_case(url, "dbname"))
    database = url.database if database is None else database
    if not database:
        # The database is then the user's name. Only the default one may be shown.
        user_key = config.first("connection.user", "connection.username")
        if (_parameter(url, "user") or config.text(user_key, "")) == "postgres":
            return "postgres"
    return _database(database)


def _database(name: str) -> str:
    if not DOTTED_NAME.fullmatch(name):
        raise NotDerivedError(f"{URL} does not plainly name a database")
    return name


def _schema(config: Config, url: Url, driver: Config) -> str:
    def setting(name: str) -> str:
        value = _parameter(url, name)
        return driver.text(name, "") if value is None else value

    if not (path := setting("currentSchema")):
        path = "".join(_SEARCH_PATH.findall(setting("options"))[-1:]).replace("\\", "")
    if not path:
        if _any_case(url, "schema") or config.has("schema.name") or config.has("db.schema"):
            raise NotDerivedError(f"the schema is set otherwise than by currentSchema in {URL}")
        return "public"
    if not (first := _SCHEMA.fullmatch(path)):
        raise NotDerivedError("currentSchema or search_path does not start with a plain name")
    return _stored(config, first[1] or first[2], bool(first[1]))


def confluent_columns(config: Config, topic: str | None, message: Message) -> Message:
    return _with_stored_names(
        config, _confluent_row(config, topic, message), _confluent_quotes(config)
    )


def debezium_columns(config: Config, topic: str | None, message: Message) -> Message:
    message = _debezium_row(config, topic, message)
    return _with_stored_names(config, message, config.flag("quote.identifiers"))


def _with_stored_names(config: Config, message: Message, quotes: bool) -> Message:
    return message._replace(value=message.value.renamed(lambda n: _stored(config, n, quotes)))


def _confluent_row(config: Config, _topic: str | None, message: Message) -> Message:
    row, mode = message.value, config.text("pk.mode", "none").lower()
    keys, kept = (
        _key_names(config, "pk.fields", mode, row),
        named_fields(row, config, "fields.whitelist"),
    )
    if kept and (keys or mode != "record_value"):  # Else every field is part of the key.
        row = row.only(kept)
    return _with_key(mode, keys, message, row)


def _debezium_row(config: Config, topic: str | None, message: Message) -> Message:
    _refuse_strategy(config, "column.naming.strategy")
    if "after" in message.value.fields:  # The connector unwraps a change event by itself.
        message = unwrapped(message, "after", {})
    row, mode = message.value, config.text("primary.key.mode", "none").lower()
    keys = [] if mode == "kafka" else _key_names(config, "primary.key.fields", mode, row)
    if message.key and not keys:
        message = message._replace(key=_filtered(config, topic, message.key))
    return _with_key(mode, keys, message, _filtered(config, topic, row))


CONFLUENT = JdbcTable(_confluent_row, "pk.mode", "pk.fields", "auto.evolve", "true", False)
DEBEZIUM = JdbcTable(
    _debezium_row, "primary.key.mode", "primary.key.fields", "schema.evolution", "basic", True
)


def check_key_mode(config: Config, table: JdbcTable) -> None:
    """Refuse a way of writing for which the table's key does not suffice."""
    mode = config.text(table.key_mode_key, "none").lower()
    if mode == "none" and config.text("insert.mode", "").lower() == "upsert":
        raise RefusedError("an upsert needs a key", "upsert-without-key")
    # Which modes Debezium's sink allows here is not known for every version.
    if table is CONFLUENT and mode != "record_key" and config.flag("delete.enabled"):
        raise RefusedError("a delete needs the record's key", "delete-without-key")


def writes_key(config: Config) -> bool:
    return "record_key" in (config.text(key, "").lower() for key in ("pk.mode", "primary.key.mode"))


def _filtered(config: Config, topic: str | None, row: SinkField) -> SinkField:
    """Apply Debezium's list, in which an item is `field` or `topic:field`."""
    for key, apply in (("field.exclude.list", row.without), ("field.include.list", row.only)):
        items = [[part.strip() for part in item.rpartition(":")] for item in config.items(key)]
        if topic is None and any(only for only, _, _ in items):
            raise config.error(key, "depends on a topic that is not known")
        if items:
            names = (name for only, _, name in items if only in ("", topic))
            return apply(look_up(row, config, key, names))
    return row


def _key_names(config: Config, key: str, mode: str, value: SinkField) -> list[str]:
    if mode == "record_value":
        return named_fields(value, config, key)
    return [] if mode == "none" else key_names(config, key)


def key_names(config: Config, key: str) -> list[str]:
    return [config.checked(key, name, COLUMN_NAME) for name in config.items(key)]


def _with_key(mode: str, names: list[str], message: Message, row: SinkField) -> Message:
    """The row with the columns of its primary key, which no list of fields leaves out."""
    value, key = message.value, message.key if mode == "record_key" else None
    added: Mapping[str, SinkField] = {}
    if mode == "kafka":
        added = dict.fromkeys(names or _KAFKA_COORDINATES, SinkField())
    elif mode == "record_value":
        added = value.only(names).fields
        message = message.requiring(value, names)
    elif key and key.shape == "struct":
        added = (key.only(names) if names else key).fields
        row = row._replace(unplaced=row.unplaced | key.unplaced)
    elif key:
        added = dict.fromkeys(names, key)
    elif mode != "none":
        # A field of the input's own key is taken to equal the value's field of that name.
        added = {name: value.fields.get(name, SinkField()) for name in names}
        row = row if names else row._replace(is_open=True)
        # The key still has what a transform has removed from the value, or blanked.
        rows = (message.original, message.original.fields.get("after", SinkField()))
        lost = [name for name, field in added.items() if not field.origin]
        added = {**added, **dict.fromkeys(lost, SinkField())}
        held = (path for each in rows for path in each.only(lost).origins())
        message = message._replace(unplaced=message.unplaced.union(held))
    return message._replace(value=row.with_fields({**row.fields, **added}.items()), key=None)
