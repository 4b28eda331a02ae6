"""SQL: a statement that Flink refuses, or that we could not check."""

from collections.abc import Iterator

from streamt_datahub.review.findings import Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.reads import has_unknown_columns
from streamt_datahub.review.versions import Versions


def _refusal(code: str, meaning: str, fix: str, wording: Wording) -> Rule:
    return Rule(code, meaning, fix, wording, "error", "breaks", refused_by_flink=True)


AMBIGUOUS_NAME = _refusal(
    "ambiguous-name",
    "A query gives a column without its table, and two of its inputs have that name.",
    "write the table's name or alias before the column",
    Wording("a column's name is in two inputs", "gives it without its table"),
)
UNION_WIDTH = _refusal(
    "union-width",
    "The branches of a UNION, INTERSECT or EXCEPT have different numbers of columns.",
    "list the same columns in each branch, in place of *",
    Wording("the branches of a UNION differ in width", "combines them"),
)
UNION_TYPE = _refusal(
    "union-type",
    "The branches of a UNION have types in one column that Flink cannot combine.",
    "CAST the column to one type in each branch",
    Wording("the branches of a UNION differ in a column's type", "combines them"),
)
LIST_WIDTH = _refusal(
    "list-width",
    "A list of column names, after an alias or the name of a WITH query, is longer or shorter "
    "than its table.",
    "give the list one name for each column",
    Wording("a list of column names differs in width from its table", "has that list"),
)
SUBQUERY_WIDTH = _refusal(
    "subquery-width",
    "A subquery has more columns than its `IN`, or its place in an expression, allows.",
    "select only the column that is compared, in place of *",
    Wording("a subquery gives too many columns", "has that subquery"),
)
UNGROUPED_COLUMN = _refusal(
    "ungrouped-column",
    "A query that groups its rows uses a column that is neither under GROUP BY nor in an "
    "aggregate.",
    "add the column to GROUP BY, or put it in an aggregate",
    Wording("a column is not under GROUP BY", "selects it"),
)
DECLINED_SQL = Rule(
    "declined-sql",
    meaning="A statement is new or has changed, or its inputs have, and we cannot parse or resolve "
    "it. Flink may still accept it. One that could not be read before and has not changed is "
    "only listed as not known.",
    fix="rewrite that part of the query, or check the job and its readers in another way and "
    "accept this finding",
    wording=Wording("the SQL of {reader} was not checked, since {cause}"),
    in_diff="not checked",
)
UNCHECKED_DATA = Rule(
    "unchecked-data",
    meaning="Classified data may newly flow through a job whose SQL was not checked.",
    fix="make the SQL one that can be checked, or check where the data goes in another way and "
    "accept this finding",
    wording=Wording(
        "classified data may now reach {places} through {reader}, which was not checked"
    ),
    in_diff="sensitive",
)

_REFUSALS = {
    rule.code: rule
    for rule in (
        *(AMBIGUOUS_NAME, UNION_WIDTH, UNION_TYPE),
        *(LIST_WIDTH, SUBQUERY_WIDTH, UNGROUPED_COLUMN),
    )
}


def refused_statements(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        if job.own_topic and (rule := _REFUSALS.get(columns_of(job).refusal or "")):
            yield Finding(rule, lineage.datasets[job.own_topic], job, None)


def unchecked_statements(versions: Versions) -> Iterator[Finding]:
    after = versions.after
    for job in after.jobs.values():
        if not (job.place and job.own_topic and has_unknown_columns(job)):
            continue
        if not (has_unknown_columns(versions.earlier_job(job)) and versions.has_same_sql(job)):
            facts = {"cause": OwnWords(columns_of(job).cause or "we cannot resolve it")}
            yield Finding(DECLINED_SQL, after.datasets[job.own_topic], job, None, facts=facts)


IN_ONE_VERSION = (refused_statements,)
BETWEEN_VERSIONS = (unchecked_statements,)
