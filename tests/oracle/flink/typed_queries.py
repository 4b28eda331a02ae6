"""Random queries whose outputs have many types, from literals and from columns of each type."""

import random
import re

TABLES = {
    "w": {
        "ti": "TINYINT", "si": "SMALLINT", "i": "INT", "bi": "BIGINT", "f": "FLOAT", "d": "DOUBLE",
        "d1": "DECIMAL(10, 2)", "d2": "NUMERIC(5,4)", "d3": "DECIMAL(38, 18)", "d4": "DECIMAL",
        "s": "STRING", "v5": "VARCHAR(5)", "v9": "varchar(9)", "c3": "CHAR(3)", "b": "BOOLEAN",
        "ts": "TIMESTAMP(3)", "t0": "TIMESTAMP(0)", "t6": "TIMESTAMP", "ltz": "TIMESTAMP_LTZ(3)",
        "dt": "DATE", "tm": "TIME", "bin": "BYTES", "pt": "PROCTIME", "nn": "INT NOT NULL",
        "r": "ROW<x SMALLINT NOT NULL, y VARCHAR(4)>", "r2": "ROW<p BIGINT, q STRING>",
        "arr": "ARRAY<BIGINT>", "m": "MAP<STRING, DECIMAL(7, 3)>",
    }
}  # fmt: skip
# A letter in braces is an operand: i an integer, n any number, s a string, t a timestamp, c a
# condition and o any other value. All the X of one form are one of n, s and t.
_PLAIN = {
    "i": "ti si i bi nn r.x arr[1] 1 0 100 2147483648 -7",
    "n": "f d d1 d2 d3 d4 d1 m['k'] 1.5 0.05 100.0 .5 1e3 {i} {i} {i} {i} {i} {i}",
    "s": "s s v5 v9 c3 r.y 'a' 'abc' '' 'it''s'",
    "t": "ts ts t0 t6 ltz pt",
    "c": "b TRUE",
    "o": "r r2 arr m dt tm bin x'0A' CURRENT_DATE CURRENT_TIME LOCALTIME",
}
_FORMS = {
    "i": """({i} + {i}); ({i} * {i}); ({i} / {i}); ({i} % {i}); MOD({i}, {i}); -({i}); ABS({i});
        CHAR_LENGTH({s}); POSITION({s} IN {s}); LOCATE({s}, {s}); INSTR({s}, {s}); ASCII({s});
        CARDINALITY(arr); HASH_CODE({s}); UNIX_TIMESTAMP(); EXTRACT(YEAR FROM {t}); HOUR({t});
        DAYOFWEEK(dt); TIMESTAMPDIFF(SECOND, ts, t6); CAST({n} AS INTEGER); ELEMENT(arr);
        TRY_CAST({s} AS SMALLINT); JSON_VALUE({s}, '$.a' RETURNING INT); COALESCE({i}, {i})""",
    "n": """({n} + {n}); ({n} - {n}); ({n} * {n}); ({n} / {n}); -({n}); +({n}); ABS({n}); SIGN({n});
        ROUND({n}); ROUND({n}, 1); ROUND({n}, 6); ROUND({n}, -1); ROUND({n}, i); FLOOR({n});
        CEIL({n}); TRUNCATE({n}, 1); POWER({n}, {n}); SQRT({n}); LN({n}); EXP({n}); RAND(); PI;
        MOD(d1, {i}); CAST({n} AS DECIMAL); CAST({s} AS DEC(9, 3)); CAST({n} AS FLOAT);
        CAST({n} AS DOUBLE PRECISION); JSON_VALUE({s}, '$.a' RETURNING DOUBLE); {i}; {i}; {i}""",
    "s": """({s} || {s}); CONCAT({s}, {s}); CONCAT_WS(',', {s}, {s}); UPPER({s}); LOWER({s});
        INITCAP({s}); TRIM({s}); TRIM(LEADING 'a' FROM {s}); LTRIM({s}); RTRIM({s}); BTRIM({s});
        SUBSTRING({s}, 1, 2); SUBSTRING({s} FROM 2); SUBSTR({s}, 1); LEFT({s}, 1); RIGHT({s}, 1);
        REPLACE({s}, 'a', {s}); REGEXP_REPLACE({s}, 'a', 'b'); REGEXP_EXTRACT({s}, 'a', 0);
        SPLIT_INDEX({s}, ',', 0); LPAD({s}, 3, 'a'); REVERSE({s}); REPEAT({s}, 2); MD5({s});
        SHA1({s}); SHA256({s}); SHA2({s}, 256); UUID(); TO_BASE64({s}); HEX({i}); CHR({i});
        DATE_FORMAT({t}, 'y'); FROM_UNIXTIME(bi); JSON_VALUE({s}, '$.a'); JSON_QUERY({s}, '$.a');
        JSON_OBJECT('a' VALUE {n}); OVERLAY({s} PLACING 'a' FROM 1); CAST({n} AS VARCHAR);
        CAST({s} AS CHAR); CAST({t} AS VARCHAR(7)); CAST({c} AS STRING)""",
    "t": """CURRENT_TIMESTAMP; NOW(); LOCALTIMESTAMP; PROCTIME(); TO_TIMESTAMP({s});
        TO_TIMESTAMP_LTZ(bi, 3); TO_TIMESTAMP_LTZ(bi, 6); TO_TIMESTAMP_LTZ(bi, 0);
        ({t} + INTERVAL '1' DAY); ({t} - INTERVAL '1.5' SECOND); TIMESTAMPADD(HOUR, 1, {t});
        TIMESTAMPADD(HOUR, 1, dt); FLOOR({t} TO HOUR); CAST({t} AS TIMESTAMP);
        CAST({t} AS TIMESTAMP(1) WITH LOCAL TIME ZONE); CAST(dt AS TIMESTAMP_LTZ);
        TIMESTAMP '2020-01-01 10:00:00'; TIMESTAMP '2020-01-01 10:00:00.12'""",
    "c": """(X > X); (X = X); (X BETWEEN X AND X); (X IN (X, X)); (X IS NULL); ({s} LIKE {s});
        (NOT {c}); ({c} AND {c}); ({c} IS TRUE); REGEXP({s}, 'a'); JSON_EXISTS({s}, '$.a');
        ({s} IS JSON); ARRAY_CONTAINS(arr, bi); CAST({s} AS BOOLEAN)""",
    "o": """ARRAY[X, X]; MAP[{s}, X]; ROW(0 + {n}, '' || {s}); COALESCE(r, r2); SPLIT({s}, ',');
        CASE WHEN {c} THEN r2 ELSE r END; CAST(r AS ROW<u INT, v STRING>); MAP_KEYS(m);
        CAST(NULL AS INT ARRAY); CAST({t} AS DATE); CAST({t} AS TIME(6)); TO_DATE({s});
        CAST({s} AS VARBINARY); (dt + INTERVAL '1' HOUR); DATE '2020-01-01'; TIME '10:00:00.12';
        STR_TO_MAP({s}); INTERVAL '1' DAY; (SELECT MAX(X) FROM w)""",
}
_CHOICES = """CASE WHEN {c} THEN X ELSE X END; CASE WHEN {c} THEN X END; COALESCE(X, X);
    CASE {i} WHEN 1 THEN X WHEN 2 THEN NULL ELSE X END; IF({c}, X, X); IFNULL(X, X); NULLIF(X, X);
    GREATEST(X, X); LEAST(X, X)"""
