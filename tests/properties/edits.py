"""Seeded edits of a folder of projects. They share no code with the product.

Each takes a random generator and a file, rewrites the file, and says what it did. It gives None,
and writes nothing, if the file has nothing that it could edit.
"""

import json
import re
from contextlib import suppress

import yaml
from yaml import MappingNode, ScalarNode, SequenceNode

SECTIONS = ("sources", "models", "exposures", "tests")
_INSISTED_ON = (
    *("project", "sources", "models", "name", "topic", "type", "sql", "materialized", "from"),
    *("source", "ref", "catalog_id", "fabric", "sink", "connector"),
)
_TEXT = "tag:yaml.org,2002:str"
_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_IN_SQL = re.compile(
    r"(?P<comment>(?:--|//)[^\r\n]*|/\*.*?(?:\*/|\Z)|\{#.*?#\})|(?P<tag>\{\{.*?\}\}|\{%.*?%\})"
    r"|(?P<quoted>'[^']*'|`[^`]*`|\"[^\"]*\")|(?P<word>\w+)|(?P<space>[ \n]+)",
    re.DOTALL,
)


def _read(file):
    """None for a file that is empty, or is not YAML."""
    with suppress(yaml.YAMLError):
        return yaml.compose(file.read_bytes(), yaml.CSafeLoader)
    return None


def _write(file, root):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(yaml.serialize(root, Dumper=yaml.CSafeDumper, encoding="utf-8"))


def _nodes(root):
    """Each node once, however many aliases it has."""
    seen, pending = {}, [root] if root else []
    while pending:
        if id(node := pending.pop()) not in seen:
            seen[id(node)] = node
            if isinstance(node, MappingNode):
                pending += (value for _, value in node.value)
            elif isinstance(node, SequenceNode):
                pending += node.value
    return list(seen.values())


def _members(root):
    """(mapping, key, value) for every key but <<."""
    mappings = [each for each in _nodes(root) if isinstance(each, MappingNode)]
    return [
        (each, key, value) for each in mappings for key, value in each.value if key.tag != _MERGE
    ]


def _one_member(random, members):
    """Rarely a key that the loader insists on, since a project without it is not even compared."""
    weights = [1 if key.value in _INSISTED_ON else 20 for _, key, _ in members]
    return random.choices(members, weights)[0]


def _data(node):
    """What a node means once merges are applied, to tell an edit that changes nothing."""
    if isinstance(node, SequenceNode):
        return [_data(each) for each in node.value]
    if not isinstance(node, MappingNode):
        return None if node is None or node.tag == _NULL else node.value
    data = {repr(_data(key)): _data(value) for key, value in node.value if key.tag != _MERGE}
    for merged in (_data(value) for key, value in node.value if key.tag == _MERGE):
        for each in merged if isinstance(merged, list) else [merged]:
            data = each | data
    return data


def _sql_of(root):
    values = [value for _, key, value in _members(root) if key.value == "sql"]
    return [each for each in values if each.tag == _TEXT and each.value.strip()]


def _replaced(random, text, kinds, replace):
    """SQL with one token of these kinds replaced, or None if it has none."""
    if not (tokens := [each for each in _IN_SQL.finditer(text) if each.lastgroup in kinds]):
        return None
    token = random.choice(tokens)
    return text[: token.start()] + replace(token[0]) + text[token.end() :]


def _other_token(token):
    return f"{token[:-1]}1{token[-1]}" if token[0] in "'`\"" else f"{token}1"


def misspelt(random, word):
    at = random.randrange(len(word))
    slips = word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:]
    return random.choice([each for each in slips if each])


def _yaml_edit(edit):
    """Make an edit of a file from one of its nodes. It must change the data."""

    def edit_file(random, file):
        if file.suffix not in (".yml", ".yaml"):
            return None
        before = _data(root := _read(file))
        if not (done := edit(random, root)) or _data(root) == before:
            return None
        _write(file, root)
        return done

    edit_file.__name__ = edit.__name__
    return edit_file


# Edits of the data.


@_yaml_edit
def change_value(random, root):
    if not (scalars := [each for each in _nodes(root) if isinstance(each, ScalarNode)]):
        return None
    node = random.choice(scalars)
    is_code = any(v is node and k.value in ("sql", "definition") for _, k, v in _members(root))
    changed = _replaced(random, node.value, ("word", "quoted"), _other_token) if is_code else None
    node.value = changed or {"true": "false", "false": "true"}.get(node.value, f"{node.value}1")
    node.tag = _TEXT if node.tag.startswith("tag:yaml.org") else node.tag
    return f"a value is now {node.value!r}"


@_yaml_edit
def delete_key(random, root):
    # A section with no declaration says nothing, and apiVersion may stand in several files.
    members = [
        (mapping, key, value)
        for mapping, key, value in _members(root)
        if mapping is not root or not (key.value == "apiVersion" or _is_empty_section(key, value))
    ]
    if not members:
        return None
    mapping, key, value = _one_member(random, members)
    mapping.value.remove((key, value))
    return f"{key.value!r} is deleted"


def _is_empty_section(key, value):
    return key.value in SECTIONS and not _data(value)


