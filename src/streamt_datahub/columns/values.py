"""What a cast, a subscript, a UNION, an UNNEST and a mask make of the columns they are given."""

from collections.abc import Sequence

from streamt_datahub.columns import streaming
from streamt_datahub.columns.functions import INT, common_type
from streamt_datahub.columns.relation import (
    NO_ORIGINS,
    Field,
    Origins,
    Relation,
    Rest,
    digest_of,
    form_of,
    nested_names,
    operation_digest,
    row_fields,
)
from streamt_datahub.columns.scope import Findings, members, row_relation
from streamt_datahub.columns.streams import computed_from
from streamt_datahub.flink_types import UNKNOWN, Type
from streamt_datahub.model import ColumnRef

_COLLECTIONS = ("ARRAY", "MULTISET")


def combined(
    parts: Sequence[Field], findings: Findings, operation: object, kind: Type = UNKNOWN
) -> Field:
    """A value that an operation computes from others."""
    digest = operation_digest(operation, parts)
    origins: set[ColumnRef] = set()
    nested: set[str] = set()
    for part in parts:
        for each in (part, *part.parts):
            for column in each.copied:
                findings.computed.setdefault(column, set()).add(digest)
        origins |= part.origins
        nested |= part.nested
        findings.spend(len(part.nested))
    return Field(
        None,
        frozenset(origins),
        kind,
        frozenset(nested),
        counted=only_counted(parts),
        digest=digest,
        form=hash((operation, *map(form_of, parts))),
        traits=computed_from([part.traits for part in parts]),
    )


def only_counted(parts: Sequence[Field]) -> Origins:
    """The origins that some of the parts count, and whose values none of them holds."""
    if not (counted := [part.counted for part in parts if part.counted]):
        return NO_ORIGINS
    return NO_ORIGINS.union(*counted).difference(*(part.origins - part.counted for part in parts))


def cast(value: Field, target: Type, findings: Findings) -> Field:
    """A cast. Flink casts a ROW by position, so each of its fields keeps its own origins."""
    nested = nested_names(target)
    findings.cast |= value.copied
    fields = row_fields(target)
    before = members(value, findings) if fields else []
    parts = tuple(
        cast(findings.read(part), kind, findings)._replace(name=name)
        for part, (name, kind) in zip(before, fields.items(), strict=False)
    )
    # Flink keeps no more than milliseconds of a TIME.
    kind = UNKNOWN if target.kind == "TIME" and target.sizes > (3,) else target
    return Field(
        None,
        value.origins,
        kind,
        nested,
        parts=parts if len(before) == len(fields) else (),
        counted=value.counted,
        digest=hash((target, digest_of(value))),
        form=hash((target, form_of(value))),
        traits=computed_from([value.traits]),
    )


def constructed(parts: Sequence[Field], findings: Findings) -> Field:
    """A ROW, whose fields have no names until it is cast."""
    unnamed = tuple(part._replace(name=None) for part in parts)
    for part in parts:
        findings.cast |= part.copied
    whole = combined(
        [part._replace(copied=NO_ORIGINS, parts=()) for part in parts], findings, "ROW"
    )
    return whole._replace(parts=unnamed)


def subscripted(value: Field) -> Field:
    """An array's element or a map's value, whose fields continue the path of what holds it."""
    if value.type.kind in ("ARRAY", "MAP"):
        return value._replace(type=value.type.members[-1][1])
    # A subscript of a ROW is one of its fields.
    return value if not value.type.kind else Field(None, value.origins, nested=value.nested)


def united(left: Field, right: Field, findings: Findings) -> Field:
    """A column with the values of both. Flink unites ROWs by position, under the left's names."""
    both = left._replace(
        origins=left.origins | right.origins,
        type=common_type([left.type, right.type]),
        parts=(),
        is_masked=False,
        counted=only_counted([left, right]),
        digest=hash((digest_of(left), digest_of(right))),
        form=hash((form_of(left), form_of(right))),
        traits=streaming.united(left.traits, right.traits),
    )
    is_scalar = right.type.kind not in ("", "ROW") and not right.type.members
    if not (left.parts or right.parts) and (is_scalar or right.type == left.type != UNKNOWN):
        return both._replace(copied=left.copied | right.copied)
    ours, theirs = members(left, findings), members(right, findings)
    if not ours or len(ours) != len(theirs):
        return both
    parts = tuple(united(*pair, findings) for pair in zip(ours, theirs, strict=True))
    fields = tuple((part.name, part.type) for part in parts if part.name)
    return both._replace(type=Type("ROW", (), fields), copied=NO_ORIGINS, parts=parts)


def unnested(
    array: Field, alias: str | None, names: Sequence[str], has_ordinality: bool, findings: Findings
) -> Relation:
    """The columns of an UNNEST. Flink gives each field of a ROW element a column."""
    kinds = [kind for _, kind in array.type.members]
    is_collection = array.type.kind in _COLLECTIONS
    element = array._replace(name=alias, type=kinds[0] if is_collection else UNKNOWN)
    whole = Field(None, array.origins, nested=array.nested)
    if names:
        columns = []
        if array.type.kind == "MAP":
            columns = [whole._replace(type=kinds[0]), subscripted(array)]
        elif element.type.kind not in ("", "ROW"):
            columns = [element]
        elif is_collection:
            columns = members(element, findings)
        columns += [whole._replace(type=INT)] * has_ordinality
        if len(columns) != len(names) or len(columns) == has_ordinality:
            if len(columns) > has_ordinality:
                findings.refuse("list-width")
            columns = [whole] * len(names)
        return Relation(each._replace(name=name) for each, name in zip(columns, names, strict=True))
    if is_collection and not has_ordinality:
        if row_fields(element.type):
            return row_relation(element, findings)
        if not element.nested and element.type.kind:
            return Relation([element])
    is_map = array.type.kind == "MAP"
    return Relation([Rest(None, array.origins, holder=None if is_map else element)])


def masked(column: Field, method: str, findings: Findings) -> Field:
    """What streamt puts in a column's place: a function of it, or else a NULL of its type."""
    is_text = column.type.kind in ("", "CHAR", "VARCHAR")
    if method == "null" or not (is_text or method == "hash"):
        return Field(None, NO_ORIGINS, column.type, column.nested, is_masked=True)
    findings.name(findings.read(column))
    findings.cast |= column.copied
    digest = hash((method, digest_of(column)))
    return Field(None, column.origins, column.type, is_masked=True, digest=digest)