_AGGREGATES = """COUNT(*); COUNT(X); SUM({n}); SUM({n}); AVG({n}); AVG({n}); MIN(X); MAX(X);
    FIRST_VALUE(X); LAST_VALUE(X); LISTAGG({s}); COLLECT(X); ARRAY_AGG(X); STDDEV_POP({n})"""
_RANKS = "ROW_NUMBER(); RANK(); DENSE_RANK(); LAG(X); LEAD(X, 1); LAG({n}, 1, {n})"
_HOUR = "INTERVAL '1' HOUR"


def models(seed):
    """One model, in the form of queries.models."""
    pick = random.Random(seed).choice

    def one_of(forms, depth, same=None):
        same = same or pick("nnst")
        form = re.sub(r"\bX\b", f"{{{same}}}", pick(forms.split(";")).strip())
        return re.sub(r"\{(.)\}", lambda operand: expression(operand[1], depth), form)

    def expression(letter, depth):
        if not depth or not pick(range(4)):
            return one_of(_PLAIN[letter].replace(" ", ";"), 0)
        is_choice = letter in "nst" and not pick(range(4))
        return (
            one_of(_CHOICES, depth - 1, letter) if is_choice else one_of(_FORMS[letter], depth - 1)
        )

    def select(values, rest="FROM w"):
        return f"SELECT {', '.join(f'{each} AS o{n}' for n, each in enumerate(values))} {rest}"

    def scalars(letters, depths=(1, 1, 2)):
        return select(expression(letter, pick(depths)) for letter in letters)

    shape, time = (
        pick([*["scalars"] * 5, "set", "using", "group", "over", "window"]),
        pick(["ts", "pt"]),
    )
    totals = [one_of(_AGGREGATES, pick([0, 0, 1])) for _ in range(4)]
    letters = [pick("innnsstco"[: 7 if shape in ("set", "using") else 9]) for _ in range(6)]
    if shape == "scalars":
        sql = scalars(letters)
    elif shape == "set":
        operator = pick([" UNION ALL ", " UNION ", " EXCEPT ", " INTERSECT "])
        sql = operator.join(scalars(letters, [0, 0, 1]) for _ in range(pick([2, 2, 3])))
    elif shape == "using":
        left, right = scalars(letters[:2], [0]), scalars(letters[:2], [0])
        join = pick(["JOIN", "LEFT JOIN", "FULL JOIN"])
        sql = f"SELECT {pick(['*', 'o0, o1'])} FROM ({left}) p {join} ({right}) q USING (o0, o1)"
    elif shape == "group":
        bounds = ["START", "END", "ROWTIME" if time == "ts" else "PROCTIME"]
        values = [*totals, *(f"TUMBLE_{bound}({time}, {_HOUR})" for bound in bounds)]
        sql = select(values, f"FROM w GROUP BY TUMBLE({time}, {_HOUR})")
    elif shape == "over":
        sql = select(f"{each} OVER (ORDER BY ts)" for each in [*totals[:2], one_of(_RANKS, 0)])
    else:
        bounds = "window_start, window_end, window_time"
        source = f"TABLE(TUMBLE(TABLE w, DESCRIPTOR({time}), {_HOUR}))"
        sql = select([*totals, *bounds.split(", ")], f"FROM {source} GROUP BY {bounds}")
    return {"m1": (sql, ["w"], {})}
