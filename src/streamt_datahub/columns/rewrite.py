"""Rewrites Flink's special syntax as plain SQL that names the same columns in the same places.

The words inside one pair of brackets are joined by spaces and rewritten by regular expressions,
innermost first. To the words around it, the pair is then one word, such as `(7`. A word that
starts with `@` is a keyword only because a rule says so, and could otherwise be a column. A rule
declines the statement by leaving a `?`, which the parser does not know.

Literals have no text here: `'` is any string, `0` an INT, `0N` another number, `0I` an interval,
and `0X` a value whose type is not kept.
"""

import re
from typing import NamedTuple

from streamt_datahub.columns.syntax import MAX_DEPTH, TOO_DEEP, UNSUPPORTED, DeclinedError

_NAME = r"(?:[A-Z_$][\w$]*|`\d+)"
_GROUP = r"\(\d+"
_NUMBER = "0[NIX]?"
_UNITS = " ".join(
    f"{unit} {unit}S"
    for unit in ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")
)
_UNIT = f"(?:{_UNITS.replace(' ', '|')}|MILLISECONDS?)"
_QUALIFIER = rf"{_UNIT}(?: {_GROUP})?(?: TO {_UNIT}(?: {_GROUP})?)?"
_BOUND = f"(?:(?:UNBOUNDED|{_NUMBER}) (?:PRECEDING|FOLLOWING)|CURRENT ROW)"
_ON_NULL = "(?:NULL|ABSENT) ON NULL"
_FORMAT = "FORMAT JSON(?: ENCODING UTF\\d+)?"


class _Rule(NamedTuple):
    pattern: str
    replacement: str = ""


_UNTYPED = r"0X * \1"
_FIRST = "(?<=^ )"
_AFTER_NO_NAME = r"(?:(?<=[^\w$] )|(?<= SELECT )|(?<= DISTINCT )|(?<= ALL ))"

# Rules for the brackets that follow one of these words.
_CALLS = {
    "CAST TRY_CAST": [_Rule(r"AS .*\S")],
    "COUNT": [_Rule(rf"{_FIRST}(?:ALL )?\*(?= $)")],
    "EXTRACT": [_Rule(rf"{_FIRST}\w+ FROM")],
    "TIMESTAMPADD TIMESTAMPDIFF": [
        # These units give a BIGINT.
        _Rule(rf"{_FIRST}\w*(?:NANO|FRAC_|MICRO)SECONDS? ,", "UNIT , 0X ,"),
        _Rule(rf"{_FIRST}\w+ ,"),
    ],
    "FLOOR CEIL CEILING": [_Rule(r"TO \w+(?= $)")],
    "TRIM": [_Rule(f"{_FIRST}(?:BOTH|LEADING|TRAILING)(?: FROM)?"), _Rule("FROM", ",")],
    "SUBSTRING OVERLAY POSITION": [_Rule("FROM|FOR|PLACING", ",")],
    "JSON_EXISTS JSON_VALUE JSON_QUERY": [
        _Rule(r"(?:TRUE|FALSE|UNKNOWN|NULL|ERROR|EMPTY ARRAY|EMPTY OBJECT) ON (?:EMPTY|ERROR)"),
        _Rule(r"(?:WITHOUT|WITH(?: CONDITIONAL| UNCONDITIONAL)?)(?: ARRAY)? WRAPPER"),
        _Rule(r"(?<=' )RETURNING(?: (?!DEFAULT )\S+)+", ", 0X"),
        _Rule("DEFAULT", ","),
        _Rule("ON (?:EMPTY|ERROR)"),
    ],
    "JSON_OBJECT JSON_OBJECTAGG": [
        _Rule(rf"(?:{_FIRST}|(?<=, ))KEY(?! VALUE | [.:] )"),
        _Rule("VALUE|:", ","),
        _Rule(f"{_ON_NULL}|{_FORMAT}"),
    ],
    "JSON_ARRAY JSON_ARRAYAGG": [_Rule(f"{_ON_NULL}|{_FORMAT}")],
    "TUMBLE HOP CUMULATE SESSION": [
        _Rule(rf"TABLE ({_NAME})", r"@TABLE ( \1 )"),
        _Rule("PARTITION BY", ","),
    ],
    "MATCH_RECOGNIZE": [
        _Rule("ONE ROW PER MATCH"),
        _Rule(rf"AFTER MATCH SKIP (?:PAST LAST ROW|TO NEXT ROW|TO (?:FIRST |LAST )?{_NAME})"),
        _Rule(
            rf"PATTERN ({_GROUP})(?: WITHIN INTERVAL ' {_QUALIFIER})? DEFINE",
            r"@DEFINE PATTERN AS \1 ,",
        ),
        _Rule(rf"(?:RUNNING|FINAL)(?= (?:FIRST|LAST|COUNT|SUM|AVG|MIN|MAX) \(| {_NAME} \.)"),
        _Rule("MEASURES", "@MEASURES"),
    ],
    # Functions of other dialects, in which a unit would pass for a column.
    "DATEADD DATEDIFF DATEPART DATE_ADD DATE_DIFF DATE_PART DATE_SUB DATE_TRUNC DATETIME_DIFF "
    "DATETIME_TRUNC TIME_DIFF TIME_TRUNC TIMESTAMP_DIFF TIMESTAMP_TRUNC": [
        _Rule(rf"(?:{_FIRST}|(?<=, )){_UNIT}(?= ,| $)", "?")
    ],
    # These take the name of a character set, or of a model.
    "CONVERT": [_Rule(",", "?")],
    "ML_PREDICT ML_EVALUATE": [_Rule(f"{_FIRST}{_NAME}", "?")],
}
_ARGUMENTS = {word: rules for words, rules in _CALLS.items() for word in words.split()}

