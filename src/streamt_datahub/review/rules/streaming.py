"""Streaming: a job that stops although its SQL is valid and every column is in its topic."""

from collections.abc import Iterator

from streamt_datahub.model import Dataset, Job, Pipeline
from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.reads import declared_record


def _deployment(code: str, meaning: str, fix: str, wording: Wording, **variants: Wording) -> Rule:
    """A fault that rests on the tables that streamt creates, so `check` only warns of it."""
    return Rule(code, meaning, fix, wording, "warning", "breaks", variants, refused_by_flink=True)


UPDATING_QUERY = _deployment(
    "updating-query",
    "A query updates rows that it has already given, and its topic only takes new rows. That "
    "follows from GROUP BY without a window, DISTINCT, UNION, INTERSECT, EXCEPT, a regular outer "
    "join, NOT IN, NOT EXISTS, a scalar subquery, a top-N and keeping the last row of each key. "
    "Windows, interval joins, window joins and temporal joins only append.",
    "set flink.changelog_mode: upsert and a primary_key, or bound the query with a window or an "
    "interval of time",
    Wording("{reader} updates its results because of {reason}, and {dataset} only takes new rows"),
    possible=Wording(
        "{reader} may update its results because of {reason}, and {dataset} only takes new rows"
    ),
)
NO_TIME_ATTRIBUTE = _deployment(
    "no-time-attribute",
    "A window, OVER, ORDER BY, MATCH_RECOGNIZE or a temporal join uses a column that is neither "
    "a source's `event_time` nor one of its `proctime` columns. A `ref()` has no such column, and "
    "a CAST or a regular join turns one into a plain timestamp.",
    "use the event_time column of a source, before any CAST or regular join; to read a model's "
    "topic by time, declare it again as a source with event_time",
    Wording("{reader} has {reason} on {columns}, which is no time attribute"),
    possible=Wording("{reader} has {reason} on {columns}, which may be no time attribute"),
    unnamed=Wording("{reader} has {reason} that is not ordered by a time attribute"),
)
CANNOT_STREAM = _deployment(
    "cannot-stream",
    "A query is valid SQL that Flink cannot run on a stream. It may order a window backwards in "
    "time, feed updates to an interval join, write two event times, or have a temporal join on a "
    "table without a key.",
    "rewrite that part of the query",
    Wording("Flink cannot run {reader} on a stream: {reason}"),
    possible=Wording("Flink may not run {reader} on a stream: {reason}"),
)
NO_COLUMNS = _deployment(
    "no-columns",
    "A Flink job names a column of a source that lists no `columns`, or of a model without SQL. "
    "streamt then creates a table with the one column `_raw`, whatever the topic's schema or its "
    "writer says. It is reported once, however many jobs read the table.",
    "list the source's columns, with their types",
    Wording("source {name} lists no columns, so Flink's table has none for {jobs}"),
    model=Wording(
        "model {name} has no SQL, so Flink's table has no columns for {jobs}",
        fix="declare its topic as a source with columns, and read that",
    ),
)
UNSELECTED_COLUMN = _deployment(
    "unselected-column",
    "A Flink job names a column of a virtual topic that is not in that topic's SELECT list. The "
    "records still hold it, but streamt creates Flink's table from the list. Likewise, it names "
    "the columns of a UNION of three or more after the last branch, and not the first.",
    "add the column to the virtual topic's SELECT list",
    Wording("the SELECT list of {name} has no {columns}{at_dataset}", "names {them}"),
    union=Wording(
        "streamt names the columns of {name} after a later branch of its UNION, which has no "
        "{columns}{at_dataset}",
        "names {them}",
        "give the columns the same names in every branch",
    ),
)
UNQUOTED_TABLE = _deployment(
    "unquoted-table",
    "A Flink job reads a source or a model whose name is a reserved word, or is not a plain "
    "identifier. streamt does not quote the name when it creates the table.",
    "rename it, with letters, digits and _ only and no reserved word; its topic may keep its name",
    Wording("Flink takes no table named {name}, which streamt creates for {jobs}"),
    possible=Wording("some versions of Flink take no table named {name}, as created for {jobs}"),
)
KEY_WITHOUT_UPSERT = _deployment(
    "key-without-upsert",
    "A Flink model has a `primary_key` and is not in upsert mode. Flink's `kafka` connector takes "
    "no key with JSON.",
    "set flink.changelog_mode: upsert, or remove primary_key",
    Wording("{reader} has a primary_key and is not in upsert mode"),
)
UPSERT_WITHOUT_KEY = _deployment(
    "upsert-without-key",
    "A Flink model is in upsert mode and has no `primary_key`. Its `key` reaches no statement.",
    "give it a primary_key",
    Wording("{reader} is in upsert mode and has no primary_key"),
)
UPSERT_KEY = Rule(
    "upsert-key",
    meaning="A Flink model is in upsert mode, and its query is not known to give one row for each "
    "`primary_key`. Flink 1.18 accepts that. Flink 2.3 asks for an ON CONFLICT clause, which "
    "streamt does not write.",
    fix="group or deduplicate the query by the primary_key; on Flink 1.18, ignore this rule",
    wording=Wording("the query of {reader} is not unique in its primary_key, as Flink 2.3 demands"),
    in_check="warning",
    in_diff="may break",
)
NO_QUERY = Rule(
    "no-query",
    meaning="A model is materialized as `flink`, and has neither `sql` nor `macro`. streamt has no "
    "statement to submit for it, so nothing fills its topic.",
    fix="give it sql or a macro; for a topic that something else fills, say materialized: topic",
    wording=Wording("{reader} has no SQL, so nothing writes {dataset}"),
    in_check="warning",
    in_diff="breaks",
)
STREAMS_FIELDS = Rule(
    "streams-fields",
    meaning="A Kafka Streams job reads a source whose topic has other fields than the source "
    "declares. streamt's runner stops at the first record with a field too many or too few.",
    fix="declare exactly the topic's fields in the source, and deploy the job before its writer",
    wording=Wording(
        "{dataset} has {columns}{at_writer}", "runs on Kafka Streams and does not declare {them}"
    ),
    in_check="warning",
    in_diff="breaks",
    variants={
        "missing": Wording(
            "{dataset} has no {columns}{at_writer}", "runs on Kafka Streams and declares {them}"
        )
    },
)

