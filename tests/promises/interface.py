"""What a program can rely on, observed from outside as sets of facts that may only grow.

To record a release, run this file with the Python that has it installed. It adds to released.json.
"""

import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import streamt_datahub

STORED = Path(__file__).with_name("stored")
RELEASED = Path(__file__).with_name("released.json")
PAYMENTS = "corpus/valid/examples/payments"
PARCELS = "builds/valid/build-examples/parcel-delivery"
WAREHOUSE = "format-2/valid/format-2/neighbour-to-warehouse/project"

# Copies of the payments export, each with one text replaced throughout.
EDITS = {
    "a.json": ("", ""),
    "a.txt": ("\n", "\r\n"),
    "malformed.json": ("]\n", ""),
    "keys.json": ('"changeType"', '"change"'),
    "value.json": ('"flink"', "1"),
    "urn.json": ("checkout.charges", "checkout,charges"),
    "fabric.json": ('"env": "PROD"', '"env": "DEV"'),
    "flow.json": (
        '"flowUrn": "urn:li:dataFlow:(streamt,',
        '"flowUrn": "urn:li:dataFlow:(streamt,x',
    ),
    "instance.json": ("kafka,main)", "kafka,other)"),
    "name.json": ('"name": "refunds"', '"name": "charges"'),
    "repeated.json": ("checkout.refunds", "checkout.charges"),
    "order.json": ("checkout.charges", "zzz.charges"),
    "sink.json": ('"flink"', '"connect"'),
    "long.json": ("checkout.charges", "checkout.c" + "\u6ce8" * 60),
    "case.json": ("checkout.charges", "checkout.Charges"),
    "described.json": ("Every attempt", "Each attempt"),
    "dev.json": ("PROD", "DEV"),
    "elsewhere.json": (".v1", ".v9"),
}
_EXPORT = "streamt docs datahub --catalog-id payments --fabric PROD"
_TRANSPORTS = "--kafka-platform-instance main --gateway-platform-id g --gateway-platform-instance e"
_CHECK = "streamt --output json datahub check"
_INIT = (
    "streamt datahub init --catalog-id a --fabric PROD -p corpus/valid/macros/local-macro/project"
)
_BUILD = f"streamt datahub build -p {PARCELS}/project -o json"
_RUN = "streamt-conformance run --corpus corpus --json-report report.json"
_HELP = [
    "",
    " docs datahub",
    *(f" datahub {name}" for name in ("check", "diff", "select", "graph")),
    *(f" datahub {name}" for name in ("init", "build", "retire", "impact", "publish")),
]
COMMANDS = [
    *(f"streamt{words} --help" for words in _HELP),
    *(f"streamt-conformance{words} --help" for words in ("", " run", " lint")),
    "streamt --version",
    f"{_EXPORT} {_TRANSPORTS} -p {PAYMENTS}/project --output-file new.json -o json",
    f"{_EXPORT} --project-dir corpus/valid/files/dbt-version-key/project --output json -v",
    f"{_EXPORT} -p corpus/valid/environments/selected-by-variable/project -e none -o json",
    f"{_EXPORT} --unknown",
    "streamt -q -v docs datahub",
    f"{_CHECK} a.json",
    f"{_CHECK} a.txt --strict",
    f"{_CHECK} jobs-only.json",
    f"{_CHECK} jobs-only.json --subset",
    f"{_CHECK} a.json case.json described.json long.json",
    f"{_CHECK} envelope.json object.json missing-aspect.json",
    *(f"{_CHECK} {name}.json" for name in ("malformed", "keys", "value", "urn", "fabric", "flow")),
    *(f"{_CHECK} {name}.json" for name in ("instance", "name", "repeated", "order", "sink")),
    f"{_CHECK} a.json dev.json elsewhere.json --against kafka-dump.json",
    f"{_CHECK} a.json --against object.json",
    f"{_CHECK} absent.json",
    "streamt datahub diff a.json a.json",
    "streamt datahub diff a.json described.json --fail-on change -o json",
    "streamt datahub diff a.json described.json --fail-on removal --format markdown",
    "streamt datahub diff a.json case.json --fail-on removal -o json",
    "streamt datahub diff a.json dev.json -o json",
    "streamt datahub diff a.json keys.json -o json",
    "streamt datahub select a.json --jobs-only --output-file new.json -o json",
    "streamt datahub select a.json --skip-inputs --output-file corpus -o json",
    "streamt datahub select a.json",
    "streamt datahub graph a.json --format dot --focus charges --depth 1 -o json",
    "streamt datahub graph a.json --focus nobody -o json",
    "streamt datahub graph malformed.json -o json",
    f"{_RUN} valid/fabrics/prod --level contract --jobs 1 --timeout 120",
    f"{_RUN} valid/fabrics/prod --level reader --expected-failures expected-failures.txt",
    f"{_RUN} invalid --command 'PYTHON --version' --fail-fast --junit-report report.xml",
    "streamt-conformance run --corpus corpus valid/absent",
    "streamt-conformance lint --corpus absent",
    "streamt-conformance schema case",
    "streamt-conformance extract corpus",
    f"{_INIT} -o json",
    f"{_BUILD} -e staging --config {PARCELS}/project/datahub.yml --output-file new.json",
    f"{_BUILD} -e prod --output-file build.json --check",
    f"{_CHECK} build.json reader.json --against kafka-dump.json",
    "streamt datahub diff build.json none.json reader.json --fail-on breaking -o json",
    "streamt datahub diff build.json reader.json --fail-on breaking -o json",
    "streamt datahub retire build.json none.json -o json",
    "streamt datahub retire build.json none.json --force -o json",
    "streamt datahub impact build.json reader.json --of scans --column depot -o json",
    "streamt datahub impact build.json --of nobody --format markdown",
    "streamt datahub graph build.json reader.json --focus scans --column depot -o json",
    "streamt-datahub --version",
    f"streamt-datahub check {WAREHOUSE} -o json",
    f"streamt-datahub diff {WAREHOUSE} changed --fail-on breaking --fail-on sensitive -o json",
    f"streamt-datahub diff {WAREHOUSE} {WAREHOUSE} --format html --output-file page.html",
    "streamt-datahub diff --base absent published -o json",
    f"streamt-datahub impact {WAREHOUSE} --classified -o json",
    "streamt-datahub impact published --of clean --column id --upstream -o json",
    "streamt-datahub graph published --format html --output-file page.html -o json",
    "streamt-datahub publish published --server nowhere -o json",
    "streamt-datahub publish published --check --dry-run",
]