# Rules for any text that holds one of these words, in this order. `=` is any comparison.
_PHRASES = [
    (frozenset(words.split()), rule)
    for words, rule in [
        ("'", _Rule("'(?: ')*(?: UESCAPE ')?", "'")),
        ("=>", _Rule(f"{_NAME} =>")),
        ("INTERVAL", _Rule(f"INTERVAL (?:[-+] )?(?:'|{_NUMBER}) {_QUALIFIER}", "0I")),
        ("INTERVAL", _Rule(rf"INTERVAL ({_NAME}(?: \. {_NAME})*|{_GROUP}) {_QUALIFIER}", _UNTYPED)),
        (_UNITS, _Rule(rf"{_AFTER_NO_NAME}({_GROUP}) {_QUALIFIER}", _UNTYPED)),
        ("DATE TIME TIMESTAMP", _Rule("(?:DATE|TIME|TIMESTAMP(?: WITH LOCAL TIME ZONE)?) '", "0X")),
        ("ARRAY MAP MULTISET", _Rule(r"(ARRAY|MAP|MULTISET) \[(\d+)", r"\1 (\2")),
        ("IS", _Rule("IS (?:NOT )?DISTINCT FROM", "=")),
        ("JSON", _Rule("IS (?:NOT )?JSON(?: VALUE| OBJECT| ARRAY| SCALAR)?", "= 0")),
        ("IS", _Rule("IS (?:NOT )?(?:NULL|TRUE|FALSE|UNKNOWN|EMPTY|A SET)", "= 0")),
        ("ROWS RANGE", _Rule(f"(?:ROWS|RANGE) (?:BETWEEN {_BOUND} AND )?{_BOUND}(?= $)")),
        ("NOT", _Rule("NOT(?= (?:IN|LIKE|BETWEEN|SIMILAR TO) )")),
        ("BETWEEN SIMILAR", _Rule("BETWEEN A?SYMMETRIC|SIMILAR TO", "=")),
        ("ANY SOME ALL", _Rule(f"(?<=[=<>] )(?:ANY|SOME|ALL)(?= {_GROUP})")),
        ("JOIN", _Rule("(?:INNER|(?:LEFT|RIGHT|FULL)(?: OUTER)?) JOIN", "JOIN")),
        ("CROSS", _Rule("CROSS JOIN", ",")),
        ("NATURAL", _Rule("NATURAL JOIN", "NATURAL @JOIN")),
        (".", _Rule(rf"(?<!\. ){_NAME}(?: \. {_NAME})? \.(?= {_NAME} \()")),
        (".", _Rule(rf"\.(?= {_NAME} \()", "?")),
        ("OVER", _Rule(r"OVER \S+ OVER", "?")),
        ("FILTER", _Rule(rf"({_GROUP}) FILTER(?= {_GROUP})", r"\1 @FILTER")),
        ("NULLS", _Rule("(?:IGNORE|RESPECT) NULLS|NULLS (?:FIRST|LAST)")),
        ("LIMIT", _Rule(f"LIMIT (?:{_NUMBER}|ALL)")),
        ("OFFSET", _Rule(f"OFFSET {_NUMBER}(?: ROWS?)?")),
        ("FETCH", _Rule(f"FETCH (?:FIRST|NEXT)(?: {_NUMBER})? ROWS? ONLY")),
        ("GROUPING", _Rule("GROUPING SETS", "F")),
        ("GROUP", _Rule("GROUP BY", "@GROUP_BY")),
        ("ORDER", _Rule("ORDER BY", "@ORDER_BY")),
        ("PARTITION", _Rule("PARTITION BY", "@PARTITION_BY")),
        ("SYSTEM_TIME", _Rule("FOR SYSTEM_TIME AS OF", "@FOR @SYSTEM_TIME")),
        ("ORDINALITY", _Rule("WITH ORDINALITY", "WITH @ORDINALITY")),
        ("WITH", _Rule("(?<!^ )WITH(?! @ORDINALITY)", "?")),
        ("TABLE", _Rule(rf"(?:LATERAL )?TABLE(?= {_GROUP})", "LATERAL @TABLE")),
        ("TABLE", _Rule(rf"TABLE(?= {_NAME})", "SELECT * FROM")),
        ("VALUES", _Rule("VALUES", "SELECT * FROM VALUES")),
        ("UNNEST", _Rule("LATERAL(?= UNNEST )")),
    ]
]
_PHRASE_WORDS = frozenset().union(*(words for words, _ in _PHRASES))
# ASC and DESC are names too, except after a sort key.
_DIRECTION = _Rule("(?<!@ORDER_BY )(?<!, )(?:ASC|DESC)(?= , | $| @)")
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
    for rule in _ARGUMENTS.get(heads[-1], ()):
        text = _apply(rule, text)
    return _expand(_rewrite_phrases(_QUANTIFIER.sub("", text)), done)


def _rewrite_phrases(text: str) -> str:
    if present := _PHRASE_WORDS.intersection(text.upper().split()):
        for words, rule in _PHRASES:
            if not words.isdisjoint(present):
                text = _apply(rule, text)
    before, order, after = text.partition(" @ORDER_BY")
    return before + _apply(_DIRECTION, order + after) if order else text


def _apply(rule: _Rule, text: str) -> str:
    """Each word has a space on both sides, so a match is always of whole words."""
    # Compiled on first use, since most projects need few of the rules.
    pattern = f"(?i) (?:{rule.pattern})(?= )"
    return re.sub(pattern, rule.replacement and f" {rule.replacement}", text)


def _expand(text: str, done: list[str]) -> str:
    return _INNER.sub(lambda inner: f"{inner[1]} {done[int(inner[2])]} {_CLOSERS[inner[1]]}", text)
