"""Rewrites Flink's special syntax as plain SQL that names the same columns in the same places.

The words inside one pair of brackets are joined by spaces and rewritten by regular expressions,
innermost first. To the words around it, the pair is then one word, such as `(7`. A word that
starts with `@` is a keyword only because a rule says so, and could otherwise be a column. A rule
declines the statement by leaving a `?`, which the parser does not know.
"""

import re

from streamt_datahub.columns.limits import MAX_DEPTH, TOO_DEEP, UNSUPPORTED, DeclinedError

_Rule = tuple[re.Pattern[str], str]

_NAME = r"(?:[A-Z_$][\w$]*|`\d+)"
_GROUP = r"\(\d+"
_UNITS = " ".join(
    f"{unit} {unit}S"
    for unit in ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")
)
_UNIT = f"(?:{_UNITS.replace(' ', '|')}|MILLISECONDS?)"
_QUALIFIER = rf"{_UNIT}(?: {_GROUP})?(?: TO {_UNIT}(?: {_GROUP})?)?"
_BOUND = "(?:(?:UNBOUNDED|0) (?:PRECEDING|FOLLOWING)|CURRENT ROW)"
_ON_NULL = "(?:NULL|ABSENT) ON NULL"
_FORMAT = "FORMAT JSON(?: ENCODING UTF\\d+)?"


def _rule(pattern: str, replacement: str = "") -> _Rule:
    """Each word has a space on both sides, so a match is always of whole words."""
    return re.compile(f" (?:{pattern})(?= )", re.IGNORECASE), replacement and f" {replacement}"


def _by_word(table: dict[str, list[_Rule]]) -> dict[str, list[_Rule]]:
    return {word: rules for words, rules in table.items() for word in words.split()}


_FIRST = "(?<=^ )"
_AFTER_NO_NAME = r"(?:(?<=[^\w$] )|(?<= SELECT )|(?<= DISTINCT )|(?<= ALL ))"

# Rules for the brackets that follow one of these words.
_ARGUMENTS = _by_word(
    {
        "CAST TRY_CAST": [_rule(r"AS (?:(?!AS )\S+ )*?ROW .*\S", ", @ROW ( )"), _rule(r"AS .*\S")],
        "COUNT": [_rule(rf"{_FIRST}(?:ALL )?\*(?= $)")],
        "EXTRACT": [_rule(rf"{_FIRST}\w+ FROM")],
        "TIMESTAMPADD TIMESTAMPDIFF": [_rule(rf"{_FIRST}\w+ ,")],
        "FLOOR CEIL CEILING": [_rule(r"TO \w+(?= $)")],
        "TRIM": [_rule(f"{_FIRST}(?:BOTH|LEADING|TRAILING)(?: FROM)?"), _rule("FROM", ",")],
        "SUBSTRING OVERLAY POSITION": [_rule("FROM|FOR|PLACING", ",")],
        "JSON_EXISTS JSON_VALUE JSON_QUERY": [
            _rule(r"(?:TRUE|FALSE|UNKNOWN|NULL|ERROR|EMPTY ARRAY|EMPTY OBJECT) ON (?:EMPTY|ERROR)"),
            _rule(r"(?:WITHOUT|WITH(?: CONDITIONAL| UNCONDITIONAL)?)(?: ARRAY)? WRAPPER"),
            _rule(r"(?<=' )RETURNING(?: (?!DEFAULT )\S+)+"),
            _rule("DEFAULT", ","),
            _rule("ON (?:EMPTY|ERROR)"),
        ],
        "JSON_OBJECT JSON_OBJECTAGG": [
            _rule(rf"(?:{_FIRST}|(?<=, ))KEY(?! VALUE | [.:] )"),
            _rule("VALUE|:", ","),
            _rule(f"{_ON_NULL}|{_FORMAT}"),
        ],
        "JSON_ARRAY JSON_ARRAYAGG": [_rule(f"{_ON_NULL}|{_FORMAT}")],
        "TUMBLE HOP CUMULATE SESSION": [
            _rule(rf"TABLE ({_NAME})", r"@TABLE ( \1 )"),
            _rule("PARTITION BY", ","),
        ],
        "MATCH_RECOGNIZE": [
            _rule("ONE ROW PER MATCH"),
            _rule(rf"AFTER MATCH SKIP (?:PAST LAST ROW|TO NEXT ROW|TO (?:FIRST |LAST )?{_NAME})"),
            _rule(
                rf"PATTERN ({_GROUP})(?: WITHIN INTERVAL ' {_QUALIFIER})? DEFINE",
                r"@DEFINE PATTERN AS \1 ,",
            ),
            _rule(rf"(?:RUNNING|FINAL)(?= (?:FIRST|LAST|COUNT|SUM|AVG|MIN|MAX) \(| {_NAME} \.)"),
            _rule("MEASURES", "@MEASURES"),
        ],
        # Functions of other dialects, in which a unit would pass for a column.
        "DATEADD DATEDIFF DATEPART DATE_ADD DATE_DIFF DATE_PART DATE_SUB DATE_TRUNC DATETIME_DIFF "
        "DATETIME_TRUNC TIME_DIFF TIME_TRUNC TIMESTAMP_DIFF TIMESTAMP_TRUNC": [
            _rule(rf"(?:{_FIRST}|(?<=, )){_UNIT}(?= ,| $)", "?")
        ],
        # These take the name of a character set, or of a model.
        "CONVERT": [_rule(",", "?")],
        "ML_PREDICT ML_EVALUATE": [_rule(f"{_FIRST}{_NAME}", "?")],
    }
)

