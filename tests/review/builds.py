"""Builds to review, made by the real builder from a few words each."""

import json
import tempfile
from pathlib import Path

from streamt_datahub import build, export
from tests.support import write

SETTINGS = {"fabric": "PROD", "owners": {"default": "group"}, "platforms": {"postgres": {}}}


def source(name, columns="", **keys):
    declared = [{"name": each, "type": "STRING"} for each in columns.split()]
    return "sources", {"name": name, "topic": name, "columns": declared, **keys}


def model(name, sql=None, **keys):
    """In the SQL, <a> is the source or the model a."""
    return "models", {"name": name, "materialized": "flink" if sql else "topic", "sql": sql, **keys}


def sink(name, *inputs, connector="jdbc-sink", **keys):
    """Writes the table db.public.<topic> for each input."""
    config = {"connector": connector, "config": {"connection.url": "jdbc:postgresql://h/db"}}
    sql = "SELECT * FROM " + ", ".join(f"<{each}>" for each in inputs)
    return model(name, sql, materialized="sink", sink=config, **keys)


def exposure(name, *inputs, type="dashboard", produces=(), **keys):
    return "exposures", {
        "name": name,
        "type": type,
        "consumes": inputs,
        "produces": produces,
        **keys,
    }


def built(catalog, *declarations, **settings):
    with tempfile.TemporaryDirectory() as folder:
        config = json.dumps({"catalog_id": catalog, **SETTINGS, **settings})
        return build(
            write(Path(folder), project_text(declarations), {"datahub.yml": config})
        ).proposals


def format_1(name):
    """A stored build of format 1, as release 0.2.0 wrote it."""
    return json.loads((Path(__file__).parent / "format_1" / f"{name}.json").read_bytes())


def plain(catalog, *declarations, **options):
    with tempfile.TemporaryDirectory() as folder:
        project = write(Path(folder), project_text(declarations))
        return export(project, **{"catalog_id": catalog, "fabric": "PROD", **options}).proposals


def table_urn(name, fabric="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:postgres,{name},{fabric})"


def project_text(declarations):
    sources = {keys["name"] for section, keys in declarations if section == "sources"}

    def call(name):
        return "source" if name in sources else "ref"

    gateway = {"gateway": {"admin_url": "http://g", "proxy_bootstrap": "g:1"}}
    project = {"project": {"name": "p"}, "runtime": {"conduktor": gateway}}
    for section, keys in declarations:
        entry = {key: value for key, value in keys.items() if value}
        if "sql" in entry:
            for name in (each["name"] for _, each in declarations):
                entry["sql"] = entry["sql"].replace(
                    f"<{name}>", f'{{{{ {call(name)}("{name}") }}}}'
                )
        for key in {"consumes", "produces"} & entry.keys():
            entry[key] = [{call(name): name} for name in entry[key]]
        project.setdefault(section, []).append(entry)
    return json.dumps(project, ensure_ascii=False)
