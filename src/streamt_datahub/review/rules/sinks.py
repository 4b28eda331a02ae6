"""Sinks: records that a connector cannot write, or that no longer suit its table."""

from collections.abc import Iterator

from streamt_datahub.model import Dataset, DatasetId, Job, Record, SinkRow, holders
from streamt_datahub.review.findings import Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.topic_readers import real_topic
from streamt_datahub.review.versions import Versions

SINK_LOSES_COLUMN = Rule(
    "sink-loses-column",
    meaning="A sink no longer gets a column or a field that it wrote, since its input or its "
    "transforms have changed. Its table may require the column, and whoever queries the table "
    "finds it empty from then on.",
    fix="keep the column, or make sure that the table takes a row without it and nobody reads it",
    wording=Wording("the rows from {dataset} no longer have {columns}", "wrote {them} before"),
    in_diff="may break",
)
SINK_GAINS_COLUMN = Rule(
    "sink-gains-column",
    meaning="A JDBC sink gets a new column, and does not add columns to its table. It stops unless "
    "the table has the column already. Confluent's adds them with `auto.evolve: true`, and "
    "Debezium's with `schema.evolution: basic`.",
    fix="add the column to the table first, let the sink add it, or leave it out of the sink",
    wording=Wording(
        "the rows from {dataset} now have {columns}",
        "cannot add {them} to its table without {setting}",
    ),
    in_diff="may break",
)
NESTED_SINK_COLUMN = Rule(
    "nested-sink-column",
    meaning="Confluent's JDBC sink gets a ROW, a MAP or an ARRAY, for which it has no type of "
    "column. On PostgreSQL it does have one for an ARRAY of plain values.",
    fix="flatten the column or leave it out, in the model or with a transform of the sink",
    wording=Wording(
        "the rows from {dataset} have the nested {columns}", "has no type of column for {them}"
    ),
    in_check="warning",
    in_diff="may break",
)
MISSING_KEY_FIELD = Rule(
    "missing-key-field",
    meaning="A JDBC sink takes its table's key from the record's key, which does not have a field "
    "of its `pk.fields`. The key of a Flink model's records is its `primary_key`; without one they "
    "have no key, whatever its `key` says.",
    fix="make the sink's key fields those of the model's primary_key, or take them from the "
    "value with the mode record_value",
    wording=Wording("the key of {dataset} has no {columns}", "needs {them} as its table's key"),
    in_check="warning",
    in_diff="breaks",
    variants={
        "no key": Wording(
            "the records of {dataset} have no key",
            "needs one, since its {setting} is record_key",
            "give the model a primary_key and flink.changelog_mode: upsert, or take the table's "
            "key from the value with the mode record_value",
        )
    },
)
REPEATED_KEY = Rule(
    "repeated-key",
    meaning="A JDBC sink only inserts, and takes its table's key from a topic in upsert mode. Such "
    "a topic repeats a key with each update, and a table with that primary key refuses the row.",
    fix="set insert.mode: upsert in the sink's configuration",
    wording=Wording("{dataset} repeats a key with each update", "only inserts rows by that key"),
    in_check="warning",
    in_diff="may break",
)
REFUSED_SINK = Rule(
    "refused-sink",
    meaning="A sink cannot write with its configuration. It lists a transform or a predicate that "
    "has no type; or it is a JDBC sink that upserts without a key, deletes without the record's "
    "key, or takes the dots of a topic for the name of a database that it is not connected to.",
    fix="give each name under transforms, and each predicate, a key that ends in .type",
    wording=Wording("{reader} names a transform or a predicate that has no type"),
    in_check="warning",
    in_diff="breaks",
    variants={
        "table-name": Wording(
            "the name of the table that {reader} writes has too many dots for its database",
            fix="set table.name.format to the table's name, since the sink splits the topic and "
            "that setting at each dot",
        ),
        "upsert-without-key": Wording(
            "{reader} has insert.mode: upsert, and no key for its table",
            fix="set pk.mode, or Debezium's primary.key.mode, to record_key or record_value",
        ),
        "delete-without-key": Wording(
            "{reader} has delete.enabled, and its pk.mode is not record_key",
            fix="set pk.mode: record_key, or remove delete.enabled",
        ),
    },
)


