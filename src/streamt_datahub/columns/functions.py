"""The result types of Flink's functions and operators, where they are certain.

Whatever is not listed, or depends on the text of a literal, has the type UNKNOWN.
"""

from collections.abc import Callable, Sequence

from streamt_datahub.flink_types import INTEGER_DIGITS, STRING, UNKNOWN, Type, parse_partly

INT, DOUBLE = Type("INT"), Type("DOUBLE")
TIMESTAMP, PROCTIME = Type("TIMESTAMP", (3,)), Type("TIMESTAMP_LTZ", (3,))
# Literals whose types are not known in full. They never leave this module's functions.
LITERALS = {kind: Type(kind) for kind in ("NULL", "text", "number", "interval")}
_NULL, _TEXT, _NUMBER, _INTERVAL = LITERALS.values()

# The kinds that a set operation may mix. Flink also lets an exact number stand beside a time.
_UNITABLE = (
    {*INTEGER_DIGITS, "DECIMAL", "FLOAT", "DOUBLE"},
    {*INTEGER_DIGITS, "DECIMAL", "TIMESTAMP", "TIMESTAMP_LTZ"},
    {*INTEGER_DIGITS, "DECIMAL", "DATE"},
    {*INTEGER_DIGITS, "DECIMAL", "TIME"},
    {"CHAR", "VARCHAR"},
    {"BINARY", "VARBINARY"},
    {"ARRAY", "MULTISET"},
)

_FIXED = {
    "BOOLEAN": "= @AND @OR @NOT @IN @BETWEEN @LIKE @IS JSON_EXISTS REGEXP ARRAY_CONTAINS IS_DIGIT",
    "INT": "CHAR_LENGTH CHARACTER_LENGTH POSITION LOCATE INSTR ASCII CARDINALITY "
    "HASH_CODE RAND_INTEGER",
    "BIGINT": "COUNT APPROX_COUNT_DISTINCT ROW_NUMBER RANK DENSE_RANK UNIX_TIMESTAMP EXTRACT YEAR "
    "QUARTER MONTH WEEK DAYOFYEAR DAYOFMONTH DAYOFWEEK HOUR MINUTE SECOND",
    "DOUBLE": "PI RAND POWER SQRT LN LOG10 EXP SIN COS",
    "STRING": "CONCAT CONCAT_WS REPLACE REGEXP_REPLACE REGEXP_EXTRACT SPLIT_INDEX LPAD RPAD "
    "REVERSE REPEAT TO_BASE64 FROM_BASE64 HEX CHR PARSE_URL DATE_FORMAT FROM_UNIXTIME CONVERT_TZ "
    "JSON_OBJECT JSON_ARRAY JSON_STRING",
    "CHAR(32)": "MD5",
    "CHAR(36)": "UUID",
    "CHAR(40)": "SHA1",
    "CHAR(64)": "SHA256",
    "CHAR(128)": "SHA512",
    "DATE": "CURRENT_DATE TO_DATE",
    "TIMESTAMP(3)": "LOCALTIMESTAMP TO_TIMESTAMP TUMBLE_START TUMBLE_END HOP_START HOP_END "
    "SESSION_START SESSION_END",
    "TIMESTAMP_LTZ(3)": "CURRENT_TIMESTAMP NOW CURRENT_ROW_TIMESTAMP PROCTIME MATCH_PROCTIME "
    "TUMBLE_PROCTIME HOP_PROCTIME SESSION_PROCTIME",
    "ARRAY<STRING>": "SPLIT",
    "MAP<STRING, STRING>": "STR_TO_MAP",
}
_FIXED_TYPES = {
    name: parse_partly(text) for text, names in _FIXED.items() for name in names.split()
}
_INTEGERS = list(INTEGER_DIGITS)
_APPROXIMATE = ("FLOAT", "DOUBLE")
_NUMBERS = (*_INTEGERS, *_APPROXIMATE, "DECIMAL")
_TIMES = ("TIMESTAMP", "TIMESTAMP_LTZ")
_MOST_DIGITS = 38

_Rule = Callable[[Sequence[Type]], Type]


def result_type(name: str, arguments: Sequence[Type]) -> Type:
    """The type of a call, or of a chain of operators that is named by those in it."""
    if name in _FIXED_TYPES:
        return _FIXED_TYPES[name]
    found = _RULES[name](arguments) if name in _RULES and arguments else UNKNOWN
    return UNKNOWN if found in LITERALS.values() else found


def common_type(types: Sequence[Type]) -> Type:
    """The type that Flink gives to the arms of a CASE, or the branches of a UNION."""
    distinct = set(types) - {_NULL}
    kinds = {each.kind for each in distinct}
    if len(distinct) == 1:
        return distinct.pop()
    if STRING in distinct and kinds <= {"VARCHAR", "CHAR", _TEXT.kind}:
        return STRING
    if kinds and kinds <= set(_INTEGERS):
        return Type(max(kinds, key=_INTEGERS.index))
    # FLOAT beside DOUBLE gives whichever comes first.
    if DOUBLE in distinct and kinds <= {*_INTEGERS, "DOUBLE", "DECIMAL", _NUMBER.kind}:
        return DOUBLE
    if "DECIMAL" in kinds and kinds <= {*_INTEGERS, "DECIMAL"}:
        sizes = list(map(_digits, distinct))
        scale = max(scale for _, scale in sizes)
        return _decimal(max(digits - each for digits, each in sizes) + scale, scale)
    return UNKNOWN


