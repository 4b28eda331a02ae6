"""Sources to query, the statements of streaming_statements.txt, and the gate's answer to each."""

import json
import re
from pathlib import Path

from streamt_datahub.columns.validation import FIRST_ARGUMENTS
from streamt_datahub.columns.vocabulary import FUNCTIONS
from tests.support import streamt


def _source(name, columns, event_time=None):
    listed = [
        {"name": each, "proctime": True} if kind == "PROCTIME" else {"name": each, "type": kind}
        for each, kind in columns.items()
    ]
    time = {"event_time": {"column": event_time}} if event_time else {}
    return {"name": name, "topic": name, "columns": listed, **time}


_SHARED = {"id": "BIGINT", "van": "STRING", "km": "INT", "ts": "TIMESTAMP(3)"}
_RIDES = {"fare": "DECIMAL(10, 2)", "paid": "BOOLEAN", "ended": "TIMESTAMP(3)", "pt": "PROCTIME"}
_VANS = {"depot": "STRING", "stops": "ARRAY<STRING>", "driver": "ROW<name STRING, age INT>"}
SOURCES = [
    _source("rides", _SHARED | _RIDES, "ts"),
    _source("tolls", _SHARED | {"toll": "INT", "payload": "STRING"}, "ts"),
    _source("vans", _SHARED | _VANS),
]
BASE = {
    "project": {"name": "p"},
    "udfs": [{"name": "my_function", "return_type": "INT"}],
    "sources": SOURCES,
    "models": [],
}
# A column of each family of types that validation.py tells apart.
_OF_FAMILY = {"text": "van", "a number": "km", "a condition": "paid", "a time": "ended"}


def project(models, base=BASE):
    """A project with these Flink models added, which are given by name."""
    added = [{"name": name, "materialized": "flink"} | each for name, each in models.items()]
    return base | {"models": [*base["models"], *added]}


def _statements():
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.startswith("== "):
            heading = line.removeprefix("== ")
        elif line and not line.startswith("#"):
            yield re.sub(r"\$(\w+)", r'{{ source("\1") }}', line), heading


def _first_arguments():
    """A call of each function whose first argument is judged, with each type that is refused."""
    for name, families in FIRST_ARGUMENTS.items():
        for column in (column for family, column in _OF_FAMILY.items() if family not in families):
            others = {"EXTRACT": "", "REPLACE": ", 'a', 'b'", "REGEXP_REPLACE": ", 'a', 'b'"}
            others |= dict.fromkeys(["LPAD", "RPAD"], ", 3, 'a'")
            others |= dict.fromkeys(["DATE_FORMAT", "REGEXP_EXTRACT"], ", 'a'")
            rest = (others | {"SPLIT_INDEX": ", 'a', 1"}).get(
                name, ", 1" * (FUNCTIONS[name].fewest - 1)
            )
            call = f"{name}({'HOUR FROM ' * (name == 'EXTRACT')}{column}{rest})"
            keys = f"{column}, TUMBLE(ts, INTERVAL '1' HOUR)"
            yield f'SELECT {call} AS x FROM {{{{ source("rides") }}}} GROUP BY {keys}', "wrong-type"


STATEMENTS = dict(_statements()) | dict(_first_arguments())


def gate(folder, models, base=BASE):
    """For each model that a change adds, the rules of its findings, with "may " before a doubt."""
    for side, added in {"old": {}, "new": models}.items():
        (folder / side).mkdir(parents=True)
        text = json.dumps(project(added, base), indent=1)
        (folder / side / "stream_project.yml").write_text(text, encoding="utf-8")
    outcome = streamt(folder, "-o", "json", "datahub", "diff", "old", "new")
    assert outcome.status != 2, outcome.stderr
    data = json.loads(outcome.stdout)["data"]
    found = {name: [] for name in models}
    for section, prefix in {"breaks": "", "unchecked": "", "may_break": "may "}.items():
        for each in data[section]:
            found[each["id"].split("/")[2]].append(prefix + each["cause"])
    return found
