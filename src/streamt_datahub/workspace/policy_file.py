"""Reads one streamt-review.yml. Any slip is an error, since it could let a change through."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import get_args

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.errors import error_at
from streamt_datahub.base.text import did_you_mean, intended_key
from streamt_datahub.connect.connectors import PLATFORMS
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.documents.fields import Fields, root_fields, shape_problem
from streamt_datahub.documents.yaml_reader import Node, read_yaml
from streamt_datahub.workspace.policy import Accepted, Forbidden, PlaceKind, Policy

_KEYS = "accept", "ignore", "forbid"
_PLACE_KINDS: tuple[PlaceKind, ...] = get_args(PlaceKind)
_ID = re.compile(r"[^/\s]+(/[^/\s]+){2,4}")
# The warnings of a build have codes such as W000_WARNING, and are no rules.
_CODE_OF_A_BUILD = re.compile(r"W\d{3}_[A-Z_]+")


def read_policy_file(path: Path, file: str, can_be_ignored: Mapping[str, bool]) -> Policy:
    """`file` is the path to show, and `can_be_ignored` has the code of every rule."""
    budget = Budget()
    root = read_yaml(read_utf8(path, file, "config", budget, "it"), file, "config", budget, _KEYS)
    if root.value is not None and type(root.value) is not dict:
        problem = shape_problem("the file", root, "a mapping that starts 'accept:'")
        raise error_at("config", problem, root.place(file))
    top = root_fields(root, file, "config", [])
    # As in a project, a key that starts with x- may hold anchors.
    members = {key: node for key, node in top.members.items() if not key.startswith("x-")}
    top = replace(top, members=members, location="config")
    _refuse_other_keys(top, _KEYS)
    ignored = top.get("ignore", list, "a list of rules, such as [dropped-column]") or ()
    return Policy(
        tuple(_accepted(each, can_be_ignored) for each in top.entries("accept", "id: ...")),
        frozenset(_ignored(each, file, can_be_ignored) for each in ignored),
        tuple(map(_forbidden, top.entries("forbid", "{class: sensitive, platform: s3}"))),
        file,
    )


def _refuse_other_keys(fields: Fields, known: tuple[str, ...]) -> None:
    """Refuse an unknown key without quoting it, since it may be a pasted secret."""
    for key in fields.members.keys() - known:
        fields.refuse_misspelling(key, known)
    for key in fields.members:
        if key not in known:
            hint = did_you_mean(key, known) or f"; the keys here are {', '.join(known)}"
            raise fields.error(key, f"a key is not known{hint}")


def _accepted(entry: Fields, rules: Mapping[str, bool]) -> Accepted:
    _refuse_other_keys(entry, ("id", "reason"))
    finding_id = entry.name("id").strip()
    if not _ID.fullmatch(finding_id):
        problem = "id must be that of one finding, as a failing report prints it at its end"
        raise entry.error("id", problem)
    code = finding_id.partition("/")[0]
    if code not in rules and not _CODE_OF_A_BUILD.fullmatch(code):
        raise entry.error("id", f"the id does not start with a rule{did_you_mean(code, rules)}")
    if not (reason := " ".join((entry.text("reason") or "").split())):
        raise entry.error("reason", "the entry has no reason; say why the finding is acceptable")
    return Accepted(finding_id, reason, entry.place_of("id"))


def _ignored(node: Node, file: str, can_be_ignored: Mapping[str, bool]) -> str:
    code = node.value
    if type(code) is not str:
        problem = shape_problem("each entry of ignore", node, "the code of a rule")
    elif code not in can_be_ignored:
        problem = f"ignore lists something that is no rule{did_you_mean(code, can_be_ignored)}"
    elif not can_be_ignored[code]:
        problem = f"the rule {code} cannot be ignored; fix or accept each of its findings"
    else:
        return code
    raise error_at("config/ignore", problem, node.place(file))


def _forbidden(entry: Fields) -> Forbidden:
    _refuse_other_keys(entry, ("class", *_PLACE_KINDS))
    level = entry.choice("class", CLASSIFICATIONS)
    if level is None:
        raise entry.error("class", "the entry has no class")
    kinds = [each for each in _PLACE_KINDS if each in entry.members]
    if len(kinds) != 1:
        problem = f"the entry must have exactly one of {', '.join(_PLACE_KINDS)}"
        raise entry.error("class", f"{problem}; write an entry for each place")
    name = entry.name(kinds[0])
    is_other_platform = kinds[0] == "platform" and name not in PLATFORMS
    if is_other_platform and (meant := intended_key(name, ("kafka", *PLATFORMS))) not in (
        None,
        name,
    ):
        raise entry.error("platform", f"the platform looks misspelt; did you mean '{meant}'?")
    return Forbidden(level, kinds[0], name, entry.place)
