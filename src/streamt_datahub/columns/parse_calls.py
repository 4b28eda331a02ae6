"""Parses calls of functions, several of which have a syntax of their own, and what follows them."""

from streamt_datahub.columns import syntax
from streamt_datahub.columns.parse_values import UNITS, ValueParser
from streamt_datahub.columns.syntax import UNSUPPORTED, Call, DeclinedError, Literal, Value
from streamt_datahub.columns.tokens import END, NUMBER, QUOTED, STRING, STRUCTURE, UNKNOWN, words
from streamt_datahub.columns.vocabulary import FUNCTIONS
from streamt_datahub.flink_types import parse

# The words that may stand between the arguments, in their order.
_SEPARATORS = {
    "SUBSTRING": ("FROM", "FOR"),
    "OVERLAY": ("PLACING", "FROM", "FOR"),
    "POSITION": ("IN", "FROM"),
}
_JSON_PATH_OPTIONS = words(
    """TRUE FALSE UNKNOWN NULL ERROR EMPTY ARRAY OBJECT ON WITH WITHOUT CONDITIONAL UNCONDITIONAL
    WRAPPER"""
)
_TIME_UNITS = UNITS | words(
    """MILLENNIUM CENTURY DECADE ISOYEAR EPOCH DOW DOY ISODOW DAYOFWEEK DAYOFYEAR MILLISECOND
    MICROSECOND NANOSECOND FRAC_SECOND"""
)
# TIMESTAMPDIFF gives a BIGINT in these units.
_FINE_UNITS = ("NANOSECOND", "MICROSECOND", "FRAC_SECOND")
# Words of types that Flink may know, and flink_types.py does not.
_RARE_TYPES = words(
    """RAW INTERVAL VARIANT BITMAP STRUCTURED NULL SET COLLATE FORMAT ZONE UUID LARGE NATIONAL
    NCHAR GEOMETRY"""
)
_ENDS_TYPE = (STRUCTURE - words("NOT NULL WITH INTERVAL")) | {END, UNKNOWN}