def lay_out(folder):
    """Fill an empty folder with the files that the commands name."""
    shutil.copytree(STORED, folder, dirs_exist_ok=True)
    export = (STORED / PAYMENTS / "expected.json").read_bytes().decode()
    files = {name: export.replace(*edit) for name, edit in EDITS.items()}
    files["object.json"], files["none.json"] = "{}", "[]"
    files["build.json"] = (STORED / PARCELS / "expected.json").read_bytes().decode()
    # A plain export that reads a topic of that build.
    reader = export.replace("PROD", "STG").replace("checkout.charges", "parcels.scans")
    files["reader.json"] = re.sub(r"\bmain\b", "eu-staging", reader)
    files["missing-aspect.json"] = json.dumps(json.loads(export)[:-1])
    envelope = {"status": "ok", "command": "docs datahub", "data": {"proposals": []}}
    files["envelope.json"] = json.dumps(envelope | {"errors": [], "warnings": []})
    # A change with a break and a new flow.
    shutil.copytree(STORED / WAREHOUSE, folder / "changed")
    shop = (STORED / WAREHOUSE / "shop/stream_project.yml").read_bytes().decode()
    files["changed/shop/stream_project.yml"] = shop.replace("email", "mail")
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def run(command, folder):
    python = shlex.quote(sys.executable)
    script, *words = (word.replace("PYTHON", python) for word in shlex.split(command))
    program = Path(sysconfig.get_path("scripts"), script)
    return subprocess.run([program, *words], cwd=folder, capture_output=True, check=False)


def command_facts(command, folder):
    done = run(command, folder)
    facts = {f"exit status {done.returncode}"}
    if command.endswith("--help"):
        options = re.findall(r"(?m)^  ((?:-\w, )?--[\w-]+)", done.stdout.decode())
        facts |= {f"flag {flag}" for names in options for flag in names.split(", ")}
    elif "--json-report" in command:
        facts |= set(_json_facts("$", json.loads((folder / "report.json").read_bytes())))
    elif re.search("(-o|--output) json", command):
        facts |= set(_json_facts("$", json.loads(done.stdout)))
    return facts


def _json_facts(path, value):
    """Each key with the type of its value, and the values that programs branch on."""
    key = path.rpartition(".")[2]
    if isinstance(value, dict):
        for name, member in value.items():
            # The proposals are the file itself, which is compared as bytes.
            is_file = (path, name) == ("$.data", "proposals")
            yield from _json_facts(f"{path}.{name}", member[:0] if is_file else member)
    elif isinstance(value, list):
        yield f"{path}: list"
        for item in value:
            yield from _json_facts(f"{path}[]", item)
    elif key in ("code", "status", "command", "level", "kind", "type", "field", "option", "reason"):
        yield f"{path} = {value}"
    else:
        yield f"{path}: {type(value).__name__}"


def python_facts():
    facts = set()
    for name in streamt_datahub.__all__:
        facts.add(name)
        parameters = inspect.signature(getattr(streamt_datahub, name)).parameters.values()
        for position, parameter in enumerate(parameters):
            # `_places` and `places` carry file names for --verbose, and were never documented.
            if parameter.name.lstrip("_") == "places":
                continue
            facts.add(f"{name} takes {parameter.name}")
            if parameter.kind is not parameter.KEYWORD_ONLY:
                facts.add(f"{name} takes {parameter.name} at position {position}")
            if parameter.default is not parameter.empty:
                facts.add(f"{name} takes {parameter.name}, by default {parameter.default!r}")
    return facts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(Path(scratch))
        observed = {command: command_facts(command, Path(scratch)) for command in COMMANDS}
    known = json.loads(RELEASED.read_bytes()) if RELEASED.exists() else {}
    for subject, facts in ({"python": python_facts()} | observed).items():
        known[subject] = sorted(facts.union(known.get(subject, [])))
    RELEASED.write_bytes(json.dumps(known, indent=1).encode() + b"\n")
