"""Reads the free labels of a declaration: its owner, its cluster and its tags."""

from streamt_datahub.base.errors import error_at
from streamt_datahub.base.text import FLAW_WORDING, name_flaw
from streamt_datahub.documents.fields import Fields, shape_problem


def optional_label(fields: Fields, key: str) -> str | None:
    """A blank label is no label."""
    return fields.name(key) if (fields.text(key) or "").strip() else None


def read_tags(fields: Fields) -> tuple[str, ...]:
    if fields.holds_text("tags"):
        tag = optional_label(fields, "tags")
        return (tag,) if tag else ()
    tags = []
    for node in fields.get("tags", list) or ():
        if type(node.value) is not str:
            problem = shape_problem("each tag", node, "text")
        elif flaw := name_flaw(node.value):
            problem = f"a tag {FLAW_WORDING[flaw]}; correct or remove it"
        else:
            tags.append(node.value)
            continue
        raise error_at(fields.path("tags"), problem, node.place(fields.file))
    return tuple(tags)