class CallParser(ValueParser):
    def function(self, name: str, at: int) -> Value:
        self.open()
        if name in ("CAST", "TRY_CAST"):
            cast = self._cast(at)
            self.close()
            return cast
        call = self._arguments(name, at)
        self.close()
        self._null_treatment()
        if self.key == "FILTER" and self.ahead() == "(":
            self.next()
            self.open()
            self.expect("WHERE")
            condition = self.expression()
            call = call._replace(words=(*call.words, "FILTER"), others=(*call.others, condition))
            self.close()
        if not self.take("OVER"):
            return call
        window = self.window() if self.key == "(" else syntax.Window(self.name())
        return syntax.Over(call, window, at)

    def _null_treatment(self) -> None:
        if not self.take("IGNORE", "NULLS"):
            self.take("RESPECT", "NULLS")

    def _arguments(self, name: str, at: int) -> Call:
        if name == "ROW":
            return Call("@ROW", self.listed(self.expression), at)
        if name in _SEPARATORS:
            return Call(name, self._separated(_SEPARATORS[name]), at)
        if name == "TRIM":
            return self._trim(at)
        if name in ("EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF"):
            return self._after_unit(name, at)
        if name in ("JSON_EXISTS", "JSON_VALUE", "JSON_QUERY"):
            return self._json_path(name, at)
        if name in ("JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY", "JSON_ARRAYAGG"):
            return self._json_constructor(name, at)
        # These take the name of a character set, or of a model.
        if name == "CONVERT" or (name in ("ML_PREDICT", "ML_EVALUATE") and self.key != STRING):
            raise DeclinedError(UNSUPPORTED)
        quantifier = self.take_any(("DISTINCT", "ALL"))
        said = [quantifier] if quantifier else []
        if self.key == ")" or self.take("*"):
            return Call(name, (), at, (*said, self.keys[self.position - 1]))
        arguments = self.listed(lambda: self._argument(name))
        self._null_treatment()
        if name in ("FLOOR", "CEIL", "CEILING") and self.take("TO"):
            said.append(self._time_unit())
        return Call(name, arguments, at, tuple(said), self._aggregate_order())

    def _aggregate_order(self) -> tuple[Value, ...]:
        keys = self.listed(self.sort_key) if self.take("ORDER", "BY") else ()
        return tuple(key.value for key in keys)

    def _argument(self, function: str) -> Value:
        self.argument_name()
        at = self.at
        if self.starts_query():
            return syntax.Subquery(self.query(), at)
        # In another dialect's DATEDIFF(day, a, b), the unit would pass for a column.
        is_foreign = function.startswith(("DATE", "TIME")) and function not in FUNCTIONS
        if is_foreign and self.key in UNITS and self.ahead() in (",", ")"):
            return Literal("other", self.next(), at)
        return self.expression()

    def argument_name(self) -> None:
        if self.ahead() == "=>":
            self.name()
            self.next()

    def _separated(self, separators: tuple[str, ...]) -> tuple[Value, ...]:
        arguments = [self.arithmetic()]
        for word in separators:
            if not (self.take(word) or (separators[0] == "FROM" and self.take(","))):
                break
            arguments.append(self.arithmetic())
        return tuple(arguments)

    def _trim(self, at: int) -> Call:
        side = self.take_any(("BOTH", "LEADING", "TRAILING"))
        arguments = [] if self.key == "FROM" else [self.expression()]
        if self.take("FROM"):
            arguments.append(self.expression())
        return Call("TRIM", tuple(arguments), at, (side or "BOTH",))

    def _time_unit(self) -> str:
        at = self.at
        if not (self.is_name() or self.key == STRING):
            self.fail()
        unit = self.next().upper().removeprefix("SQL_TSI_")
        if unit.removesuffix("S") not in _TIME_UNITS:
            self.refuse("a unit of time such as MINUTE is expected, without quotes", at)
        return unit

    def _after_unit(self, name: str, at: int) -> Call:
        unit = self._time_unit()
        self.expect("FROM" if name == "EXTRACT" else ",")
        arguments = [self.expression()]
        if name != "EXTRACT":
            self.expect(",")
            arguments.append(self.expression())
        if unit.startswith(_FINE_UNITS):
            arguments.append(Literal("other", unit, at))
        return Call(name, tuple(arguments), at, (unit,))

    def _json_path(self, name: str, at: int) -> Call:
        arguments = [self.expression()]
        self.expect(",")
        arguments.append(self.expression())
        if self.take("RETURNING"):
            ends = _JSON_PATH_OPTIONS - {"ARRAY"} | {"DEFAULT"}
            arguments.append(Literal("other", self._type_text(ends), at))
        said = []
        while self.key in _JSON_PATH_OPTIONS or self.key == "DEFAULT":
            said.append(self.next().upper())
            if said[-1] == "DEFAULT":
                arguments.append(self.expression())
        return Call(name, tuple(arguments), at, tuple(said))

    def _json_constructor(self, name: str, at: int) -> Call:
        arguments: list[Value] = []
        is_empty = self.key == ")" or self.ahead() == "ON"
        while not is_empty and (not arguments or self.take(",")):
            if "OBJECT" in name:
                if self.ahead() not in ("VALUE", ".", ":", ","):
                    self.take("KEY")
                arguments.append(self.expression())
                self.expect_any(("VALUE", ":", ","))
            arguments.append(self.expression())
            if self.take("FORMAT", "JSON") and self.take("ENCODING"):
                self.name()
        order = self._aggregate_order()
        if self.take_any(("NULL", "ABSENT")):
            self.expect("ON", "NULL")
        return Call(name, tuple(arguments), at, (), order)

    def _cast(self, at: int) -> syntax.Cast:
        value = self.expression()
        self.expect("AS")
        start, type_at = self.position, self.at
        text = self._type_text(frozenset())
        keys = self.keys[start : self.position]
        # Flink cuts a size that is too great, so only the type's shape is judged.
        sized = [
            "1" if key == NUMBER else "a" if key == QUOTED else key for key in keys if key != STRING
        ]
        if not parse(text) and _RARE_TYPES.isdisjoint(keys) and not parse(" ".join(sized)):
            self.refuse("a CAST names a type that Flink does not have", type_at)
        return syntax.Cast(value, text, at)

    def _type_text(self, ends: frozenset[str]) -> str:
        """The tokens of a type, up to the bracket that closes the call or to one of `ends`."""
        texts: list[str] = []
        depth = 0
        while not texts or depth or (self.key != ")" and self.key not in ends):
            if self.key in _ENDS_TYPE or (self.key == ")" and not depth):
                self.fail()
            key, text = self.key, self.next()
            depth += (key == "(") - (key == ")")
            if key == QUOTED:
                text = f"`{text.replace('`', '``')}`"
            texts.append("''" if key == STRING else text)
        return " ".join(texts)

    def window(self) -> syntax.Window:
        self.open()
        base = self.name() if self.is_name() and self.key not in ("ROWS", "RANGE") else None
        partition = self.listed(self.expression) if self.take("PARTITION", "BY") else ()
        order = self.listed(self.sort_key) if self.take("ORDER", "BY") else ()
        start = self.position
        if self.take_any(("ROWS", "RANGE")):
            if self.take("BETWEEN"):
                self._bound()
                self.expect("AND")
            self._bound()
        frame = tuple(text.upper() for text in self.texts[start : self.position])
        self.close()
        return syntax.Window(base, partition, order, frame)

    def _bound(self) -> None:
        if self.take("CURRENT", "ROW"):
            return
        at = self.at
        if not self.take("UNBOUNDED") and isinstance(self.arithmetic(), syntax.Name):
            self.refuse("a bound of a window is no constant", at)
        self.expect_any(("PRECEDING", "FOLLOWING"))