_OF_QUERY = {rule.code: rule for rule in (UPDATING_QUERY, NO_TIME_ATTRIBUTE, CANNOT_STREAM)}
# Each with the model's key that is at fault.
_OF_KEYS = {
    KEY_WITHOUT_UPSERT.code: (KEY_WITHOUT_UPSERT, "primary_key"),
    UPSERT_WITHOUT_KEY.code: (UPSERT_WITHOUT_KEY, "changelog_mode"),
    UPSERT_KEY.code: (UPSERT_KEY, "primary_key"),
}
_OF_TABLES = {rule.code: rule for rule in (NO_COLUMNS, UNQUOTED_TABLE)}
_JOBS_NAMED = 3


def unplannable_jobs(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        for kind, reason, place, is_certain, name in columns_of(job).flaws:
            assert job.own_topic
            project = lineage.project_of[job.id]
            topic = project.as_declared(project.datasets[job.own_topic])
            if rule := _OF_QUERY.get(kind):
                variant = "" if is_certain else "possible"
                variant = "unnamed" if rule is NO_TIME_ATTRIBUTE and not name else variant
                columns, facts = (name,) if name else None, {"reason": OwnWords(reason)}
                yield Finding(rule, topic, job, columns, is_certain, variant, facts, place=place)
            elif kind in _OF_KEYS:
                rule, key = _OF_KEYS[kind]
                place = topic.settings.places.get(key) if topic.settings else None
                yield Finding(rule, topic, job, None, is_certain, place=place)


def unselected_columns(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        flaws = [each for each in columns_of(job).flaws if each.kind == UNSELECTED_COLUMN.code]
        # The reason of such a flaw is the model's name.
        for view in dict.fromkeys(each.reason for each in flaws):
            own = [each for each in flaws if each.reason == view]
            topic = _input_named(lineage.project_of[job.id], job, view)
            columns = tuple(each.name or "" for each in own)
            variant = "" if topic.kind == "virtual topic" else "union"
            yield Finding(UNSELECTED_COLUMN, topic, job, columns, True, variant, place=own[0].place)


def _input_named(project: Pipeline, job: Job, name: str) -> Dataset:
    views = (view for key in job.inputs for view in project.views_read(job, key))
    return next(view for view in views if view.name == name)


def unusable_tables(lineage: Lineage) -> Iterator[Finding]:
    """One finding for a source or a model, however many jobs read it."""
    for project in lineage.pipelines:
        readers: dict[tuple[str, str | None, bool], list[str]] = {}
        for job in project.jobs.values():
            for flaw in columns_of(job).flaws:
                if flaw.kind in _OF_TABLES:
                    readers.setdefault((flaw.kind, flaw.name, flaw.is_certain), []).append(job.name)
        declared = {each.name: each for each in project.declarations()} if readers else {}
        for (kind, name, is_certain), jobs in readers.items():
            rule, table = _OF_TABLES[kind], declared[name]
            variant = "model" if rule is NO_COLUMNS and not table.is_source else ""
            names = sorted(set(jobs))
            listed: Fact = (
                (*names,) if len(names) <= _JOBS_NAMED else OwnWords(f"{len(names)} jobs")
            )
            yield Finding(
                rule,
                table,
                table,
                is_certain=is_certain,
                variant=variant if is_certain else "possible",
                facts={"jobs": listed},
                data={"jobs": names},
                project=project,
            )


def streams_fields(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        for key in job.inputs if job.kind == "kafka_streams" else ():
            for source in lineage.project_of[job.id].views_read(job, key):
                if declared_record(source).columns and lineage.has_known_record(key):
                    yield from _differing_fields(lineage, job, source)


def _differing_fields(lineage: Lineage, job: Job, source: Dataset) -> Iterator[Finding]:
    record, topic = lineage.record(source.id), lineage.datasets[source.id]
    declared = {each.name for each in source.declared}
    # An open record also lists what other jobs only read, which has no type.
    extra = [
        each.name
        for each in record.columns.values()
        if not each.parent and each.name not in declared and (record.is_closed or each.type)
    ]
    # One that the job names is a missing column, as for any reader.
    named = {each.path for each in columns_of(job).named}
    missing = sorted(name for name in declared - named if record.lacks(name))
    for names, variant in (extra, ""), (missing, "missing"):
        if names:
            yield Finding(STREAMS_FIELDS, topic, job, (*names,), True, variant, place=source.place)


def jobs_without_a_query(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        if job.kind == "flink" and job.place and job.own_topic and job.sql_digest is None:
            project = lineage.project_of[job.id]
            topic = project.as_declared(project.datasets[job.own_topic])
            if not (topic.settings and topic.settings.is_external):
                yield Finding(NO_QUERY, topic, job)


IN_ONE_VERSION = (
    jobs_without_a_query,
    unplannable_jobs,
    unusable_tables,
    unselected_columns,
    streams_fields,
)
BETWEEN_VERSIONS = ()