# Rules for any text that holds one of these words, in this order. `%` is any binary operator.
_PHRASES = [
    (frozenset(words.split()), rule)
    for words, rule in [
        ("'", _rule("'(?: ')*(?: UESCAPE ')?", "'")),
        ("=>", _rule(f"{_NAME} =>")),
        ("INTERVAL", _rule(f"INTERVAL (?:[-+] )?['0] {_QUALIFIER}", "0")),
        ("INTERVAL", _rule(rf"INTERVAL ({_NAME}(?: \. {_NAME})*|{_GROUP}) {_QUALIFIER}", r"- \1")),
        (_UNITS, _rule(rf"{_AFTER_NO_NAME}({_GROUP}) {_QUALIFIER}", r"- \1")),
        ("DATE TIME TIMESTAMP", _rule("(?:DATE|TIME|TIMESTAMP(?: WITH LOCAL TIME ZONE)?) '", "0")),
        ("ARRAY MAP MULTISET", _rule(r"(ARRAY|MAP|MULTISET) \[(\d+)", r"\1 (\2")),
        ("IS", _rule("IS (?:NOT )?DISTINCT FROM", "%")),
        ("JSON", _rule("IS (?:NOT )?JSON(?: VALUE| OBJECT| ARRAY| SCALAR)?", "% 0")),
        ("IS", _rule("IS (?:NOT )?(?:NULL|TRUE|FALSE|UNKNOWN|EMPTY|A SET)", "% 0")),
        ("ROWS RANGE", _rule(f"(?:ROWS|RANGE) (?:BETWEEN {_BOUND} AND )?{_BOUND}(?= $)")),
        ("NOT", _rule("NOT(?= (?:IN|LIKE|BETWEEN|SIMILAR TO) )")),
        ("BETWEEN SIMILAR", _rule("BETWEEN A?SYMMETRIC|SIMILAR TO", "%")),
        ("ANY SOME ALL", _rule(f"(?<=[=<>] )(?:ANY|SOME|ALL)(?= {_GROUP})")),
        ("JOIN", _rule("(?:INNER|(?:LEFT|RIGHT|FULL)(?: OUTER)?) JOIN", "JOIN")),
        ("CROSS", _rule("CROSS JOIN", ",")),
        ("NATURAL", _rule("NATURAL JOIN", "NATURAL @JOIN")),
        (".", _rule(rf"(?<!\. ){_NAME}(?: \. {_NAME})? \.(?= {_NAME} \()")),
        (".", _rule(rf"\.(?= {_NAME} \()", "?")),
        ("OVER", _rule(r"OVER \S+ OVER", "?")),
        ("FILTER", _rule(rf"({_GROUP}) FILTER(?= {_GROUP})", r"\1 @FILTER")),
        ("NULLS", _rule("(?:IGNORE|RESPECT) NULLS|NULLS (?:FIRST|LAST)")),
        ("LIMIT", _rule("LIMIT (?:0|ALL)")),
        ("OFFSET", _rule("OFFSET 0(?: ROWS?)?")),
        ("FETCH", _rule("FETCH (?:FIRST|NEXT)(?: 0)? ROWS? ONLY")),
        ("GROUPING", _rule("GROUPING SETS", "F")),
        ("BY", _rule("(GROUP|ORDER|PARTITION) BY", r"@\1_BY")),
        ("SYSTEM_TIME", _rule("FOR SYSTEM_TIME AS OF", "@FOR @SYSTEM_TIME")),
        ("ORDINALITY", _rule("WITH ORDINALITY", "WITH @ORDINALITY")),
        ("WITH", _rule("(?<!^ )WITH(?! @ORDINALITY)", "?")),
        ("TABLE", _rule(rf"(?:LATERAL )?TABLE(?= {_GROUP})", "LATERAL @TABLE")),
        ("TABLE", _rule(rf"TABLE(?= {_NAME})", "SELECT * FROM")),
        ("VALUES", _rule("VALUES", "SELECT * FROM VALUES")),
        ("UNNEST", _rule("LATERAL(?= UNNEST )")),
    ]
]
# ASC and DESC are names too, except after a sort key.
_DIRECTION = re.compile(r"(?<!@ORDER_BY)(?<!,) (?:ASC|DESC)(?= , | $| @)", re.IGNORECASE)
_QUANTIFIER = re.compile("^ (?:DISTINCT|ALL)(?= [^ ])", re.IGNORECASE)
_INNER = re.compile(r"([(\[])(\d+)")
_VARIABLE = re.compile(_NAME, re.IGNORECASE)
_CLOSERS = {"(": ")", "[": "]"}


