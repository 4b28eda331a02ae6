"""Tells whether a query's values land in its topic under other names than the query gives them.

streamt names the sink's columns by its own reading of the SQL, and then inserts by position.
"""

import string
from collections.abc import Callable, Collection, Mapping

from streamt_datahub.columns import syntax
from streamt_datahub.columns.jobs import run_query
from streamt_datahub.columns.relation import Relation


def is_misnamed(
    query: syntax.Source,
    result: Relation,
    tables: Mapping[str, Relation],
    sources: Collection[str],
) -> bool:
    """`tables` has the inputs in the order of the SQL, and `sources` those that are no model."""
    body = query
    while isinstance(body, syntax.With):
        body = body.body
    if isinstance(body, syntax.SetOperation) and not body.is_plain:
        # The names are those of the SELECT that is nearest the top of the parser's tree.
        last = _with_body(query, body.others[-1].source)
        named = run_query(last, tables).result
        if named is None or _names(named) != _names(result):
            return True
        return is_misnamed(last, named, tables, sources)
    select = body.first if isinstance(body, syntax.SetOperation) else body
    if not (isinstance(select, syntax.Select) and has_star(select)):
        return False
    order = sorted(tables, key=lambda name: name not in sources)
    if result.rests:
        return isinstance(select.source, syntax.Joined) and order != list(tables)
    names = _names(result)
    listed = _as_listed(select, names, [tables[name] for name in order])
    # With other names than the query's, the table has another width, and Flink refuses the job.
    return listed != names and len(listed) == len(names) and set(listed) == set(names)


def other_names(
    query: syntax.Source, result: Relation, tables: Callable[[], Mapping[str, Relation]]
) -> frozenset[str] | None:
    """The names in streamt's table, if a later branch of a UNION gives it others than the query."""
    body = query
    while isinstance(body, syntax.With):
        body = body.body
    if not (isinstance(body, syntax.SetOperation) and body.naming_branch):
        return None
    named = run_query(
        _with_body(query, body.others[body.naming_branch - 1].source), tables()
    ).result
    if named is None or named.rests or set(_names(named)) == set(_names(result)):
        return None
    return frozenset(_names(named))


def has_star(query: syntax.Source) -> bool:
    """Whether a `*` names some of its outputs."""
    if isinstance(query, syntax.With):
        return has_star(query.body)
    if isinstance(query, syntax.SetOperation):
        return has_star(query.first) or has_star(query.others[-1].source)
    return isinstance(query, syntax.Select) and syntax.Star in map(type, query.items)


def _as_listed(select: syntax.Select, names: list[str], inputs: list[Relation]) -> list[str]:
    """streamt's names. For it, a `*` is the columns of every input, and then of the subqueries."""
    starred = {name: None for table in inputs for name in _names(table)}
    own = {item.name for item in select.items if isinstance(item, syntax.Output)}
    for name in names:
        # Flink gives a repeated name a number, and streamt lists it once.
        if name not in own and name.rstrip(string.digits) not in starred:
            starred[name] = None
    return [
        name
        for item in select.items
        for name in (starred if isinstance(item, syntax.Star) else [item.name or ""])
    ]


def _names(relation: Relation) -> list[str]:
    return [field.name or "" for field in relation.fields]


def _with_body(query: syntax.Source, body: syntax.Source) -> syntax.Source:
    if isinstance(query, syntax.With):
        return query._replace(body=_with_body(query.body, body))
    return body
