"""Says why Flink would refuse a model's whole INSERT, given the sink that streamt creates."""

from collections.abc import Collection, Iterable, Iterator

from streamt_datahub.base.errors import Place
from streamt_datahub.columns.jobs import Resolution
from streamt_datahub.columns.places import places_of
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import Relation, digest_of
from streamt_datahub.columns.streams import NO_PROBLEMS, unplannable
from streamt_datahub.details import Declaration, SqlText
from streamt_datahub.model import Flaw, JobColumns


def job_problems(
    parsed: Iterable[Problem], outcome: Resolution, declared: Declaration, udfs: Collection[str]
) -> list[Problem]:
    """All that Flink refuses in a job, one for each kind and name. `parsed` are the parser's."""
    result, findings = outcome
    is_upsert = bool(declared.settings and declared.settings.is_upsert)
    problems = [*parsed, *(each for each in findings.problems if each.name not in udfs)]
    # With a name that is not resolved, what the query does to its stream is only a guess.
    if result and not (findings.refusal or findings.unresolved or findings.unlisted):
        problems += _planned(result, is_upsert)
        if is_upsert and declared.primary_key and not _has_key(result, declared.primary_key):
            problems.append(Problem("upsert-key", "", None, is_certain=False))
    # Upsert mends both an updating query and a key, so they are one fault.
    is_updating = any(each.kind == "updating-query" and each.is_certain for each in problems)
    if declared.primary_key and not is_upsert and not is_updating:
        problems.append(Problem("key-without-upsert", "", None))
    elif is_upsert and not declared.primary_key:
        problems.append(Problem("upsert-without-key", "", None))
    firsts: dict[tuple[str, str | None], Problem] = {}
    for each in sorted(problems, key=lambda e: (not e.is_certain, e.at or 0, e.kind, e.reason)):
        firsts.setdefault((each.kind, each.name), each)
    return list(firsts.values())


def _planned(result: Relation, is_upsert: bool) -> Iterator[Problem]:
    stream = result.stream
    pending = NO_PROBLEMS.union(*(field.traits.pending for field in result.fields)) - stream.settled
    found = [*stream.faults, *stream.updates]
    found += (e for e in pending if e.kind != "updating-query" or e.doubted() in stream.updates)
    if sum(field.traits.time == "event" for field in result.fields) > 1:
        reason = "it writes several event times, of which all but one need a CAST to TIMESTAMP(3)"
        found.append(unplannable(reason, 0)._replace(at=None))
    for each in found:
        if each.kind == "updating-query":
            if is_upsert:
                continue
            each = each._replace(name=None)
        yield each.doubted() if stream.may_be_empty or (is_upsert and each.runs_as_update) else each


def _has_key(result: Relation, primary_key: Iterable[str]) -> bool:
    """Whether the query's rows are unique in the primary key. True if a column of it is missing."""
    if not all(name in result.by_name for name in primary_key):
        return True
    digests = {digest_of(result.by_name[name][0]) for name in primary_key}
    return any(key.columns <= digests for key in result.stream.keys)


def with_places(
    columns: JobColumns, outcome: Resolution, problems: list[Problem], sql: str, written: SqlText
) -> JobColumns:
    """Add what only a review needs: the flaws, and where the SQL names each column."""
    findings = outcome.findings
    offsets = [*findings.named.values(), *(each.at for each in problems if each.at is not None)]
    places = places_of(sql, written, [*offsets, findings.refused_at])
    problems = [
        each._replace(reason=_position(sql, each.at, places[each.at], written))
        if each.kind == "syntax-error" and each.at is not None
        else each
        for each in problems
    ]
    flaws = (
        Flaw(kind, reason, None if at is None else places[at], is_certain, name)
        for kind, reason, at, is_certain, name, _ in problems
    )
    return columns._replace(
        flaws=tuple(flaws),
        places={column: places[at] for column, at in findings.named.items()},
        refusal_place=places[findings.refused_at] if columns.refusal else None,
        refused_name=findings.refused_name,
    )


def _position(sql: str, at: int, place: Place, written: SqlText) -> str:
    """The SQL of a macro or of an alias is not where its key is, so it counts its own lines."""
    if place != written.place:
        return f"line {place.line}, column {place.column}"
    line, column = sql.count("\n", 0, at) + 1, at - sql.rfind("\n", 0, at)
    return f"line {line}, column {column} of the text that this key gives"
