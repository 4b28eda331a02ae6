"""Folders of projects to review, made from the few words that builds.py takes."""

import json
import re
import shutil

import yaml

from tests.review import builds
from tests.support import write


def source(name, columns="", **keys):
    """`columns` is as in SQL, `id INT, mail`, with ~ for a space, and a third word for a class."""
    return "sources", {"name": name, "topic": name, "columns": declared(columns), **keys}


def declared(columns):
    words = (
        [word.replace("~", " ") for word in each.split()] for each in columns.split(", ") if each
    )
    return [dict(zip(("name", "type", "classification"), each, strict=False)) for each in words]


def assertion(name, target, *columns):
    checks = [{"not_null": {"columns": list(columns)}}]
    return "tests", {"name": name, "model": target, "type": "sample", "assertions": checks}


def lay_out(folder, projects, **settings):
    """`projects` has each one's declarations by name, and `settings` its datahub.yml, if any."""
    for each in folder.glob("*") if folder.exists() else ():
        if each.name != ".git":
            shutil.rmtree(each)
    for name, declarations in projects.items():
        project = json.loads(builds.project_text(declarations)) | {"project": {"name": name}}
        files = {}
        if name in settings:
            files["datahub.yml"] = json.dumps(
                {"catalog_id": name, "fabric": "PROD"} | settings[name]
            )
        write(folder / name, yaml.safe_dump(project, allow_unicode=True, sort_keys=False), files)
    return folder.name


def diff(desk, old, new, *options, old_settings=None, new_settings=None):
    lay_out(desk.folder / "old", old, **(old_settings or {}))
    lay_out(desk.folder / "new", new, **(new_settings or old_settings or {}))
    return desk.envelope("diff", "old", "new", *(options or ("--fail-on", "breaking")))


def sentences(result):
    """Each break and flow as one line, without its project, owner and place."""
    text = re.sub(
        r"\n    -> .*|, at '[^']*'| of '[abc]'| \[owner: .*?\]", "", result["data"]["text"]
    )
    said = []
    for section in text.split("\n\n"):
        title, *lines = section.splitlines()
        if (kind := title.partition(" (")[0]) in ("Breaks", "May break", "Sensitive data"):
            for what, whom in re.findall(r"^  (\S.*)((?:\n    .*)*)", "\n".join(lines), re.M):
                readers = [f", and {each.strip()}" for each in whom.splitlines() if each]
                said += [f"{kind}: {what}{each}" for each in readers or [""]]
    return said


def found(result):
    """(reader, cause, columns) for each break, and for each possible one."""
    return tuple(
        sorted(
            (each["reader"]["name"], each["cause"], each["columns"]) for each in result["data"][key]
        )
        for key in ("breaks", "may_break")
    )
