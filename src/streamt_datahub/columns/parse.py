"""Turns sqlglot's tree into ours. A node or an argument that is not listed here is declined."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from sqlglot import exp
from sqlglot.errors import SqlglotError

from streamt_datahub.columns import syntax
from streamt_datahub.columns.syntax import UNSUPPORTED, DeclinedError
from streamt_datahub.columns.tokens import CAST, PLACEHOLDER, PLAIN, QUOTED, parse_tree
from streamt_datahub.details import Query

# sqlglot's arguments are untyped, so each function checks what it is given.
_Node = Any
# What a name stands for inside an expression: a named window, or the time of a match.
_Definitions = Mapping[str, syntax.Expression]

_SET_OPERATIONS = (exp.Union, exp.Intersect, exp.Except)
_QUERIES = (exp.Select, exp.Subquery, exp.Values, *_SET_OPERATIONS)
# What each of sqlglot's operators stands for; see tokens.py.
_OPERATORS = {
    exp.Mod: "=",
    exp.Sub: "+",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Add: "%",
    exp.Distance: "||",
}
_OPERANDS = {
    kind: arguments
    for kinds, arguments in [
        ((*_OPERATORS, exp.Filter), "this expression"),
        ((exp.Neg, exp.Paren, exp.Where, exp.Having, exp.Qualify), "this"),
        ((exp.Ordered,), "this nulls_first"),
        ((exp.Tuple, exp.Group), "expressions"),
        ((exp.Bracket, exp.Order), "this expressions"),
        ((exp.Case,), "this ifs default"),
        ((exp.If,), "this true"),
    ]
    for kind in kinds
}
_QUALIFIERS = ("catalog", "db", "table")
_WINDOW_FUNCTIONS = frozenset(["TUMBLE", "HOP", "CUMULATE", "SESSION"])
# Functions that Flink calls without brackets, even if a column has the same name. USER is not one.
_NILADIC = re.compile(f"{PLAIN}(?:PI|LOCALTIME(?:STAMP)?|CURRENT_(?:DATE|TIME|TIMESTAMP))", re.I)
# No window can have this name.
_MATCH_TIME = ""
_NONE: _Definitions = {}
_NOTHING = syntax.Expression()


def parse(query: Query, is_filter: bool = False) -> syntax.Source:
    try:
        return _source(parse_tree(query, is_filter))
    except (SqlglotError, AttributeError, LookupError, TypeError, ValueError):
        # For some mistakes sqlglot builds half a tree, on which it or the code below then fails.
        raise DeclinedError(UNSUPPORTED) from None


def _require(condition: object) -> None:
    if not condition:
        raise DeclinedError(UNSUPPORTED)


def _arguments(node: _Node, kind: type[exp.Expr], allowed: str) -> dict[str, _Node]:
    _require(type(node) is kind)
    present = {key: value for key, value in node.args.items() if value}
    _require(present.keys() <= _words(allowed))
    return present


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _name(node: _Node) -> str:
    _require(type(node) is exp.Identifier and node.this[0] in (PLAIN, QUOTED, PLACEHOLDER))
    return str(node.this[1:])


def _function(node: _Node) -> str | None:
    return node.name.upper().lstrip() if type(node) is exp.Anonymous else None


def _source(node: _Node) -> syntax.Source:
    """A query or a table, with the clauses that sqlglot hangs on any of them."""
    alias, joins, definitions = (node.args.pop(key, None) for key in ("alias", "joins", "with_"))
    if type(node) is exp.Select:
        source: syntax.Source = _select(node, joins)
        joins = None
    elif type(node) is not exp.MatchRecognize and (order := node.args.pop("order", None)):
        everything = (syntax.Star(()),)
        source = syntax.Select(everything, _bare_source(node, alias), ordering=_ordering([order]))
    else:
        source = _bare_source(node, alias)
    if definitions:
        tables = _arguments(definitions, exp.With, "expressions")["expressions"]
        source = syntax.With(tuple(map(_definition, tables)), source)
    return _joined(_aliased(source, alias) if alias else source, joins)


def _bare_source(node: _Node, alias: _Node) -> syntax.Source:
    kind = type(node)
    if kind in _SET_OPERATIONS:
        return _set_operation(node)
    if kind is exp.Values:
        first, *others = (
            syntax.Select(tuple(syntax.Output(None, _value(value, _NONE)) for value in row))
            for row in map(_row, _arguments(node, kind, "expressions")["expressions"])
        )
        return syntax.SetOperation(first, tuple((row, True) for row in others))
    if kind is exp.Unnest:
        found = _arguments(node, kind, "expressions offset")
        _require(len(found["expressions"]) == 1)
        # sqlglot takes the name of the ordinality out of the column list.
        if isinstance(found.get("offset"), exp.Expr):
            alias.append("columns", found["offset"])
        return syntax.Unnest(_value(found["expressions"][0], _NONE), "offset" in found)
    if kind is exp.MatchRecognize:
        return _match(node)
    if kind is exp.Anonymous:
        return _table_function(node)
    if kind is exp.Identifier:
        return syntax.Table(_name(node), node.this[0] == PLACEHOLDER)
    _require(kind in (exp.Table, exp.Subquery, exp.Lateral))
    return _source(_arguments(node, kind, "this")["this"])


def _row(node: _Node) -> list[_Node]:
    values: list[_Node] = _arguments(node, exp.Tuple, "expressions")["expressions"]
    return values[0].expressions if len(values) == 1 and _function(values[0]) == "ROW" else values


def _definition(node: _Node) -> syntax.Aliased:
    found = _arguments(node, exp.CTE, "this alias")
    return _aliased(_source(found["this"]), found["alias"])


def _aliased(source: syntax.Source, alias: _Node) -> syntax.Aliased:
    found = _arguments(alias, exp.TableAlias, "this columns")
    return syntax.Aliased(source, _name(found["this"]), tuple(map(_name, found.get("columns", ()))))


def _set_operation(node: _Node) -> syntax.SetOperation:
    others = []
    gives_values = True
    chain: list[tuple[type, _Node]] = []
    while type(node) in _SET_OPERATIONS:
        found = _arguments(node, type(node), "this expression distinct")
        chain.append((type(node), found["expression"]))
        node = found["this"]
    for kind, branch in reversed(chain):
        # INTERSECT binds tighter, so it shares the fate of the branch before it.
        if kind is not exp.Intersect:
            gives_values = kind is exp.Union
        others.append((_source(branch), gives_values))
    is_plain = len(others) == 1 and type(node) is exp.Select
    return syntax.SetOperation(_source(node), tuple(others), is_plain)


def _select(node: _Node, joins: list[_Node] | None) -> syntax.Select:
    found = _arguments(
        node, exp.Select, "expressions distinct from_ where group having windows qualify order"
    )
    _require("from_" in found or not joins)
    if "distinct" in found:
        _arguments(found["distinct"], exp.Distinct, "")
    windows: dict[str, syntax.Expression] = {}
    for window in found.get("windows", ()):
        name = _name(window.args.pop("this"))
        windows[name] = _expression([window], windows)
        # A longer chain of windows would need a deeper stack.
        _require(not any(base.windows for base in windows[name].windows))
    where = _expression([found.get("where")])
    grouped = _grouped(found["group"].expressions) if "group" in found else frozenset[str]()
    conditions = _expression(found.get(key) for key in ("group", "having"))
    source = _joined(_source(found["from_"].this), joins) if "from_" in found else None
    return syntax.Select(
        tuple(_item(item, windows) for item in found["expressions"]),
        source,
        where,
        conditions._replace(windows=tuple(windows.values())) if windows else conditions,
        _ordering([found.get("qualify"), found.get("order")], windows),
        grouped,
    )


def _grouped(keys: list[_Node]) -> frozenset[str]:
    names = [
        {each.this[1:] for each in key.find_all(exp.Identifier) if each.arg_key not in _QUALIFIERS}
        for key in keys
    ]
    return frozenset[str]().union(*(names if all(names) else ()))


def _joined(first: syntax.Source, joins: list[_Node] | None) -> syntax.Source:
    return syntax.Joined(first, tuple(map(_join, joins))) if joins else first


def _join(node: _Node) -> syntax.Join:
    found = _arguments(node, exp.Join, "this on using method")
    table = found["this"]
    version = table.args.pop("version", None)
    return syntax.Join(
        is_lateral=type(table) in (exp.Lateral, exp.Unnest),
        source=_source(table),
        time=_expression([version.expression]) if version else None,
        condition=_expression([found.get("on")]),
        using=tuple(map(_name, found.get("using", ()))),
        is_natural="method" in found,
    )


def _table_function(node: _Node) -> syntax.Source:
    if _function(node) == "@TABLE":
        (node,) = node.expressions
    _require(_function(node))
    if _function(node) not in _WINDOW_FUNCTIONS:
        arguments = _expression(node.expressions)
        if arguments.subqueries:
            raise DeclinedError("it passes a table to a function that is not a window")
        return syntax.TableFunction(arguments)
    (table,) = filter(_is_table, node.expressions)
    (time,) = (each for each in node.expressions if _function(each) == "DESCRIPTOR")
    keys = _expression(each for each in node.expressions if each is not table)
    # The rewrite gives `TABLE t` the form of a call with one column.
    source = _source(table.expressions[0].this if _function(table) else table)
    return syntax.Windowed(source, _time_column(time), keys)


def _time_column(descriptor: _Node) -> syntax.Value:
    columns = descriptor.expressions
    return _value(columns[0], _NONE) if len(columns) == 1 else _expression(columns)


def _is_table(argument: _Node) -> bool:
    return type(argument) in _QUERIES or _function(argument) == "@TABLE"


def _match(node: _Node) -> syntax.Match:
    found = _arguments(node, exp.MatchRecognize, "this partition_by order measures define")
    # The rewrite lists the pattern's variables as the first definition.
    pattern, *conditions = (each.this for each in found["define"])
    time, *other_keys = found["order"].expressions
    known = {_MATCH_TIME: _expression([time])}
    # Without MEASURES, Flink would give every column of the input.
    measures = [each.this for each in found["measures"]]
    outputs = [_item(each, known) for each in found.get("partition_by", []) + measures]
    named = tuple(each for each in outputs if isinstance(each, syntax.Output) and each.name)
    _require(len({each.name for each in named}) == len(outputs))
    return syntax.Match(
        _source(found["this"]),
        frozenset(map(_name, pattern.find_all(exp.Identifier))),
        named,
        _expression(other_keys + conditions)._replace(windows=tuple(known.values())),
    )


def _item(node: _Node, definitions: _Definitions) -> syntax.Output | syntax.Star:
    if type(node) is exp.Alias:
        return syntax.Output(_name(node.args["alias"]), _value(node.this, definitions))
    parts = _parts(node)
    if parts and type(parts[-1]) is exp.Star:
        _arguments(parts[-1], exp.Star, "")
        return syntax.Star(tuple(map(_name, parts[:-1])))
    value = tuple(map(_name, parts)) or _value(node, definitions)
    if syntax.is_path(value):
        return syntax.Output(value[-1], value)
    # A function without brackets gives its name to the output.
    return syntax.Output(_name(node.this) if type(node) is exp.Column else None, value)


def _parts(node: _Node) -> list[_Node]:
    """The parts of a dotted name, or nothing if the node is anything else."""
    fields = []
    while type(node) is exp.Dot:
        fields.append(node.expression)
        node = node.this
    if type(node) is exp.Star and not fields:
        return [node]
    if type(node) is not exp.Column:
        return []
    parts = list(filter(None, map(node.args.get, (*_QUALIFIERS, "this"))))
    if len(parts) == 1 and type(parts[0]) is exp.Identifier and _NILADIC.fullmatch(parts[0].this):
        return []
    return parts + fields[::-1]


def _value(node: _Node, definitions: _Definitions) -> syntax.Value:
    """A value with as much structure as its type and its fields depend on."""
    while type(node) is exp.Paren:
        node = node.this
    kind = type(node)
    if kind is exp.Column or kind is exp.Dot:
        if parts := _parts(node):
            return tuple(map(_name, parts))
        if kind is exp.Column:
            return syntax.Call(node.name.upper().lstrip())
    if kind is exp.Dot or kind is exp.Bracket:
        return _access(node, definitions)
    if kind is exp.Literal:
        return syntax.Call(node.this)
    if kind in _OPERATORS:
        return _operation(node, definitions)
    if _is_cast(node):
        return syntax.Cast(_value(node.expressions[0], definitions), node.name[1:])
    name, arguments, others = _call(node)
    if not name:
        return _expression([node], definitions)
    values = tuple([_value(each, definitions) for each in arguments])
    return syntax.Call(name, values, _expression(others, definitions) if others else None)


def _call(node: _Node) -> tuple[str, list[_Node], list[_Node]]:
    """The name, the arguments and the other operands of a Call, or no name for another node."""
    kind, function = type(node), _function(node)
    if function == "@EXISTS":
        return "=", [], [node]
    if function and function != "@TABLE" and (node.expressions or function != "MATCH_ROWTIME"):
        return function, node.expressions, []
    if kind is exp.Window:
        return "@OVER", [node.args.pop("this")], [node]
    found = _arguments(node, kind, _OPERANDS[kind]) if kind in _OPERANDS else {}
    if kind is exp.Filter:
        return "@OVER", [found["this"]], [found["expression"]]
    if kind is exp.Neg:
        return "@SIGN", [found["this"]], []
    if kind is exp.Tuple:
        return "ROW", node.expressions, []
    if kind is exp.Case:
        arms = [_arguments(arm, exp.If, _OPERANDS[exp.If]) for arm in found.get("ifs", ())]
        results = [*(arm.get("true") for arm in arms), found.get("default")]
        conditions = [found.get("this"), *(arm.get("this") for arm in arms)]
        return "@CASE", list(filter(None, results)), conditions
    return "", [], []


def _is_cast(node: _Node) -> bool:
    return type(node) is exp.Anonymous and node.name[0] == CAST and len(node.expressions) == 1


def _operation(node: _Node, definitions: _Definitions) -> syntax.Call:
    """A chain of operators without brackets, named by the operators in it."""
    operators, operands, pending = set(), [], [node]
    while pending:
        node = pending.pop()
        if type(node) in _OPERATORS:
            operators.add(_OPERATORS[type(node)])
            found = _arguments(node, type(node), "this expression")
            pending += [found.get("expression"), found.get("this")]
        else:
            operands.append(node)
    # In Flink, a comparison binds more loosely than any other operator.
    if "=" in operators:
        return syntax.Call("=", (), _expression(operands, definitions))
    values = tuple([_value(each, definitions) for each in operands])
    return syntax.Call("".join(sorted(operators)), values)


def _access(node: _Node, definitions: _Definitions) -> syntax.Access:
    steps: list[str | None] = []
    subscripts = []
    while type(node) is exp.Bracket or (type(node) is exp.Dot and not _parts(node)):
        if type(node) is exp.Dot:
            steps.append(_name(node.expression))
        else:
            found = _arguments(node, exp.Bracket, "this expressions").get("expressions", [])
            subscripts += found
            steps += [None] * len(found)
        node = node.this
    value = _value(node, definitions)
    return syntax.Access(value, tuple(steps[::-1]), _expression(subscripts, definitions))


def _ordering(nodes: Iterable[_Node], definitions: _Definitions = _NONE) -> syntax.Expression:
    """Holds only paths, so that each can be compared with the names of the outputs."""
    return _expression(nodes, definitions, has_only_paths=True)


def _expression(
    nodes: Iterable[_Node], definitions: _Definitions = _NONE, has_only_paths: bool = False
) -> syntax.Expression:
    """A loop, because a long chain of operators is a tree as deep as it is long."""
    pending = [node for node in nodes if node is not None]
    if not pending:
        return _NOTHING
    paths: dict[syntax.Path, None] = {}
    values: list[Any] = []
    subqueries: list[tuple[syntax.Source, int | None]] = []
    tested: list[syntax.Source] = []
    used: dict[str, None] = {}
    while pending:
        node = pending.pop()
        kind = type(node)
        if node is None or kind in (bool, exp.Literal):
            continue
        if kind is list:
            pending += node
        elif (kind is exp.Column or kind is exp.Dot) and (parts := _parts(node)):
            paths[tuple(map(_name, parts))] = None
        elif not has_only_paths and (kind is exp.Dot or kind is exp.Bracket or _is_cast(node)):
            values.append(_value(node, definitions))
        elif kind in _OPERANDS:
            pending += _arguments(node, kind, _OPERANDS[kind]).values()
        elif kind is exp.Dot:
            while type(node) is exp.Dot:
                _name(node.expression)
                node = node.this
            pending.append(node)
        elif kind is exp.Window:
            pending += [node.args.get(key) for key in ("this", "partition_by", "order")]
            if base := node.args.get("alias"):
                used[_name(base)] = None
        elif kind in _QUERIES:
            subqueries.append((_source(node), _most_columns(node)))
        elif (function := _function(node)) == "@EXISTS":
            tested += map(_source, node.expressions)
        elif kind is not exp.Column:
            _require(function not in (None, "@TABLE"))
            pending += node.expressions
            if function == "MATCH_ROWTIME" and not node.expressions:
                used[_MATCH_TIME] = None
    _require(used.keys() <= definitions.keys())
    windows = tuple(definitions[name] for name in used)
    return syntax.Expression((*paths, *values), tuple(subqueries), tuple(tested), windows)


def _most_columns(query: _Node) -> int | None:
    """For a subquery that is an item, or follows `x IN` or `(x, y) IN`.

    IN and AND look the same here, so one column is always allowed.
    """
    if type(query.parent) in (exp.Alias, exp.Select):
        return 1
    left: _Node = query.parent.this if type(query.parent) in _OPERATORS else None
    while type(left) in _OPERATORS:
        left = left.expression
    if type(left) is exp.Tuple:
        return len(left.expressions)
    return 1 if type(left) is exp.Column else None