def rewrite(words: list[str]) -> list[str]:
    done: list[str] = []
    # The words of each open bracket, each list ending with the bracket that opens the next.
    outer: list[list[str]] = []
    current: list[str] = []
    for word in words[:-1] if words[-1:] == [";"] else words:
        if word in _CLOSERS:
            current.append(word)
            outer.append(current)
            current = []
            if len(outer) > MAX_DEPTH:
                raise DeclinedError(TOO_DEEP)
        elif word in (")", "]"):
            if not outer or _CLOSERS[outer[-1][-1]] != word:
                raise DeclinedError(UNSUPPORTED)
            done.append(_rewrite_brackets(current, [_head(level) for level in outer[-2:]], done))
            current = outer.pop()
            current[-1] += str(len(done) - 1)
        else:
            current.append(word)
    if outer:
        raise DeclinedError(UNSUPPORTED)
    return _expand(_rewrite_phrases(f" {' '.join(current)} "), done).split()


def _head(words: list[str]) -> str:
    return "".join(words[-2:-1]).upper()


def _rewrite_brackets(words: list[str], heads: list[str], done: list[str]) -> str:
    text = f" {' '.join(words)} "
    if heads == ["MATCH_RECOGNIZE", "PATTERN"]:
        return " , ".join(_VARIABLE.findall(_expand(text, done)))
    for pattern, replacement in _ARGUMENTS.get(heads[-1], ()):
        text = pattern.sub(replacement, text)
    return _expand(_rewrite_phrases(_QUANTIFIER.sub("", text)), done)


def _rewrite_phrases(text: str) -> str:
    present = set(text.upper().split())
    for words, (pattern, replacement) in _PHRASES:
        if not words.isdisjoint(present):
            text = pattern.sub(replacement, text)
    if order := re.search("@ORDER_BY", text, re.IGNORECASE):
        text = text[: order.start()] + _DIRECTION.sub("", text[order.start() :])
    return text


def _expand(text: str, done: list[str]) -> str:
    return _INNER.sub(lambda inner: f"{inner[1]} {done[int(inner[2])]} {_CLOSERS[inner[1]]}", text)
