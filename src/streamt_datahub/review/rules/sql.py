"""SQL: a statement that Flink refuses, or that we could not check."""

from collections.abc import Iterator

from streamt_datahub.model import Job
from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.versions import Versions


def _refusal(code: str, meaning: str, fix: str, wording: Wording, **variants: Wording) -> Rule:
    return Rule(code, meaning, fix, wording, "error", "breaks", variants, refused_by_flink=True)


SYNTAX_ERROR = Rule(
    "syntax-error",
    meaning="A statement is not Flink SQL, so nothing else in it can be checked. A comma may be "
    "left over, or the syntax may be another dialect's, such as `::` or a string in double quotes.",
    fix="correct the SQL at that place, or just before it",
    wording=Wording("the SQL of {reader} has a syntax error at {position}"),
    in_check="error",
    in_diff="not checked",
    refused_by_flink=True,
)
RESERVED_WORD = _refusal(
    "reserved-word",
    "A query uses one of Flink's reserved words, such as `value`, `user` or `method`, as a name "
    "without backticks.",
    "put the name in backticks",
    Wording("{reader} uses the reserved word {word} as a name"),
    possible=Wording("{reader} uses {word} as a name, which some versions of Flink reserve"),
)
UNKNOWN_FUNCTION = _refusal(
    "unknown-function",
    "A query calls a function that is neither built into Flink nor listed under the project's "
    "`udfs`. One that only newer versions of Flink have may break.",
    "correct its name, or list it under udfs",
    Wording("{reader} calls {word}, which is neither built into Flink nor listed under udfs"),
    possible=Wording("{reader} calls {word}, which {reason}"),
)
INVALID_SQL = _refusal(
    "invalid-sql",
    "A query can be read, and Flink's validator refuses it. It may have `!=`, a JOIN without ON, "
    "a function with too few arguments, or an aggregate in WHERE.",
    "correct the SQL at that place",
    Wording("Flink refuses the SQL of {reader}: {reason}"),
    possible=Wording("Flink may refuse the SQL of {reader}: {reason}"),
)
WRONG_TYPE = _refusal(
    "wrong-type",
    "An operator, a condition or a common function gets a value of a kind that Flink does not "
    "convert, as when text is summed or a number is compared with a time.",
    "use the column that is meant, or CAST the value",
    Wording("Flink refuses the types in the SQL of {reader}: {reason}"),
    possible=Wording("Flink may refuse the types in the SQL of {reader}: {reason}"),
)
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
    Wording("column {word} is not under GROUP BY", "uses it"),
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

_FLAWS = {rule.code: rule for rule in (RESERVED_WORD, UNKNOWN_FUNCTION, INVALID_SQL, WRONG_TYPE)}


def refused_statements(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        if not job.own_topic:
            continue
        columns, topic = columns_of(job), lineage.datasets[job.own_topic]
        if columns.syntax_error:
            yield _syntax_error(lineage, job)
        if rule := _REFUSALS.get(columns.refusal or ""):
            facts: dict[str, Fact] = {"word": columns.refused_name}
            yield Finding(rule, topic, job, None, facts=facts, place=columns.refusal_place)
        for kind, reason, place, is_certain, name in columns.flaws:
            if rule := _FLAWS.get(kind):
                facts = {"reason": OwnWords(reason), "word": name or ""}
                variant = "" if is_certain else "possible"
                yield Finding(rule, topic, job, None, is_certain, variant, facts, name or "", place)


def _syntax_error(lineage: Lineage, job: Job) -> Finding:
    flaw = next(each for each in columns_of(job).flaws if each.kind == SYNTAX_ERROR.code)
    assert job.own_topic
    facts = {"position": OwnWords(flaw.reason)}
    topic = lineage.datasets[job.own_topic]
    return Finding(SYNTAX_ERROR, topic, job, None, facts=facts, place=flaw.place)


def unchecked_statements(versions: Versions) -> Iterator[Finding]:
    after = versions.after
    for job in after.jobs.values():
        columns = columns_of(job)
        if not (job.place and job.own_topic and (cause := columns.cause or columns.doubt)):
            continue
        earlier = versions.earlier_job(job)
        was = columns_of(earlier) if earlier else None
        if was and (was.doubt or was.state == "unknown") and versions.has_same_sql(job):
            continue
        if columns.syntax_error:
            # The first one is new in one version. The same id in a changed statement is not.
            yield from [_syntax_error(after, job)] if was and was.syntax_error else ()
        else:
            facts = {"cause": OwnWords(cause)}
            yield Finding(DECLINED_SQL, after.datasets[job.own_topic], job, None, facts=facts)


IN_ONE_VERSION = (refused_statements,)
BETWEEN_VERSIONS = (unchecked_statements,)