def refused_sinks(lineage: Lineage) -> Iterator[Finding]:
    for sink in lineage.jobs.values():
        # A cause that holds for several inputs is reported once.
        causes = {row.refusal: key for key, row in sorted(sink.rows.items()) if row.refusal}
        for cause, key in causes.items():
            variant = cause if cause in REFUSED_SINK.variants else ""
            yield Finding(REFUSED_SINK, lineage.datasets[key], sink, variant=variant, detail=cause)


def unsuitable_rows(lineage: Lineage) -> Iterator[Finding]:
    for sink in lineage.jobs.values():
        for key, row in sink.rows.items():
            topic = lineage.datasets[key]
            if row.nested:
                yield Finding(NESTED_SINK_COLUMN, topic, sink, row.nested)
            if row.key_setting:
                yield from _unsuitable_key(lineage, topic, sink, row)


def _unsuitable_key(lineage: Lineage, topic: Dataset, sink: Job, row: SinkRow) -> Iterator[Finding]:
    written = real_topic(lineage, topic.id)
    writers, settings = lineage.writers.get(written.id, []), written.settings
    # Only of a Flink job that streamt deploys is it known what the key holds.
    if not settings or settings.is_external or [job.kind for job in writers] != ["flink"]:
        return
    found = Finding(MISSING_KEY_FIELD, topic, sink, row.missing_key_fields)
    if not written.primary_key and not settings.is_upsert:
        facts = {"setting": OwnWords(row.key_setting)}
        # Its author expects a key, and a later streamt may write it.
        yield found._replace(variant="no key", facts=facts, is_certain=settings.key is None)
    elif written.primary_key and row.missing_key_fields:
        # Debezium's sink may go on with those of its fields that the key has.
        yield found._replace(is_certain=row.key_setting == "pk.mode")
    elif settings.is_upsert and row.only_inserts:
        yield Finding(REPEATED_KEY, topic, sink)


def changed_rows(versions: Versions) -> Iterator[Finding]:
    for sink in versions.after.jobs.values():
        earlier = versions.earlier_job(sink) if sink.rows else None
        if earlier is None:
            continue
        by_table = {
            table: row
            for key, row in earlier.rows.items()
            for table in _tables(versions.before, earlier, key)
        }
        for key, new in sink.rows.items():
            tables = _tables(versions.after, sink, key)
            was = versions.earlier_dataset(key, versions.after.project_of[sink.id])
            # A table of a new name starts afresh, and another input may have filled this one.
            if was in earlier.rows and _tables(versions.before, earlier, was) == tables:
                old: SinkRow | None = earlier.rows[was]
            else:
                old = next((by_table[each] for each in tables if each in by_table), None)
            if old:
                yield from _changed_row(versions.after.datasets[key], sink, old, new)


def _tables(lineage: Lineage, sink: Job, key: DatasetId) -> list[tuple[str, str]]:
    """The platform and the name of each destination of one input. Empty if none is known."""
    keys = sink.outputs if sink.routes is None else sink.routes.get(key, ())
    return sorted((each.platform, lineage.datasets[each].physical_name) for each in keys)


def _changed_row(topic: Dataset, sink: Job, old: SinkRow, new: SinkRow) -> Iterator[Finding]:
    if lost := _only_in(old.record, new.record):
        yield Finding(SINK_LOSES_COLUMN, topic, sink, lost)
    if new.evolution_setting:
        columns, nested = new.record.columns, set(new.nested)
        gained = _only_in(new.record, old.record)
        if gained := tuple(e for e in gained if not columns[e].parent and e not in nested):
            facts = {"setting": OwnWords(new.evolution_setting)}
            yield Finding(SINK_GAINS_COLUMN, topic, sink, gained, facts=facts)


def _only_in(record: Record, other: Record) -> tuple[str, ...]:
    """The outermost columns and fields that the other record certainly does not have."""
    paths = dict.fromkeys(filter(other.lacks, record.columns))
    return tuple(path for path in paths if paths.keys().isdisjoint(holders(path)))


IN_ONE_VERSION = (refused_sinks, unsuitable_rows)
BETWEEN_VERSIONS = (changed_rows,)