@_yaml_edit
def add_key(random, root):
    if not (mappings := [each for each in _nodes(root) if isinstance(each, MappingNode)]):
        return None
    mapping = random.choice(mappings)
    mapping.value.append((ScalarNode(_TEXT, "remark"), ScalarNode(_TEXT, "added")))
    return f"a key is added to the mapping on line {mapping.start_mark.line + 1}"


@_yaml_edit
def misspell_key(random, root):
    # Under `types`, another key is another column, which may really mend a change.
    free = {id(value) for _, key, value in _members(root) if key.value == "types"}
    members = [
        (mapping, key, value)
        for mapping, key, value in _members(root)
        if isinstance(key, ScalarNode) and key.value and id(mapping) not in free
    ]
    if not members:
        return None
    mapping, key, value = _one_member(random, members)
    typed = ScalarNode(_TEXT, misspelt(random, key.value))
    mapping.value[mapping.value.index((key, value))] = typed, value
    return f"{key.value!r} is typed {typed.value!r}"


@_yaml_edit
def misspell_type(random, root):
    """In a source. An exposure's types may be a warehouse's, and are not held to Flink's."""
    sources = [value for _, key, value in _members(root) if key.value == "sources"]
    types = [value for each in sources for _, key, value in _members(each) if key.value == "type"]
    if not types:
        return None
    node = random.choice(types)
    node.value = f"{node.value[:1]}{node.value}"
    return f"a type is now {node.value!r}"


@_yaml_edit
def break_sql(random, root):
    if not (queries := _sql_of(root)):
        return None
    node, slip = random.choice(queries), random.choice([" ( ", " ) ", " ,, "])
    node.value = _replaced(random, node.value, ("space",), lambda _: slip) or node.value
    return f"SQL is now {node.value!r}"


def break_yaml(random, file):
    if file.suffix not in (".yml", ".yaml"):
        return None
    file.write_bytes(file.read_bytes() + random.choice([b"\n]\n", b"\n\t- a\n", b"\n'a\n"]))
    return "it is no longer YAML"


def change_token(random, file):
    """In a macro, a file that one includes, or a schema."""
    if file.suffix in (".yml", ".yaml"):
        return None
    kinds = ("quoted",) if file.suffix in (".avsc", ".json") else ("word", "quoted")
    if not (text := _replaced(random, file.read_text("utf-8"), kinds, _other_token)):
        return None
    file.write_text(text, "utf-8")
    return f"the text is now {text!r}"


# Edits that leave the data as they are.


def add_comments(random, file):
    if file.suffix in (".avsc", ".json"):
        text = f"/* A remark. */\n{file.read_text('utf-8-sig')}\n// Another.\n"
    elif file.suffix in (".yml", ".yaml"):
        if (root := _read(file)) is None:
            return None
        for node in _sql_of(root):
            node.value += random.choice(["\n-- A remark.", "\n/* A remark. */\n"])
        _write(file, root)
        text = f"# A remark.\n{file.read_text('utf-8')}\n"
    else:
        text = "{# A remark. #}" + file.read_text("utf-8-sig")
    file.write_text(text, "utf-8")
    return "comments are added"


def change_layout(random, file):
    if file.suffix in (".avsc", ".json"):
        try:
            schema = json.loads(file.read_bytes())
        except ValueError:
            return None
        file.write_text(json.dumps(schema, indent=random.randrange(4), sort_keys=True))
        return "the JSON is laid out anew"
    if file.suffix not in (".yml", ".yaml") or (root := _read(file)) is None:
        return None
    for node in _nodes(root):
        if isinstance(node, MappingNode):
            random.shuffle(node.value)
        if not isinstance(node, ScalarNode):
            node.flow_style = random.random() < 0.3
        elif node.tag == _TEXT:
            node.style = random.choice(["", "'", '"'])
        elif node.tag == _NULL:
            node.value = "null"
    for node in _sql_of(root):
        node.value = _replaced(random, node.value, ("space",), lambda e: f"{e}\n  ") or node.value
    _write(file, root)
    file.write_bytes(file.read_bytes().replace(b"\n", random.choice([b"\n", b"\r\n"])))
    return "the YAML is laid out anew"


def _sections(file):
    """The file's root, and each list of declarations in it that is read."""
    root = _read(file) if file.suffix in (".yml", ".yaml") else None
    is_project_file = file.stem == "stream_project"
    return root, [
        (key, value)
        for key, value in (root.value if isinstance(root, MappingNode) else ())
        if key.value in SECTIONS and (is_project_file or file.parent.name == key.value)
        if isinstance(value, SequenceNode) and value.value
    ]


def reorder_declarations(random, file):
    root, sections = _sections(file)
    if all(len(entries.value) == 1 for _, entries in sections):
        return None
    for _, entries in sections:
        random.shuffle(entries.value)
    _write(file, root)
    return "the declarations are shuffled"


def move_declaration(random, file):
    root, sections = _sections(file)
    if not sections:
        return None
    key, entries = random.choice(sections)
    moved = SequenceNode(entries.tag, [entries.value.pop(random.randrange(len(entries.value)))])
    project = file.parent if file.stem == "stream_project" else file.parent.parent
    target = project / key.value / random.choice(["a-moved.yml", "z-moved.yaml"])
    _write(target, MappingNode("tag:yaml.org,2002:map", [(key, moved)]))
    _write(file, root)
    return f"a declaration moves to {key.value}/{target.name}"