def cannot_unite(left: Type, right: Type) -> bool:
    """Whether Flink certainly refuses a set operation of these types."""
    if left.kind == right.kind:
        # Flink takes two maps whatever they hold.
        if left.kind == "MAP" or not (left.members and right.members):
            return False
        pairs = zip(left.members, right.members, strict=False)
        return len(left.members) != len(right.members) or any(
            cannot_unite(ours, theirs) for (_, ours), (_, theirs) in pairs
        )
    kinds = {left.kind, right.kind}
    return UNKNOWN.kind not in kinds and not any(kinds <= each for each in _UNITABLE)


def time_attribute(kind: Type) -> Type:
    """The type of a window's own time, given that of its time column."""
    return Type(kind.kind, (3,)) if kind.kind in _TIMES else UNKNOWN


def _digits(kind: Type) -> tuple[int, ...]:
    return kind.sizes or (INTEGER_DIGITS[kind.kind], 0)


def _decimal(digits: int, scale: int) -> Type:
    """The DECIMAL of this precision and scale, or UNKNOWN if it is too wide.

    Beyond 38 digits, each operator has its own way to round.
    """
    return Type("DECIMAL", (digits, scale)) if digits <= _MOST_DIGITS else UNKNOWN


def _arithmetic(types: Sequence[Type]) -> Type:
    """The type of any chain of + - * and /, where precedence makes no difference to it."""
    kinds = {each.kind for each in types}
    is_plain = kinds <= set(_INTEGERS) or (DOUBLE in types and kinds <= {*_NUMBERS, _NUMBER.kind})
    return common_type(types) if is_plain else UNKNOWN


def _sum(types: Sequence[Type]) -> Type:
    if types[0].kind in _TIMES and set(types[1:]) == {_INTERVAL}:
        return types[0]
    if sizes := _two_decimals(types):
        (digits, scale), (other_digits, other_scale) = sizes
        whole = max(digits - scale, other_digits - other_scale) + 1
        return _decimal(whole + max(scale, other_scale), max(scale, other_scale))
    return _arithmetic(types)


def _product(types: Sequence[Type]) -> Type:
    if sizes := _two_decimals(types):
        (digits, scale), (other_digits, other_scale) = sizes
        return _decimal(digits + other_digits + 1, scale + other_scale)
    return _arithmetic(types)


def _quotient(types: Sequence[Type]) -> Type:
    if sizes := _two_decimals(types):
        (digits, scale), (other_digits, other_scale) = sizes
        result_scale = max(6, scale + other_digits + 1)
        return _decimal(digits - scale + other_scale + result_scale, result_scale)
    return _arithmetic(types)


def _two_decimals(types: Sequence[Type]) -> list[tuple[int, ...]]:
    """The precision and scale of two exact numbers, if one of them is a DECIMAL."""
    kinds = {each.kind for each in types}
    is_pair = len(types) == 2 and "DECIMAL" in kinds and kinds <= {*_INTEGERS, "DECIMAL"}
    return list(map(_digits, types)) if is_pair else []


def _remainder(types: Sequence[Type]) -> Type:
    return types[1] if len(types) == 2 and all(t.kind in _INTEGERS for t in types) else UNKNOWN


def _aggregate(least_scale: int) -> _Rule:
    def rule(types: Sequence[Type]) -> Type:
        if types[0].kind == "DECIMAL":
            return Type("DECIMAL", (_MOST_DIGITS, max(least_scale, types[0].sizes[1])))
        return types[0] if types[0].kind in _NUMBERS else UNKNOWN

    return rule


def _first_if(*kinds: str) -> _Rule:
    return lambda types: types[0] if types[0].kind in kinds else UNKNOWN


_RULES: dict[str, _Rule] = {
    name: rule
    for names, rule in [
        ("MIN MAX FIRST_VALUE LAST_VALUE LAG LEAD FIRST LAST PREV NULLIF", lambda t: t[0]),
        ("@CASE COALESCE GREATEST LEAST", common_type),
        # It has its first argument's type if that cannot be NULL.
        ("IFNULL", lambda types: types[0] if common_type(types) == types[0] else UNKNOWN),
        ("IF", lambda types: common_type(types[1:])),
        ("@SIGN ABS", _first_if(*_NUMBERS, "BOOLEAN")),
        ("ROUND", _first_if(*_INTEGERS, *_APPROXIMATE)),
        ("FLOOR CEIL CEILING", _first_if(*_INTEGERS, *_APPROXIMATE, *_TIMES)),
        ("UPPER LOWER INITCAP LTRIM RTRIM SUBSTRING SUBSTR LEFT RIGHT", _first_if("VARCHAR")),
        ("TRIM", lambda types: types[-1] if types[-1].kind == "VARCHAR" else UNKNOWN),
        ("LISTAGG", _first_if("VARCHAR")),
        ("||", lambda types: STRING if STRING in types else UNKNOWN),
        # The parser turns RETURNING, and a unit below milliseconds, into one more argument.
        ("JSON_VALUE JSON_QUERY", lambda types: STRING if len(types) == 2 else UNKNOWN),
        ("TIMESTAMPDIFF", lambda types: INT if len(types) == 2 else UNKNOWN),
        ("SUM", _aggregate(0)),
        ("AVG", _aggregate(6)),
        ("+", _sum),
        ("*", _product),
        ("/", _quotient),
        ("*+ */ +/ *+/", _arithmetic),
        ("% MOD", _remainder),
        (
            "TUMBLE_ROWTIME HOP_ROWTIME SESSION_ROWTIME MATCH_ROWTIME",
            lambda t: time_attribute(t[0]),
        ),
    ]
    for name in names.split()
}
